"""Tensor cores without losing accuracy. A kernel must be as exact as floats, and must use mma."""

from functools import partial

import numpy as np

from course.authoring import MATMUL, SHORT, Case, Exercise, Lesson, Misconception, Trial, draw
from course.authoring.diagnoses import products

from .cases import (
    COLS,
    CORNER_IGNORED,
    DEPTH,
    DIGITS_LOST,
    KERNEL_FINDINGS,
    LONG,
    LOW_SCALE,
    OFF_TENSOR_CORES,
    ORDINARY_ARITHMETIC,
    QUARTERS_SWAPPED,
    READ_PAST_EDGE,
    ROWS,
    SUM_INSIDE,
    SUMS_MISPLACED,
    cases_of,
    first_step_repeated,
    last_step_dropped,
    multiplies,
    operands,
    split,
    tensor_case,
    weighs,
)
from .feeding import LDMATRIX, PIPELINE
from .ranges import SCALE, SPLIT

RAGGED = [(3, 4, 2), (1, 1, 1), (16, 8, 16), (1, 19, 21), (35, 1, 9), (21, 13, 43)]  # (m, n, k)


def fragment_case(a: np.ndarray, b: np.ndarray) -> Case:
    a, b = (x.astype(np.float16).astype("f4") for x in (a, b))
    return tensor_case(a, b, {"a": a, "b": b})


def fragment_cases(rng: np.random.Generator) -> list[Case]:
    return cases_of(fragment_case, RAGGED, rng)


B_BY_COLUMNS = multiplies(
    "b-by-columns",
    "B is read as if it were stored transposed",
    "The worked example had `bt`. Here B is k x n and row-major, so element (p, col) is at `p * n + col`, "
    "and neighbours along k are a whole row apart.",
    lambda a, b: (a, products.reread(b, "C")),
)


