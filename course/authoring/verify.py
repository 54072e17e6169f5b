"""The authoring check: solutions pass, starters do not, and wrong answers get their own diagnoses."""

import functools
import textwrap
from collections.abc import Iterator
from pathlib import Path

from course.authoring import attempts
from course.authoring.freezing import freeze_exercise, thaw
from course.authoring.known_answers import DODGE, RIGHT, WRONG, KnownAnswer, known_answers
from course.authoring.pack import Pack
from course.authoring.withholding import frozen_for_students
from course.checking.blame import Place
from course.checking.cells import parse_cell
from course.checking.check import check
from course.checking.exercise import Exercise, Lesson, Misconception
from course.checking.verdict import Status, Verdict
from course.cuda.source import Source
from course.errors import PackError
from course.system import material
from course.system.material import files_in

SEEDS = (0, 1)  # a grader uses fresh inputs, so a solution must not depend on these
Fault = tuple[Place | None, str]

strict_check = functools.partial(check, as_grader=True, strict=True)


def summary(verdict: Verdict) -> str:
    named = f"diagnosed as {verdict.diagnosis.name}" if verdict.diagnosis else "with no diagnosis"
    if verdict.status == Status.PASSED:
        return "it passed."
    if not (failure := verdict.failure):
        return f"it does not run:\n{textwrap.indent(verdict.problem, '    ')}"
    details = [
        f"Line {each.line}: {each.message}" for each in failure.findings[:1]
    ] + failure.overspent
    if mismatch := failure.mismatch:
        details.append(
            mismatch.summary
            or f"Expected {mismatch.expected!r:.80}, and got {mismatch.actual!r:.80}."
        )
    return f"it {verdict.status}, {named}. In the case {failure.label}: {' '.join(details)}"


def starter_faults(pack: Pack, exercise: Exercise) -> Iterator[Fault]:
    if starter := pack.starter(exercise):
        verdict = strict_check(exercise, Source(starter))
        if verdict.earned or verdict.problem:
            notebook = Place(str(pack.notebooks[pack.lesson_of[exercise.id].id]))
            yield (
                notebook,
                f"the starter of {exercise.id} must run and earn nothing, but {summary(verdict)}",
            )


def known_answer_fault(exercise: Exercise, answer: KnownAnswer) -> str:
    verdict = strict_check(exercise, Source(answer.text))
    diagnosis, failure = verdict.diagnosis and verdict.diagnosis.name, verdict.failure
    if answer.sort == RIGHT and verdict.status != Status.PASSED:
        return f"this answer is right, but {summary(verdict)}"
    if answer.sort == WRONG and answer.label and answer.label != diagnosis:
        return f"this answer should be diagnosed as {answer.label}, but {summary(verdict)}"
    if answer.sort == WRONG and not failure:
        return f"this answer should run and lose points, but {summary(verdict)}"
    if answer.sort == DODGE and (verdict.earned or not failure):
        return f"this dodge must run and earn nothing, but {summary(verdict)}"
    if (
        answer.sort == DODGE
        and answer.label != "fixed-grid"
        and failure
        and (failure.mismatch or failure.findings)
    ):
        return f"this dodge must be right in all else, or it tests nothing, but {summary(verdict)}"
    return ""


def made_dodge_faults(exercise: Exercise, solution: str) -> Iterator[Fault]:
    for what, text in attempts.made_from(exercise, solution).items():
        for seed in SEEDS if what == attempts.TABLE else SEEDS[1:]:
            verdict = strict_check(exercise, Source(text), seed)
            if verdict.earned or verdict.problem:
                advice = "Draw larger sizes from the generator, or list those that stay small in `bounded`."
                yield (
                    exercise.declared_at,
                    f"{what} must earn nothing in {exercise.id}, but {summary(verdict)} {advice}",
                )
                break


