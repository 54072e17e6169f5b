"""Makes the students' copy of an exercise, without what they must not see.

An author may keep a reference, hints and grader-only cases in one object or one table, which would
then travel whole. So each secret is blanked wherever it turns up, and the copy is tried afterwards.
"""

import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring.freezing import Withheld, freeze_exercise, thaw
from course.authoring.pack import Pack
from course.authoring.recipe import Recipe
from course.checking.drawing import make_cases
from course.checking.exercise import Case, Exercise, MakeCases, no_cases
from course.errors import PackError

DRAWS = 4
SHORTEST_SECRET = 20  # characters; a shorter hint may be part of a title or a signature


def one_of(draws: Sequence[Sequence[Case]], rng: np.random.Generator) -> Sequence[Case]:
    return draws[int(rng.integers(len(draws)))]


def teaching_of(exercise: Exercise) -> set[str]:
    explanations = (each.explanation for each in exercise.misconceptions)
    return {*exercise.hints, exercise.explanation, *explanations} - {""}


def tables_given_to(make: MakeCases) -> Iterator[Any]:
    """The lists and dicts that a function was made with, such as cases that are written out."""
    given = [*make.args, *make.keywords.values()] if isinstance(make, functools.partial) else []
    for table in (each for each in given if isinstance(each, list | tuple | dict)):
        rows = [] if isinstance(table, dict) else table
        yield from (each for each in (table, *rows) if each and isinstance(each, list | dict))


def same_cases(exercise: Exercise, frozen: bytes) -> bool:
    def facts(version: Exercise) -> list[Any]:
        return [
            [
                case.label,
                case.arguments,
                [each.value for each in case.expected.values()],
                case.budgets,
            ]
            for case in make_cases(version, version.cases, 0)
        ]

    try:
        np.testing.assert_equal(facts(thaw(frozen)), facts(exercise))
    except Exception:  # a None in place of a secret fails in many ways
        return False
    return True


def refusal(exercise: Exercise, problem: str) -> PackError:
    return PackError(f"{exercise.declared_at}: {exercise.id} cannot be released. {problem}")


def refuse_a_travelling_reference(exercise: Exercise, copy: Exercise) -> None:
    """In a simple Python exercise, the reference is an answer."""
    recipe = getattr(getattr(exercise.cases, "func", None), "__self__", None)
    if not isinstance(recipe, Recipe):
        return
    reference = getattr(recipe.reference, "__func__", recipe.reference)
    for idea in copy.misconceptions:
        withheld = Withheld([reference])
        freeze_exercise(replace(copy, cases=no_cases, misconceptions=[idea]), withheld)
        if withheld.was_met:
            raise refusal(
                exercise,
                f"Its misconception {idea.name} uses the reference, so students would get that "
                "function's source. Work from `trial.expected.value`, or write the wrong formula out.",
            )


def frozen_for_students(exercise: Exercise, pack: Pack, released: Collection[str]) -> bytes:
    """`released` has the ids of all the exercises that go out with it."""
    copy = replace(exercise, grader_cases=no_cases, is_borrowed=False)
    if exercise.is_exam:
        copy = replace(copy, misconceptions=[], hints=[], explanation="")
    if exercise.language == "python":  # the code that makes its cases would be an answer
        draws = [make_cases(exercise, exercise.cases, seed) for seed in range(DRAWS)]
        copy = replace(copy, cases=functools.partial(one_of, draws))
        refuse_a_travelling_reference(exercise, copy)

    others = pack.exercises.values()
    hidden = [each for each in others if exercise.is_exam or each.id not in released]
    open_words = "\n".join([copy.title, copy.signature, *teaching_of(copy)])
    texts = {text for each in hidden for text in teaching_of(each) if text not in open_words}
    open_tables = {id(table) for table in tables_given_to(exercise.cases)}
    tables = [
        t for each in others for t in tables_given_to(each.grader_cases) if id(t) not in open_tables
    ]
    makers = [each.grader_cases for each in others if each.grader_cases is not no_cases]

    # The usual cases may be made by the same function as the grader's, which is then no secret.
    for withheld in (Withheld([*tables, *makers], texts), Withheld(tables, texts)):
        data = freeze_exercise(copy, withheld)
        if not withheld.was_met or same_cases(copy, data):
            break
    else:
        raise refusal(
            exercise,
            "Its usual cases are made from grader-only cases, or from a hint or an explanation that "
            "students must not get. Give the usual cases values of their own.",
        )
    for text in texts:
        if len(text) >= SHORTEST_SECRET and text.encode() in data:
            raise refusal(
                exercise, f"The code of its cases holds {text!r}. Move that text out of it."
            )
    return data
