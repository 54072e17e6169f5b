"""Finds the misconception that explains an answer's failing cases."""

from collections.abc import Sequence

import numpy as np

from course.checking import compare
from course.checking.blame import authors_code
from course.checking.exercise import Exercise, Misconception, Trial
from course.checking.verdict import Diagnosis
from course.errors import PackError


def diagnose(
    ideas: Sequence[Misconception], failing: list[Trial]
) -> tuple[Diagnosis | None, list[Trial]]:
    """The first misconception that fits, and the cases that show it."""
    for position, idea in enumerate(ideas):
        answers = [(trial, shows_if_it_can(idea, trial)) for trial in failing]
        evidence = [trial for trial, shown in answers if shown]
        if evidence and not (
            idea.everywhere and any(shown is not None and not shown for _, shown in answers)
        ):
            is_alone = explains_everything(failing, [shown for _, shown in answers])
            broader = diagnose(ideas[position + 1 :], failing)[0] if idea.narrows else None
            return Diagnosis(idea.name, idea.title, idea.explanation, is_alone, broader), evidence
    return None, failing


def explains_everything(failing: list[Trial], shown: list[bool | None]) -> bool:
    """Whether nothing points to a second mistake, given where the first one shows."""
    kinds = {finding.kind for trial in failing for finding in trial.findings}
    has_wrong_result = any(compare.wrong_outputs(trial) for trial in failing)
    if kinds == {"race"} and all(trial.found("race", space="shared") for trial in failing):
        # The simulator's threads run in step, so a missing barrier alone leaves the result right.
        return not has_wrong_result and not any(trial.misses_the_point for trial in failing)
    return False not in shown and len(kinds) <= 1


def shows(idea: Misconception, trial: Trial) -> bool | None:
    what = f"The diagnosis {idea.name} is broken in the case {trial.case.label!r}"
    with authors_code(what, idea.declared_at), np.errstate(all="ignore"):
        shown = idea.shows_in(trial)
        return None if shown is None else bool(shown)


def shows_if_it_can(idea: Misconception, trial: Trial) -> bool | None:
    """An answer may return anything at all, and must still get its verdict."""
    try:
        return shows(idea, trial)
    except PackError:
        return False


def try_every_diagnosis(exercise: Exercise, failing: list[Trial]) -> None:
    """For an author, who must hear of one that is broken."""
    for idea in exercise.misconceptions:
        for trial in failing:
            shows(idea, trial)