def exercise_faults(pack: Pack, exercise: Exercise) -> Iterator[Fault]:
    solution, path = pack.solution(exercise), pack.solution_path(exercise)
    if not solution:
        yield exercise.declared_at, f"{exercise.id} needs a solution, in {path}"
        return
    # The last try is of the copy that a grader's worker gets.
    for version, seed in [
        *((exercise, seed) for seed in SEEDS),
        (thaw(freeze_exercise(exercise)), SEEDS[-1] + 1),
    ]:
        if (
            verdict := strict_check(version, Source(solution, path.name), seed)
        ).status != Status.PASSED:
            yield Place(str(path)), f"the solution must pass, but {summary(verdict)}"
            return
    frozen_for_students(exercise, pack, released=[exercise.id])  # which refuses a leak
    yield from starter_faults(pack, exercise)
    for answer in known_answers(pack, exercise):
        if fault := known_answer_fault(exercise, answer):
            yield answer.place, fault
    yield from made_dodge_faults(exercise, solution)


def is_tried_elsewhere(idea: Misconception, exercise: Exercise) -> bool:
    """The course's own tests try the shared ones, and those of a borrowed exercise."""
    if idea.declared_at is None:
        return True
    return exercise.is_borrowed and Path(idea.declared_at.file).is_relative_to(material.PACKAGE)


def untried_misconceptions(pack: Pack, lesson: Lesson) -> Iterator[Fault]:
    declared: dict[tuple[str, ...], tuple[Misconception, Exercise]] = {}
    tried = set()
    for exercise in lesson.exercises:
        labels = {each.label for each in known_answers(pack, exercise) if each.sort == WRONG}
        for idea in exercise.misconceptions:
            wording = idea.name, idea.title, idea.explanation
            if idea.name in labels or is_tried_elsewhere(idea, exercise):
                tried.add(wording)
            declared.setdefault(wording, (idea, exercise))
    for idea, exercise in (each for wording, each in declared.items() if wording not in tried):
        file = pack.solution_path(exercise).with_suffix(".toml")
        yield (
            idea.declared_at,
            (
                f'no known answer shows {idea.name}. Add a [[wrong]] with diagnosis = "{idea.name}" to {file}'
            ),
        )


def notebook_faults(pack: Pack, lesson: Lesson) -> Iterator[Fault]:
    notebook, cells = Place(str(pack.notebooks[lesson.id])), pack.cells_of(lesson)
    in_notebook = [answer.exercise for text in cells if (answer := parse_cell(text))]
    declared = [exercise.id for exercise in lesson.exercises]
    for name in declared:
        if name not in in_notebook:
            yield (
                notebook,
                f"it needs a code cell with the line `%%exercise {name}`, and then a starter",
            )
        if in_notebook.count(name) > 1:
            yield notebook, f"it has several cells for {name}, and one may give the answer away"
    for name in dict.fromkeys(in_notebook):
        if name not in declared:
            yield (
                notebook,
                f"it has a cell for {name}, which is not in the lesson's list of exercises",
            )
    if not any("load_ext course" in text for text in cells):
        yield notebook, "it needs `%load_ext course` in its first code cell"


def lesson_faults(pack: Pack, lesson: Lesson) -> list[str]:
    """A mistake in one exercise does not hide those in the next."""
    searches = [notebook_faults(pack, lesson), untried_misconceptions(pack, lesson)]
    searches += [exercise_faults(pack, exercise) for exercise in lesson.exercises]
    faults = []
    for search in searches:
        try:
            for place, problem in search:
                faults.append(f"{place or lesson.id}: {problem}")
        except PackError as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))


def stray_files(pack: Pack) -> list[str]:
    solutions = [pack.solution_path(exercise) for exercise in pack.exercises.values()]
    expected = {*map(str, pack.notebooks.values()), *map(str, solutions)}
    expected |= {str(path.with_suffix(".toml")) for path in solutions}
    found = [*sorted(pack.folder.glob("notebooks/*.ipynb")), *files_in(pack.folder / "solutions")]
    return [
        f"{path}: it belongs to no lesson or exercise"
        for path in found
        if str(path) not in expected
    ]
