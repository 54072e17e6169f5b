"""Arrays that start out like fresh device memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

POISON = 0xFF  # every float made of these bytes is NaN


class Unwritten(np.ndarray[Any, Any]):
    """An array that is full of poison, like fresh device memory, until a kernel writes to it."""


def unwritten(shape: int | Sequence[int], dtype: Any = np.float32) -> np.ndarray:
    array = np.empty(shape, dtype)
    as_bytes(array)[:] = POISON
    return array.view(Unwritten)


def poisoned_bytes(array: np.ndarray) -> np.ndarray:
    """For each byte of the array: is its whole element still poison?"""
    fresh = np.void(bytes([POISON]) * array.itemsize)
    return np.repeat(as_bytes(array).view(fresh.dtype) == fresh, array.itemsize)


def as_bytes(array: np.ndarray) -> np.ndarray:
    """A view of a contiguous array's memory, in either storage order."""
    return np.asarray(array).ravel("K").view(np.uint8)
