"""Launches that were timed on an H100, for judging estimates of time. None is used to calibrate.

There are two sets, `first` and `second`, with different kernels and sizes. Each was chosen before
any of its times was seen, and none has been dropped. A set's folder has its kernels, a `LAUNCHES`
list, and the `times.json` that `tests.recorders.launch_times` wrote. `loading` puts these together.
"""

import importlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SETS = ("first", "second")
PERIOD = 65_521  # a prime, so that the rows of a matrix differ


@dataclass(frozen=True)
class Zeros:
    length: int
    dtype: str = "float32"

    def make(self, random):
        return np.zeros(self.length, self.dtype)


@dataclass(frozen=True)
class Uniform:
    """From -1 to 1. A block is repeated, which is far quicker than drawing every number."""

    length: int
    dtype: str = "float32"

    def make(self, random):
        return np.resize(random.uniform(-1, 1, PERIOD).astype(self.dtype), self.length)


@dataclass(frozen=True)
class Integers:
    """All are drawn, since repeated indices would touch less memory."""

    length: int
    below: int
    dtype: str = "int32"

    def make(self, random):
        return random.integers(self.below, size=self.length, dtype=self.dtype)


@dataclass(frozen=True)
class Description:
    job: str  # the problem and its size, which all its variants share
    variant: str
    file: str
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: tuple  # arrays as above, ints, and NumPy scalars
    shared_bytes: int = 0

    @property
    def name(self):
        return f"{self.job}: {self.variant}"

    def make_arguments(self):
        return [
            each.make(np.random.default_rng(seed)) if hasattr(each, "make") else each
            for seed, each in enumerate(self.arguments)
        ]


def job(name, file, arguments, variants, chosen=None):
    """A variant is (kernel, grid, block), and then any shared bytes. All are used unless `chosen`."""
    descriptions = []
    for variant in chosen or variants:
        kernel, grid, block, *shared = variants[variant]
        descriptions.append(
            Description(name, variant, file, kernel, axes(grid), axes(block), arguments, *shared)
        )
    return descriptions


def axes(size):
    return size if isinstance(size, tuple) else (size,)


def up(size, step):
    return -(-size // step)


def described(set_name):
    return importlib.import_module(f"{__name__}.{set_name}").LAUNCHES
