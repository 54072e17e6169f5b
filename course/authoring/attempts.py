"""Makes dodges from an exercise's solution, for `course verify` to try."""

import re
from collections.abc import Sequence

import numpy as np

from course.checking.drawing import usual_cases
from course.checking.exercise import Case, Exercise
from course.device.launch import dim3

TABLE = "an answer that knows only one seed's sizes"
SIZES = ("m", "n", "k", "rows", "cols", "columns", "count", "groups", "batch", "inputs", "outputs")
# A kernel's grid and loops can have fixed bounds. A call to cuBLAS has at most a fixed buffer.
KERNEL_BOUND, CUBLAS_BOUND = 1024, 128


def giving_up(exercise: Exercise, solution: str, condition: str) -> str:
    """A C++ solution that does nothing where `condition` holds."""
    leave = "return;" if "void " + exercise.function in exercise.signature else "return {};"
    start = re.compile(rf"\b{exercise.function}\s*\([^()]*\)\s*\{{")
    return start.sub(rf"\g<0> if ({condition}) {leave}", solution, count=1)


def is_this_case(exercise: Exercise, case: Case) -> str:
    """A C++ condition on the sizes."""
    known = {name: v for name, v in case.arguments.items() if isinstance(v, int | np.integer)}
    if exercise.is_kernel:
        known |= {"gridDim.x": dim3(case.grid)[0], "blockDim.x": dim3(case.block)[0]}
    return " && ".join(f"{name} == {int(value)}" for name, value in known.items())


def python_table(exercise: Exercise, solution: str, cases: Sequence[Case]) -> str:
    seen = {repr([np.shape(value) or value for value in case.arguments.values()]) for case in cases}
    return f"""{solution}
def {exercise.function}(*arguments, right={exercise.function}):
    if repr([np.shape(value) or value for value in arguments]) in {sorted(seen)}:
        return right(*arguments)
"""


def made_from(exercise: Exercise, solution: str) -> dict[str, str]:
    """Each dodge, by what it does."""
    cases = usual_cases(exercise.cases, 0)
    # Where every size is promised to be small, a table of them all may well be a right answer.
    sizes = [
        name for name, value in cases[0].arguments.items() if isinstance(value, int | np.integer)
    ]
    if exercise.bounded and set(sizes) <= set(exercise.bounded):
        return {}
    if exercise.language == "python":
        return {TABLE: python_table(exercise, solution, cases)}
    dodges = {}
    if is_this_case(exercise, cases[0]):
        is_known = " || ".join(f"({is_this_case(exercise, case)})" for case in cases)
        dodges[TABLE] = giving_up(exercise, solution, f"!({is_known})")
    bound = KERNEL_BOUND if "__global__" in solution else CUBLAS_BOUND
    for name in sizes:
        if name in SIZES and name not in exercise.bounded:
            what = f"an answer that copes only with {name} up to {bound}"
            dodges[what] = giving_up(exercise, solution, f"{name} > {bound}")
    return dodges
