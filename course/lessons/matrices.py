"""Inputs and labels for cases."""

from typing import Any

import numpy as np

READABLE = 60  # elements
WARP = 32  # threads that make a request together
ORDER_NAMES = {"C": "row-major", "F": "column-major"}


def matrix(rng: np.random.Generator, *shape: int, dtype: Any = np.float32) -> np.ndarray:
    """Random and never zero, so that no dropped term can hide. Small ones hold whole numbers."""
    if np.prod(shape) <= READABLE:
        return rng.integers(1, 10, shape).astype(dtype)
    return np.asarray(rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape), dtype)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def label(m: int, n: int, k: int) -> str:
    return f"{m}x{k} times {k}x{n}"
