"""The exercise in which a learner writes the test: which results can rounding explain?"""

from collections.abc import Iterator

import numpy as np

from course.authoring import (
    BLAS_LONG,
    MIDDLING,
    RESULT,
    Case,
    Exercise,
    Expected,
    Misconception,
    drawn_shapes,
    label,
    matrix,
)


def in_order(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A @ B as a plain loop adds it up, so that the rounding does not depend on NumPy's BLAS."""
    return np.cumsum(a[:, :, None] * b, axis=1)[:, -1]


def spoiled(
    a: np.ndarray, b: np.ndarray, factor: float, at: tuple[int, ...] = (-1, -1)
) -> np.ndarray:
    """A @ B, with the element `at` multiplied by `factor`."""
    c = in_order(a, b)
    c[at] *= factor
    return c


def judged(trap: str, name: str, c: np.ndarray, a: np.ndarray, b: np.ndarray) -> Case:
    """`trap` names the misconception of a test that misjudges this result."""
    is_right = np.array_equal(c, in_order(a, b))
    return Case(name, {"c": c, "a": a, "b": b}, {RESULT: Expected(is_right)}, facts={"trap": trap})


def drawn_case(rng: np.random.Generator, m: int, n: int, k: int) -> Case:
    """Right or wrong by chance. No sum cancels, so a doubled element is far outside any limit."""
    a, b = abs(matrix(rng, m, k)), abs(matrix(rng, k, n))
    if rng.random() < 0.5:
        trap = "k-ignored" if k > MIDDLING[1] else "too-strict"
        return judged(trap, label(m, n, k), in_order(a, b), a, b)
    row, col = int(rng.integers(m)), int(rng.integers(n))
    name = f"{label(m, n, k)}, with element ({row}, {col}) doubled"
    return judged("wrong-accepted", name, spoiled(a, b, 2, (row, col)), a, b)


def cases(rng: np.random.Generator) -> Iterator[Case]:
    a, b = matrix(rng, 2, 4), matrix(rng, 4, 3)
    yield judged("exact-rejected", "an exact result", in_order(a, b), a, b)
    yield judged("exact-rejected", "1x1", a[:1, :1] * b[:1, :1], a[:1, :1], b[:1, :1])
    yield judged("wrong-accepted", "one element doubled", spoiled(a, b, 2), a, b)
    yield judged("one-sided", "one element halved", spoiled(a, b, 0.5), a, b)
    yield judged("too-loose", "one element off in its fifth digit", spoiled(a, b, 1 + 2e-5), a, b)
    yield judged("negative-limit", "a negative b", in_order(a, -b), a, -b)
    yield judged("nan-accepted", "one NaN", spoiled(a, b, np.nan), a, b)
    yield judged("fixed-scale", "tiny numbers, one doubled", spoiled(a / 1e12, b, 2), a / 1e12, b)
    uneven = a * np.array([[2**30], [1]], np.float32)
    yield judged("one-limit", "a huge row, and a wrong one", spoiled(uneven, b, 2), uneven, b)
    hollow = a * np.array([[1], [0]], np.float32)
    yield judged("zero-limit", "a row of zeros", in_order(hollow, b), hollow, b)

    a, b = matrix(rng, 3, 30) * 1e6, matrix(rng, 30, 4)
    yield judged("too-strict", "large numbers", in_order(a, b), a, b)
    a, b = np.hstack([a, -a[:, ::-1]]), np.vstack([b, b[::-1]])
    yield judged("cancellation", "products that cancel", in_order(a, b), a, b)
    a, b = np.full((1, 4000), 0.1, np.float32), np.ones((4000, 2), np.float32)
    yield judged("k-ignored", "k = 4000", in_order(a, b), a, b)

    a, b = rng.random((5, 20)), rng.random((20, 1))
    yield judged("too-strict", "doubles", in_order(a, b), a, b)
    narrowed = in_order(a, b).astype(np.float32).astype(np.float64)
    yield judged("type-ignored", "doubles that passed through floats", narrowed, a, b)

    for _ in range(3):  # enough that the answers cannot be guessed
        yield from (drawn_case(rng, *shape) for shape in drawn_shapes(rng, long=BLAS_LONG))


def misjudges(trap: str, title: str, explanation: str) -> Misconception:
    """A wrong True or False in one of the cases that were made to show `trap`."""
    return Misconception(
        trap, title, explanation, lambda trial: trial["trap"] == trap and type(trial.output) is bool
    )


TOLERANCE = Exercise(
    "types-tolerance",
    "Choose a tolerance",
    "def is_right(c, a, b)",
    lambda rng: list(cases(rng)),
    [
        Misconception(
            "many-answers",
            "The result is an array, and it must be True or False",
            "Comparing arrays gives an answer for each element. `np.all` joins them into one.",
            lambda trial: isinstance(trial.output, np.ndarray),
        ),
        misjudges(
            "exact-rejected",
            "An exact result is rejected",
            "There is no error at all here. Is the comparison the right way round?",
        ),
        misjudges(
            "wrong-accepted",
            "A plainly wrong element is accepted",
            "One element is twice what it should be. Every element has to be within its limit.",
        ),
        misjudges(
            "negative-limit",
            "An exact result is rejected when it is negative",
            "No error fits under a limit below zero. Build the limit from sizes: `abs(a) @ abs(b)`.",
        ),
        misjudges(
            "fixed-scale",
            "Tiny numbers pass, however wrong they are",
            "A fixed limit, such as the `atol=1e-8` of `np.allclose`, is larger than this whole matrix. "
            "The limit has to scale with the data.",
        ),
        misjudges(
            "nan-accepted",
            "NaN is accepted",
            "Every `<` or `>` with NaN is false, so it is never too large. Ask whether all errors are "
            "small enough, not whether any is too large.",
        ),
        misjudges(
            "too-strict",
            "Ordinary rounding is rejected",
            "This result is as right as its type allows. Each of the k steps may add an error in "
            "proportion to the sizes of the products, whatever their signs.",
        ),
        misjudges(
            "cancellation",
            "A sum that cancels is rejected",
            "The exact result is 0, but the partial sums were large, and so was their rounding. Scale "
            "the limit by `abs(a) @ abs(b)`, not by the result.",
        ),
        misjudges(
            "k-ignored",
            "A long sum is rejected",
            "Each of these many additions rounds, and the errors pile up. The limit has to grow with k.",
        ),
        misjudges(
            "type-ignored",
            "Doubles are held only to a float's standard",
            "These doubles have only 7 right digits of 16. Take eps from the dtype of `c`.",
        ),
        misjudges(
            "one-limit",
            "A large element hides an error in a small one",
            "One limit for the whole matrix is set by its largest elements. Give each element its own.",
        ),
        misjudges(
            "one-sided",
            "An element that is too small is accepted",
            "Its error is negative, and so is below any limit. Compare the size of the error.",
        ),
        misjudges(
            "too-loose",
            "The limit is far wider than rounding",
            "With k = 4, rounding reaches only a float's seventh digit. This error is about 40 times "
            "the bound.",
        ),
        misjudges(
            "zero-limit",
            "An exact zero is rejected",
            "Where every product is 0, the error and its limit are both 0. An error may equal its "
            "limit, so compare them with `<=`, and do not divide by the limit.",
        ),
    ],
    [
        "What three things does the bound depend on? Where can you read each from `c`, `a` and `b`?",
        "`np.finfo(c.dtype).eps` is eps. What does your comparison give when the error is NaN?",
        "Make an array of errors and an array of limits, and return `np.all(error <= limit)`.",
    ],
    "This test needs no tuning for size, scale or type, and the course's own checks work the same way. "
    "It is a worst case: for floats and k in the millions it allows almost anything, so test with short "
    "sums too.",
    points=2,
)
