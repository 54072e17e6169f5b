"""Compares an output with what was expected, element by element."""

from enum import IntEnum
from typing import Any

import numpy as np

from course.checking.exercise import RESULT, Expected, Trial
from course.device.arrays import POISON

SLIGHTLY = 100  # times the rounding bound


class Cell(IntEnum):
    RIGHT = 0
    SLIGHTLY_WRONG = 1
    WRONG = 2
    NOT_A_NUMBER = 3
    UNWRITTEN = 4
    OVERWRITTEN = 5  # it should have been left alone


def product(a: np.ndarray, b: np.ndarray, dtype: Any = None) -> Expected:
    """A @ B, with the most that rounding can add to it in any order of summation.

    A sum of k products is off by at most about k u |A| |B|, where u is the unit roundoff
    of `dtype`, which is by default A's.
    """
    wide = np.result_type(a, b, np.float64)
    steps = (a.shape[-1] + 2) * (2 if wide.kind == "c" else 1)
    unit = (
        np.finfo(a.dtype if dtype is None else dtype).eps / 2 + np.finfo(wide).eps / 2
    )  # the reference rounds too
    return Expected(a.astype(wide) @ b.astype(wide), steps * unit * (abs(a).astype("f8") @ abs(b)))


def is_poison(array: np.ndarray) -> np.ndarray:
    if array.itemsize <= 8:  # as one number, which is far quicker
        return np.asarray(
            array.view(f"u{array.itemsize}") == int.from_bytes([POISON] * array.itemsize)
        )
    raw = np.ascontiguousarray(array).view(np.uint8).reshape(*array.shape, array.itemsize)
    return np.asarray((raw == POISON).all(axis=-1))


def errors(actual: np.ndarray, expected: Expected) -> np.ndarray:
    wanted = np.ma.getdata(expected.value)
    if wanted.dtype.kind in "bu":  # which cannot go below zero
        wanted = wanted.astype(np.int64)
    with np.errstate(all="ignore"):
        return np.where(actual == wanted, 0, abs(actual - wanted))  # an infinity equals itself


def cells(actual: np.ndarray, expected: Expected, before: np.ndarray | None = None) -> np.ndarray:
    """A `Cell` for each element. `before` is the array as the answer received it."""
    error = errors(actual, expected)
    result = np.select(
        [error <= expected.tolerance, error <= SLIGHTLY * expected.tolerance, np.isnan(error)],
        [Cell.RIGHT, Cell.SLIGHTLY_WRONG, Cell.NOT_A_NUMBER],
        Cell.WRONG,
    )
    if before is not None:
        result[is_poison(actual) & is_poison(before) & (result != Cell.RIGHT)] = Cell.UNWRITTEN
        kept = (actual == before) | (is_poison(actual) & is_poison(before))
        untouchable = np.ma.getmaskarray(expected.value)
        result[untouchable] = np.where(kept, Cell.RIGHT, Cell.OVERWRITTEN)[untouchable]
    return result


def matches(actual: Any, expected: Expected, before: np.ndarray | None = None) -> bool:
    if isinstance(expected.value, np.ndarray):
        comparable = isinstance(actual, np.ndarray) and actual.shape == expected.value.shape
        return comparable and not cells(actual, expected, before).any()
    if isinstance(actual, np.ndarray) and not actual.ndim:  # a number, as np.where gives it
        actual = actual.item()
    if isinstance(expected.value, tuple | list):
        if not isinstance(actual, tuple | list | np.ndarray) or len(actual) != len(expected.value):
            return False
        parts = (Expected(part, expected.tolerance) for part in expected.value)
        return all(
            map(matches, list(actual.tolist() if isinstance(actual, np.ndarray) else actual), parts)
        )
    if isinstance(expected.value, float):
        return (
            isinstance(actual, int | float | np.floating)
            and abs(actual - expected.value) <= expected.tolerance
        )
    return type(actual) is type(expected.value) and bool(actual == expected.value)


def has_wrong_dtype(trial: Trial, name: str) -> bool:
    """A returned array may have any type, unless its case has `facts={"result_dtype": ...}`."""
    wanted, actual = trial.case.facts.get("result_dtype"), trial.outputs.get(name)
    is_asked = name == RESULT and wanted is not None
    return is_asked and isinstance(actual, np.ndarray) and actual.dtype != wanted


def wrong_outputs(trial: Trial) -> list[str]:
    if trial.wrong_outputs is None:
        trial.wrong_outputs = [
            name
            for name, expected in trial.case.expected.items()
            if not matches(trial.outputs.get(name), expected, trial.case.arguments.get(name))
            or has_wrong_dtype(trial, name)
        ]
    return trial.wrong_outputs


def output_cells(trial: Trial, name: str = "") -> np.ndarray:
    """The map of one output: by default the first."""
    name = name or next(iter(trial.case.expected))
    return cells(trial.outputs[name], trial.case.expected[name], trial.case.arguments.get(name))
