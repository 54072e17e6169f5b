"""Random arrays. The numbers are NumPy's, and so differ from those of a GPU for the same seed."""

import math
from typing import Any

import numpy as np

from course.cupy_subset.array import count_elementwise, ndarray, on_device, operand
from course.cupy_subset.errors import lacking
from course.cupy_subset.memory import require_room
from course.cupy_subset.names import OFFERED, offered


def drawn(draw: Any, size: Any, dtype: Any, **options: Any) -> ndarray:
    shape = np.broadcast_shapes(() if size is None else size)
    require_room(math.prod(shape) * np.dtype(dtype).itemsize)
    result = on_device(draw(size=shape, dtype=dtype, **options))
    count_elementwise(result._host)
    return result


def floats(draw: Any, size: Any, dtype: Any) -> ndarray:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError("cupy.random only supports float32 and float64")
    return drawn(draw, size, dtype)


def stretched(numbers: ndarray, start: Any, scale: Any) -> ndarray:
    numbers._host[...] = operand(start) + operand(scale) * numbers._host
    return numbers


class Source:
    """What the old and the new kind of generator share."""

    def __init__(self, seed: Any = None) -> None:
        self._numpys = np.random.default_rng(seed)

    def __getattr__(self, name: str) -> Any:
        raise lacking(f"`{type(self).__name__}.{name}`")

    def random(self, size: Any = None, dtype: Any = float) -> ndarray:
        return floats(self._numpys.random, size, dtype)

    def standard_normal(self, size: Any = None, dtype: Any = float) -> ndarray:
        return floats(self._numpys.standard_normal, size, dtype)

    def uniform(self, low: Any = 0, high: Any = 1, size: Any = None, dtype: Any = float) -> ndarray:
        return stretched(self.random(size, dtype), low, high - low)


@offered("cupy.random")
class Generator(Source):
    def integers(self, low: int, high: Any = None, size: Any = None, dtype: Any = int) -> ndarray:
        return drawn(self._numpys.integers, size, dtype, low=low, high=high)


@offered("cupy.random")
class RandomState(Source):
    random_sample = Source.random

    def seed(self, seed: Any = None) -> None:
        self._numpys = np.random.default_rng(seed)

    def rand(self, *size: int, dtype: Any = float) -> ndarray:
        return self.random(size, dtype)

    def randn(self, *size: int, dtype: Any = float) -> ndarray:
        return self.standard_normal(size, dtype)

    def normal(self, loc: Any = 0, scale: Any = 1, size: Any = None, dtype: Any = float) -> ndarray:
        return stretched(self.standard_normal(size, dtype), loc, scale)

    def randint(self, low: int, high: Any = None, size: Any = None, dtype: Any = int) -> ndarray:
        return drawn(self._numpys.integers, size, dtype, low=low, high=high)

    def choice(self, a: Any, size: Any, replace: bool = True) -> ndarray:
        return on_device(self._numpys.choice(getattr(a, "_host", a), size, replace))

    def shuffle(self, a: ndarray) -> None:
        self._numpys.shuffle(operand(a))

    def permutation(self, a: Any) -> ndarray:
        return on_device(self._numpys.permutation(operand(a)))


@offered("cupy.random")
def default_rng(seed: Any = None) -> Generator:
    return Generator(seed)


SHARED = RandomState()
NAMES = """
choice normal permutation rand randint randn random random_sample seed shuffle standard_normal uniform
"""
OFFERED |= {f"cupy.random.{name}": getattr(SHARED, name) for name in NAMES.split()}
