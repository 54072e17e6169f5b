"""Inputs and labels for cases."""

from collections.abc import Sequence
from typing import Any

import numpy as np

READABLE = 60  # elements
WARP = 32  # threads that make a request together
ORDER_NAMES = {"C": "row-major", "F": "column-major"}
# Ranges of sizes. A long side is past what one block, or a likely fixed bound, would cover.
TINY, SHORT, MIDDLING, LONG = (2, 4), (2, 20), (17, 60), (1100, 2200)
JUST_LONG = (1030, 1200)  # where each further tile makes a check slow
BLAS_LONG = (130, 160)  # a call to cuBLAS has no grid or loop that a longer side could outgrow


def matrix(rng: np.random.Generator, *shape: int, dtype: Any = np.float32) -> np.ndarray:
    """Random and never zero, so that no dropped term can hide. Small ones hold whole numbers."""
    if np.prod(shape) <= READABLE:
        return rng.integers(1, 10, shape).astype(dtype)
    return np.asarray(rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape), dtype)


def draw(rng: np.random.Generator, sizes: tuple[int, int], step: int = 1) -> int:
    """A multiple of `step`, from the first of `sizes` to the last."""
    return step * int(rng.integers(ceil_div(sizes[0], step), ceil_div(sizes[1], step) + 1))


def drawn_sizes(rng: np.random.Generator, *cases: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Each of `cases` has a range for each of its sizes."""
    return [[draw(rng, sizes) for sizes in ranges] for ranges in cases]


def drawn_shapes(
    rng: np.random.Generator, steps: Sequence[int] = (1, 1, 1), long: tuple[int, int] = LONG
) -> list[tuple[int, ...]]:
    """A shape with middling sides, and then one for each side, in which that side is long.

    A shape has a side for each of `steps`, which is a multiple of that step.
    """
    shapes = [tuple(draw(rng, MIDDLING, step) for step in steps)]
    for long_side in range(len(steps)):
        ranges = [long if side == long_side else SHORT for side in range(len(steps))]
        shapes.append(tuple(draw(rng, *pair) for pair in zip(ranges, steps, strict=True)))
    return shapes


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def label(m: int, n: int, k: int) -> str:
    return f"{m}x{k} times {k}x{n}"
