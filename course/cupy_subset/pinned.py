"""Pinned host memory. It is ordinary memory here, whose copies get another estimate."""

import weakref
from typing import Any

import numpy as np

from course.cupy_subset.names import offered

PINNED: "weakref.WeakValueDictionary[int, np.ndarray]" = weakref.WeakValueDictionary()


def pin(array: np.ndarray) -> np.ndarray:
    PINNED[id(array)] = array
    return array


def is_pinned(array: np.ndarray) -> bool:
    return any(np.may_share_memory(array, each) for each in PINNED.values())


@offered("cupy.cuda", "cupy.cuda.pinned_memory")
def alloc_pinned_memory(size: int) -> memoryview:
    return pin(np.zeros(size, np.uint8)).data


@offered("cupyx")
def empty_pinned(shape: Any, dtype: Any = float, order: Any = "C") -> np.ndarray:
    return pin(np.empty(shape, dtype, order))


@offered("cupyx")
def zeros_pinned(shape: Any, dtype: Any = float, order: Any = "C") -> np.ndarray:
    return pin(np.zeros(shape, dtype, order))


@offered("cupyx")
def zeros_like_pinned(a: Any, dtype: Any = None, order: Any = "K", shape: Any = None) -> np.ndarray:
    return pin(np.zeros_like(getattr(a, "_host", a), dtype, order, shape=shape))


@offered("cupyx")
def empty_like_pinned(a: Any, dtype: Any = None, order: Any = "K", shape: Any = None) -> np.ndarray:
    return zeros_like_pinned(a, dtype, order, shape)
