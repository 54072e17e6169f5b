"""The short way to declare an exercise: a signature, a rule for each size and a reference in NumPy."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from course.authoring.budgets import NO_LEAK, ON_THE_DEVICE
from course.authoring.recipe import Function, Recipe
from course.authoring.sizes import allowed_values
from course.blas.datatypes import dtype_named
from course.checking.exercise import Exercise, Misconception, no_cases, require_list
from course.checking.signatures import HANDLE, parameters_of
from course.device.launch import MAX_THREADS
from course.errors import CourseError

Written = Sequence[Mapping[str, Any]]  # each case's sizes, and any inputs that it chooses


def result_type(exercise: Exercise) -> np.dtype[Any] | None:
    if not exercise.returns_something:
        return None
    if exercise.language == "python":
        return np.dtype(float)
    name = exercise.signature.partition(f" {exercise.function}(")[0]
    if (dtype := dtype_named(name)) is None:
        raise CourseError(f"A function may return nothing or a number, but not a {name}.")
    return dtype


def require_sizes(cases: Written, names: Sequence[str]) -> None:
    require_list("cases", cases, dict)
    for case in cases:
        if missing := [name for name in names if name not in case]:
            raise CourseError(
                f"A case that is written out needs every size, and one lacks {missing[0]}."
            )


def is_long(values: Sequence[int]) -> bool:
    return isinstance(values, range) and values[-1] > MAX_THREADS


def simple_exercise(
    id: str,
    title: str,
    signature: str,
    *,
    sizes: Mapping[str, Any],
    reference: Function,
    inputs: Function = lambda: {},
    launch: Function | None = None,
    on_device: Sequence[str] | None = None,
    budgets: Function = lambda: [],
    tolerance: float | None = None,
    only_copies: bool = False,
    cases: Written = (),
    grader_cases: Written = (),
    misconceptions: Sequence[Misconception] = (),
    hints: Sequence[str] = (),
    explanation: str = "",
    points: float = 1,
) -> Exercise:
    """docs/authors.md describes each argument."""
    from course.authoring.diagnoses import general  # which an exam's wheel leaves out

    outline = Exercise(id, title, signature, no_cases, misconceptions)
    is_host = outline.language == "cuda" and not outline.is_kernel
    parameters = [each for each in parameters_of(outline.signature) if each.type != HANDLE]
    pointers = [each.name for each in parameters if each.is_pointer]
    if untyped := [each for each in parameters if each.type and each.dtype is None]:
        raise CourseError(
            f"`{untyped[0].name}` is a {untyped[0].type}. A simple exercise takes numbers and arrays of them."
        )
    for name, function in {"reference": reference, "inputs": inputs, "budgets": budgets}.items():
        if not callable(function):
            raise CourseError(f"`{name}` must be a function, such as `lambda n: ...`.")
    if outline.is_kernel != callable(launch):
        raise CourseError("A kernel, and nothing else, needs `launch=lambda ...: (grid, block)`.")
    if on_device is None:
        on_device = [name for name in pointers if is_host and name.startswith("d_")]
    if not isinstance(sizes, dict):
        raise CourseError('`sizes` must be a dict, such as {"n": (1, 5000)}.')
    allowed = {
        name: allowed_values(name, rule) for name, rule in sizes.items() if not callable(rule)
    }
    require_sizes([*cases, *grader_cases], list(allowed))

    recipe = Recipe(
        is_python=outline.language == "python",
        dtypes={each.name: each.dtype for each in parameters},
        pointers=pointers,
        writable=[each.name for each in parameters if each.is_pointer and "const" not in each.type],
        returns=result_type(outline),
        allowed=allowed,
        derived={name: rule for name, rule in sizes.items() if callable(rule)},
        inputs=inputs,
        reference=reference,
        launch=launch,
        on_device=on_device,
        budgets=budgets,
        usual_budgets=[NO_LEAK, *([] if only_copies else [ON_THE_DEVICE])] if is_host else [],
        tolerance=tolerance,
    )
    return Exercise(
        id,
        title,
        signature,
        functools.partial(recipe.cases, cases),
        [*misconceptions, *general.suited_to(outline)],
        hints,
        explanation,
        points,
        grader_cases=functools.partial(recipe.written_cases, grader_cases)
        if grader_cases
        else no_cases,
        bounded=[name for name in sizes if not is_long(allowed.get(name, []))],
    )