def swap_neighbours(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Exchange columns 0 and 1 of A, then 2 and 3, and so on. An odd last one meets zeros."""
    k = len(b)
    columns = np.arange(k)
    neighbours = np.where(columns % 2 == 0, columns + 1, columns - 1)
    return np.pad(a, [(0, 0), (0, k % 2)])[:, neighbours], b


def pair_b_along_rows(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each odd row of B becomes the row above it, moved one column to the left."""
    misread = b.copy()
    misread[1::2] = np.pad(b, [(0, 0), (0, 1)])[:-1:2, 1:]
    return a, misread


FRAGMENTS = Exercise(
    "tensor-fragments",
    "Fill the fragments",
    MATMUL,
    fragment_cases,
    [
        *KERNEL_FINDINGS,
        ORDINARY_ARITHMETIC,
        READ_PAST_EDGE,
        QUARTERS_SWAPPED,
        multiplies(
            "packed-backwards",
            "The two halves of a register are exchanged",
            "Give `pack` its arguments in the same order for A and for B: first the one that comes first "
            "along k.",
            swap_neighbours,
        ),
        B_BY_COLUMNS,
        multiplies(
            "b-paired-along-rows",
            "A register of B is filled from one row",
            "The two halves of a register are neighbours along k. In A that is the next column, but in B "
            "it is the next row.",
            pair_b_along_rows,
        ),
        last_step_dropped(DEPTH),
        first_step_repeated(DEPTH),
        CORNER_IGNORED,
        SUMS_MISPLACED,
        products.EDGES_UNWRITTEN,
        *OFF_TENSOR_CORES,
    ],
    [
        "In the picture, which two elements of B share a register? How far apart are they in `b`?",
        "Write a helper that takes a matrix, its sizes, a row and a column, and gives 0 outside the "
        "matrix. Which two calls of it does each register need?",
        "The table gives positions inside one step's piece. Where does that piece start in A, and where "
        "in B? For B, the two elements of a register are in one column. The store needs a guard too.",
    ],
    "The zeros do for a fragment what they did for a tile in lesson 5: every lane takes part, and the "
    "padding adds nothing. The instruction never sees memory, so any storage order can feed it.",
    points=3,
)


SPLIT_PRODUCT = (
    "__global__ void matmul(const half* a_high, const half* a_low, const half* bt_high, "
    "const half* bt_low, float* c, int m, int n, int k)"
)


def split_product_case(a: np.ndarray, b: np.ndarray) -> Case:
    names = ("a_high", "a_low", "bt_high", "bt_low")
    parts = dict(zip(names, split(a) + split(b.T), strict=True))
    return tensor_case(a, b, parts, products=3)


split_product_cases = partial(cases_of, split_product_case, steps=(ROWS, COLS, DEPTH))


def is_all_divided(trial: Trial) -> bool:
    """The corrections are then out of proportion too, so the match is only rough."""
    right = trial.expected.value
    ratio = np.linalg.norm(right) / np.linalg.norm(trial.output)
    return bool(LOW_SCALE / 2 < ratio < 2 * LOW_SCALE)


SPLIT_MISTAKES = [
    *KERNEL_FINDINGS,
    ORDINARY_ARITHMETIC,
    weighs(
        "high-only",
        "Only the high parts count",
        "This is the product of the rounded matrices. Each correction pairs one low part with the other "
        "high part, and is divided by 2048 just once.",
        (0, 0),
    ),
    weighs(
        "one-correction",
        "One of the two corrections is missing",
        "A and B were both rounded, so each has a low part to put back. Mending one of them leaves the "
        "error almost as large as it was.",
        (1 / LOW_SCALE, 0),
        (0, 1 / LOW_SCALE),
    ),
    weighs(
        "correction-unscaled",
        "The corrections are 2048 times too large",
        "The low parts were multiplied by 2048. Their products need a sum of their own, so that it can be "
        "divided by 2048 before it joins the other.",
        (1, 1),
    ),
    Misconception(
        "all-divided",
        "The whole result is 2048 times too small",
        "Only the corrections were scaled up. The product of the high parts is already the right size.",
        is_all_divided,
        everywhere=True,
    ),
    DIGITS_LOST,
    products.EDGES_UNWRITTEN,
    *OFF_TENSOR_CORES,
]

THREE = Exercise(
    "tensor-three",
    "Three products",
    SPLIT_PRODUCT,
    partial(split_product_cases, [(16, 8, 16), (32, 8, 48), (16, 24, 32), (48, 16, 64)]),
    SPLIT_MISTAKES,
    [
        "Which of the three products carry a factor of 2048? Can they share a sum with the one that does not?",
        "`mma` cannot divide, so the corrections need a fragment of sums of their own. Which fragments "
        "does each correction multiply? When can the two sums be joined?",
    ],
    "Four fragments feed three products, so the loads only double. The fourth product, low times low, is "
    "at most 2⁻²² of its term, which is no more than the split has already lost.",
    points=2,
)


def recounts_steps(trial: Trial) -> bool:
    """Is the last step's product added once, the one before it twice, and so on?"""
    a, b = trial["product"].a, trial["product"].b
    times = np.arange(len(b) // DEPTH, 0, -1, dtype=np.float64).repeat(DEPTH)
    error = abs(trial.output - (a * times) @ b)
    return len(b) > DEPTH and bool(np.all(error <= 2**-8 * ((abs(a) * times) @ abs(b))))


def keeps_last_step(trial: Trial) -> bool:
    a, b = trial["product"].a, trial["product"].b
    error = abs(trial.output - a[:, -DEPTH:] @ b[-DEPTH:])
    return DEPTH < len(b) < LONG and bool(np.all(error <= 2**-8 * (abs(a) @ abs(b))))


LONG_SUM = Exercise(
    "tensor-long-sum",
    "Keep the long sum outside",
    SPLIT_PRODUCT,
    partial(
        split_product_cases,
        [(16, 8, 16), (32, 24, 48), (16, 16, 4096), (16, 8, 8192)],
        long_sum=True,
    ),
    [
        *SPLIT_MISTAKES,
        Misconception(
            "part-not-cleared",
            "Early steps are added again and again",
            "`mma` adds to what its registers hold. If they still hold the last step's result, that goes "
            "into the sum a second time. Set them to zero inside the loop.",
            recounts_steps,
        ),
        Misconception(
            "last-step-only",
            "Only the last step is counted",
            "Each step's result replaces the long sum, or the long sum is cleared inside the loop. It has "
            "to last through all the steps, and be added to in each.",
            keeps_last_step,
        ),
        SUM_INSIDE,
    ],
    [
        "How large is the sum that `mma` rounds in the last step? How large would it be if it began at zero?",
        "Give `mma` a fragment of sums that lasts for only one step. Which kind of addition should carry "
        "its result into the long sum? Which of the three products is large enough to need this?",
    ],
    "The tensor core still rounds towards zero, but only at the size of 16 products. The large sum is "
    "rounded to nearest, so its errors go both ways. The corrections can stay inside, since their errors "
    "are divided by 2048.",
    points=2,
)


def tf32_case(a: np.ndarray, b: np.ndarray) -> Case:
    return tensor_case(a, b, {"a": a, "b": b}, products=3, depth=DEPTH // 2)


def out_of_range(rng: np.random.Generator, shape: tuple[int, ...], up: int, down: int) -> Case:
    """A is too large for halves, and B is too small."""
    a, b = operands(rng, *shape)
    return tf32_case(a * 2.0**up, b * 2.0**-down)


def tf32_cases(rng: np.random.Generator) -> list[Case]:
    shape = tuple(draw(rng, SHORT) for _ in range(3))
    return [
        *(tf32_case(*operands(rng, *fixed)) for fixed in [*RAGGED, (9, 5, 8190)]),
        out_of_range(rng, (18, 7, 12), 40, 60),
        out_of_range(rng, shape, draw(rng, (20, 60)), draw(rng, (30, 60))),
        *cases_of(tf32_case, [], rng, long_sum=True),
    ]


def to_tf32(x: np.ndarray) -> np.ndarray:
    """Round to nearest: add half of the last bit that is kept, and clear the bits below it."""
    dropped = 23 - 10  # bits of the fraction: a float has 23, and TF32 has 10
    bits = x.astype(np.float32).view(np.uint32) + (1 << (dropped - 1))
    return np.asarray(((bits >> dropped) << dropped).view(np.float32))


def with_large_corrections(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is the sum of the three, with the low parts left scaled."""
    a_high, b_high = to_tf32(a), to_tf32(b)
    a_low, b_low = to_tf32((a - a_high) * LOW_SCALE), to_tf32((b - b_high) * LOW_SCALE)
    return np.hstack([a_high, a_low, a_high]), np.vstack([b_high, b_high, b_low])


TF32 = Exercise(
    "tensor-tf32",
    "Do it again in TF32",
    MATMUL,
    tf32_cases,
    [
        *KERNEL_FINDINGS,
        ORDINARY_ARITHMETIC,
        READ_PAST_EDGE,
        B_BY_COLUMNS,
        last_step_dropped(DEPTH // 2),
        multiplies(
            "steps-of-16",
            "Every other 8 along k is left out",
            "An `mma` on TF32 covers only 8 along k, so the loop cannot take steps of 16.",
            lambda a, b: (a * (np.arange(len(b)) % DEPTH < DEPTH // 2), b),
        ),
        first_step_repeated(DEPTH // 2),
        CORNER_IGNORED,
        products.EDGES_UNWRITTEN,
        multiplies(
            "correction-unscaled",
            "The corrections are 2048 times too large",
            "The low parts are multiplied by 2048, and their products are never divided by it. Does a "
            "number with a float's range need that factor at all?",
            with_large_corrections,
        ),
        DIGITS_LOST,
        SUM_INSIDE,
        SUMS_MISPLACED,
        *OFF_TENSOR_CORES,
    ],
    [
        "Move the lane in the picture. Which column of A does `x[0]` hold, and how far on is `x[2]`?",
        "The rows of A and the columns of B follow `group`, as before. Along k, how far apart are "
        "neighbouring lanes, and how far apart are a lane's own registers?",
        "Split each value as in exercise 2, with `to_tf32` to round it. The 2048 was there to prevent "
        "underflow: does TF32 need it? And `mma` still rounds towards zero, as in exercise 4.",
    ],
    "TF32 has a float's range, so the scaling is gone. The price is that an `mma` covers 8 along k "
    "instead of 16, which is why the finished kernel takes the trouble to use halves.",
    points=5,
)

LESSON = Lesson(
    "09-tensor-cores",
    "Tensor cores without losing accuracy",
    [FRAGMENTS, SPLIT, THREE, LONG_SUM, SCALE, LDMATRIX, PIPELINE, TF32],
)
