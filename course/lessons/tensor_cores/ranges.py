"""The tensor-core exercises in NumPy: splitting floats into halves, and scaling them into range."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from course.authoring import (
    RESULT,
    Case,
    Exercise,
    Expected,
    Misconception,
    Trial,
    draw,
    drawn_shapes,
    gives,
    matrix,
)

from .cases import LOW_SCALE, split

TOP = 14  # a line's largest element is scaled to between 2**TOP and twice that
ZERO_ROW_TOLERANCE = 200  # any exponent near a float's range will do for a row of zeros


def split_cases(rng: np.random.Generator) -> list[Case]:
    inputs = {
        "three numbers": np.array([0.1, -3.14159, 1000.3], np.float32),
        "one number": np.array([1 / 3], np.float32),
        "a 7x11 matrix": matrix(rng, 7, 11),
        "small numbers": matrix(rng, 1, 70) / 1000,
        "large numbers": matrix(rng, 70, 1) * 10000,
    }
    for rows, cols in drawn_shapes(rng, (1, 1)):
        inputs[f"{rows}x{cols}"] = matrix(rng, rows, cols) * 10.0 ** draw(rng, (-3, 3))
    return [Case(name, {"x": x}, {RESULT: Expected(split(x))}) for name, x in inputs.items()]


def low_is(
    name: str, title: str, explanation: str, model: Callable[[np.ndarray], np.ndarray]
) -> Misconception:
    """A right high part, with the low part that `model` makes from what is left over."""

    def parts(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        high = trial.expected.value[0]
        return high, model(trial["x"] - high)

    return gives(name, title, explanation, parts)


SPLIT = Exercise(
    "tensor-split",
    "Split a float in two",
    "def split(x)",
    split_cases,
    [
        low_is(
            "low-is-zero", "The low part is all zeros",
            "Subtract the rounded value from the original floats. Once `x` is a half too, nothing is left.",
            np.zeros_like,
        ),
        low_is(
            "low-unscaled", "The low part is not scaled",
            "What is left over is at least 2048 times smaller than `x`, and halves below 6e-5 lose bits. "
            "Multiply it by 2048.",
            lambda rest: rest.astype(np.float16),
        ),
        low_is(
            "scaled-too-late", "The low part is scaled after it is rounded",
            "By then the bits of a small remainder are gone. Multiply while it is still a float.",
            lambda rest: rest.astype(np.float16) * LOW_SCALE,
        ),
        low_is(
            "low-divided", "The low part is divided by 2048",
            "The formula divides `low` by 2048 to get the remainder back, so `low` is 2048 times larger.",
            lambda rest: (rest / LOW_SCALE).astype(np.float16),
        ),
        low_is(
            "low-not-half", "The low part is still a float",
            "A tensor core takes only halves, so `low` has to be rounded to `np.float16` too.",
            lambda rest: rest * LOW_SCALE,
        ),
        low_is(
            "low-negated", "The low part has the wrong sign",
            "It is added to `high` to give `x` back, so it comes from `x - high`.",
            lambda rest: (-rest * LOW_SCALE).astype(np.float16),
        ),
    ],
    [
        "What did rounding `x` to `high` leave out? In which type is that difference exact?",
        "The remainder is exact as a float32. It has to be scaled, and it has to become a half. In which "
        "order do those two steps avoid underflow?",
    ],
    "Two halves keep at least 22 of a float's 24 bits. Multiplying by 2048 changes only the exponent, so "
    "it adds no error, and it brings the low part back to about the size of the high one.",
)  # fmt: skip


def exponents_of(largest: Any) -> np.ndarray:
    _, exponents = np.frexp(largest)  # for a fraction from 0.5 up to 1, so one too many
    return np.asarray(exponents - 1 - TOP)


def uneven(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    return np.asarray(matrix(rng, rows, cols) * 10 ** rng.uniform(-30, 30, (rows, 1)))


def scale_cases(rng: np.random.Generator) -> list[Case]:
    inputs = {
        "two rows": [[1, 3, 20000], [1e9, 5e8, 7]],
        "1x1": [[3e-9]],
        "negative numbers": [[-3e6, 5], [-0.3, -0.01], [2, -100]],
        "rows of every size": uneven(rng, 9, 13),
        "powers of two": [[2.0**-20], [1], [2.0**14], [2.0**15]],
        "just under a power of two": [[2.0**40 - 2.0**16, 1], [1, 2.0**20 - 2.0**-4]],
        "a zero among small numbers": [[0.001, 0, -0.02], [0, 3e-9, 0]],
        "a row of zeros": [[0, 0, 0], [0, 6, 0]],
    }
    for m, k in drawn_shapes(rng, (1, 1)):
        a = uneven(rng, m, k)
        a[0, -1] *= 100  # so that even a long row has to be read to its end
        inputs[f"{m}x{k}"] = a
    cases = []
    for name, rows in inputs.items():
        a = np.array(rows, np.float32)
        largest = abs(a).max(axis=1)
        expected = Expected(exponents_of(largest), np.where(largest == 0, ZERO_ROW_TOLERANCE, 0))
        cases.append(Case(name, {"a": a}, {RESULT: expected}, facts={"largest": largest}))
    return cases


def count_numbers(result: Any) -> int:
    """Like `np.size`, but the parts of a list need not have the same shape."""
    if isinstance(result, tuple | list):
        return sum(count_numbers(part) for part in result)
    return int(np.size(result))


def has_number_for_each_row(trial: Trial) -> bool:
    result, rows = trial.output, len(trial["a"])
    if isinstance(result, tuple | list):
        return len(result) == rows and all(isinstance(part, Real) for part in result)
    return isinstance(result, np.ndarray) and result.shape == (rows,)


def is_one_out(trial: Trial) -> bool:
    if not has_number_for_each_row(trial):
        return False
    errors = abs(np.asarray(trial.output) - trial.expected.value)
    return bool(errors[trial["largest"] > 0].max() == 1)


def has_fractions(trial: Trial) -> bool:
    return has_number_for_each_row(trial) and bool(np.any(np.asarray(trial.output) % 1 > 0))


def spoils_zero_row(trial: Trial) -> bool:
    if not has_number_for_each_row(trial):
        return False
    of_zero_rows = np.asarray(trial.output)[trial["largest"] == 0]
    return bool(np.any(abs(of_zero_rows) > ZERO_ROW_TOLERANCE))


SCALE = Exercise(
    "tensor-scale",
    "Scale each row into range",
    "def exponents(a)",
    scale_cases,
    [
        Misconception(
            "one-scale",
            "There is not one exponent for each row",
            "With a single scale, a row of small numbers vanishes beside a row of large ones. And a scale "
            "for each column of A could not be taken out of the sum. Use `axis=1`.",
            lambda trial: (
                trial.output is not None and count_numbers(trial.output) != len(trial["a"])
            ),
        ),
        gives(
            "sign-ignored",
            "A large negative element is overlooked",
            "-3e6 overflows a half just as 3e6 does. Take the largest of `abs(a)`.",
            lambda trial: exponents_of(trial["a"].max(axis=1)),
        ),
        gives(
            "zero-counts",
            "A zero is taken for the largest element of its row",
            "`np.frexp(0)` has the exponent 0, which is above that of any number under 0.5. Find the "
            "largest element first, and then its exponent.",
            lambda trial: exponents_of(trial["a"]).max(axis=1),
        ),
        gives(
            "exponent-negated",
            "The exponents have the wrong sign",
            "The row is divided by `2**e`, so a row that is too large needs a positive e.",
            lambda trial: -trial.expected.value,
        ),
        gives(
            "aims-at-one",
            "The row is scaled to about 1",
            "That is what dividing by the exponent from `np.frexp` does. The largest element should end "
            "between 2¹⁴ and 2¹⁵, so the row has to be divided by less.",
            lambda trial: trial.expected.value + TOP + 1,
        ),
        Misconception(
            "not-whole",
            "The exponents are not whole numbers",
            "`np.frexp` returns the fraction first, and the exponent second. Only a whole power of two "
            "scales a float without rounding it.",
            has_fractions,
        ),
        Misconception(
            "one-out",
            "An exponent is out by one",
            "`np.frexp` gives a fraction from 0.5 up to 1, not from 1 up to 2. And `np.log2` of a float "
            "just under a power of two may round up to a whole number.",
            is_one_out,
        ),
        Misconception(
            "zero-row",
            "A row of zeros gets no usable exponent",
            "The logarithm of 0 is minus infinity. `np.frexp` has no such trouble.",
            spoils_zero_row,
        ),
    ],
    [
        "Which element of a row decides whether it overflows? What does `np.frexp(2.0**14)` give?",
        "A row whose largest size is 2¹⁴ needs e = 0, and one with 3,000,000 needs e = 7. Compare those "
        "with the exponents that `np.frexp` gives. Can the element of largest size be negative?",
    ],
    "Aiming at the top of the range leaves the most room below. Elements down to about 2⁻²⁷ of the "
    "largest keep all their bits, and only smaller ones fade towards zero.",
)
