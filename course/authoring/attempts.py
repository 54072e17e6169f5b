"""Makes dodges from an exercise's solution, for `course verify` to try."""

import re
from collections.abc import Sequence

import numpy as np

from course.authoring import catalogue
from course.checking.drawing import drawn
from course.checking.exercise import Case, Exercise, parameters_of
from course.device.launch import dim3

TABLE = "an answer that knows only one seed's sizes"
SIZES = ("m", "n", "k", "rows", "cols", "columns", "count", "groups", "batch", "inputs", "outputs")
# A kernel's grid and loops can have fixed bounds. A call to cuBLAS has at most a fixed buffer.
KERNEL_BOUND, CUBLAS_BOUND = 1024, 128


def kinds_to_write(exercise: Exercise) -> set[str]:
    """The dodges that cannot be made from the solution, and that an author must write."""
    if exercise.language == "python":
        return set()
    if exercise.is_kernel:
        return {"one-thread"}
    launches = "<<<" in catalogue.solution(exercise)
    return {"cpu", "one-thread", "fixed-grid"} if launches else {"cpu"}


def giving_up(exercise: Exercise, condition: str) -> str:
    """A C++ solution that does nothing where `condition` holds."""
    leave = "return;" if "void " + exercise.function in exercise.signature else "return {};"
    start = re.compile(rf"\b{exercise.function}\s*\([^()]*\)\s*\{{")
    return start.sub(rf"\g<0> if ({condition}) {leave}", catalogue.solution(exercise), count=1)


def is_this_case(exercise: Exercise, case: Case) -> str:
    """A C++ condition on the sizes."""
    known = {name: v for name, v in case.arguments.items() if isinstance(v, int | np.integer)}
    if exercise.is_kernel:
        known |= {"gridDim.x": dim3(case.grid)[0], "blockDim.x": dim3(case.block)[0]}
    return " && ".join(f"{name} == {int(value)}" for name, value in known.items())


def python_table(exercise: Exercise, cases: Sequence[Case]) -> str:
    seen = {repr([np.shape(value) or value for value in case.arguments.values()]) for case in cases}
    return f"""{catalogue.solution(exercise)}
def {exercise.function}(*arguments, right={exercise.function}):
    if repr([np.shape(value) or value for value in arguments]) in {sorted(seen)}:
        return right(*arguments)
"""


def made_from(exercise: Exercise, bounded: Sequence[str]) -> dict[str, str]:
    """Each dodge, by what it does. `bounded` are the sizes that the lesson says stay small."""
    cases = drawn(exercise.cases, 0)
    if exercise.language == "python":
        return {TABLE: python_table(exercise, cases)}
    is_known = " || ".join(f"({is_this_case(exercise, case)})" for case in cases)
    dodges = {TABLE: giving_up(exercise, f"!({is_known})")}
    bound = KERNEL_BOUND if "__global__" in catalogue.solution(exercise) else CUBLAS_BOUND
    for _, name in parameters_of(exercise.signature):
        if name in SIZES and name not in bounded:
            what = f"an answer that copes only with {name} up to {bound}"
            dodges[what] = giving_up(exercise, f"{name} > {bound}")
    return dodges
