"""Chooses the cases that an answer meets.

Some sizes are drawn from the seed together with the answer's own code. So the same code always gets
the same verdict, and code that is fitted to the cases on the screen meets other ones. The seed is 0
at home, and secret in a grader.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from course.checking.blame import authors_code
from course.checking.cells import bare_code
from course.checking.exercise import LARGE, RESULT, Case, Exercise, MakeCases, require_list
from course.checking.signatures import HANDLE, parameters_of
from course.cuda.source import Source
from course.errors import CourseError


def require_fit(case: Case, exercise: Exercise) -> None:
    """Otherwise the author's slip would look like the learner's."""
    parameters = [each for each in parameters_of(exercise.signature) if each.type != HANDLE]
    names = [each.name for each in parameters]
    if list(case.arguments) != names:
        raise CourseError(f"its arguments are {list(case.arguments)}, and must be {names}.")
    if RESULT in case.expected and RESULT not in names and not exercise.returns_something:
        raise CourseError("it expects a RESULT, but the function returns nothing.")
    for parameter in parameters if exercise.language == "cuda" else ():
        value, name = case.arguments[parameter.name], parameter.name
        if parameter.is_pointer != isinstance(value, np.ndarray):
            raise CourseError(
                f"`{name}` is a {parameter.type}, and is given {type(value).__name__}."
            )
        if not parameter.is_pointer:
            continue
        if parameter.dtype is not None and value.dtype != parameter.dtype:
            raise CourseError(f"`{name}` is a {parameter.type}, and its array holds {value.dtype}.")
        if not value.flags.forc:
            raise CourseError(f"the array for `{name}` has gaps. Use np.ascontiguousarray.")
        if name in case.expected and np.shape(case.expected[name].value) != value.shape:
            shape = np.shape(case.expected[name].value)
            raise CourseError(f"`{name}` has the shape {value.shape}, and is expected as {shape}.")


def make_cases(exercise: Exercise, make: MakeCases, seed: int | Sequence[int]) -> list[Case]:
    with authors_code(f"In the cases of {exercise.id}", exercise.declared_at):
        cases = list(make(np.random.default_rng(seed)))
        require_list("cases", cases, Case)
        if not cases and make is exercise.cases:
            raise CourseError("there are none.")
    for case in cases:
        with authors_code(f"In {exercise.id}'s case {case.label!r}", exercise.declared_at):
            require_fit(case, exercise)
    return cases


@functools.lru_cache(maxsize=16)
def usual_cases(make: MakeCases, seed: int) -> Sequence[Case]:
    return list(make(np.random.default_rng(seed)))


def cases_for(exercise: Exercise, source: Source, seed: int, as_grader: bool = False) -> list[Case]:
    code = bare_code(source.text, exercise.language).encode(errors="replace")
    own_seed = [seed, int.from_bytes(hashlib.sha256(code).digest())]
    cases = make_cases(exercise, exercise.cases, own_seed)
    with authors_code(f"In the cases of {exercise.id}", exercise.declared_at):
        usual_ones = usual_cases(exercise.cases, seed)
    # A case of a fixed size keeps its numbers too, so that it holds still while a learner edits.
    for index, usual in enumerate(usual_ones[: len(cases)]):
        if usual.label == cases[index].label:
            cases[index] = usual
        if usual.size != cases[index].size or usual.size > LARGE:
            cases[index] = replace(cases[index], is_extra=True)
    graders = make_cases(exercise, exercise.grader_cases, own_seed) if as_grader else []
    cases.sort(key=lambda case: case.size > LARGE)
    return cases + [replace(case, is_extra=True, is_graders=True) for case in graders]
