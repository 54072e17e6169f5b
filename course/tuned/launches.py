"""A plan: the launches that compute one product, as plain data that holds no address."""

import enum
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from course.cuda.source import Source, read_source
from course.system import material


class Given(enum.Enum):
    """Stands in an argument for what is known only at the call, which gives them in this order."""

    A, B, C, ALPHA, BETA, SCRATCH, MORE_SCRATCH = range(7)


class Struct(NamedTuple):
    codes: str  # as for the module `struct`
    members: Sequence[float | Given]


class Kernel(NamedTuple):
    file: str  # under kernels/
    instance: str = ""  # of a template, such as "f<float, 3>(Batch<float>)"
    target: str = ""  # the architecture to build it for, if it needs more than an A100 has

    def source(self) -> Source:
        source = read_source(material.KERNELS / self.file)
        wanted = f"\ntemplate __global__ void {self.instance};" if self.instance else ""
        return replace(source, text=source.text + wanted, name=self.file)


class Launch(NamedTuple):
    kernel: Kernel
    grid: tuple[int, int]
    threads: int
    shared_bytes: int = 0


class Plan(NamedTuple):
    launches: Sequence[Launch] = ()
    arguments: Sequence[Struct] = ()  # the same for each launch
    scratch_bytes: Sequence[int] = ()


class Card(NamedTuple):
    processors: int
    capability: int  # the compute capability, times ten
    is_simulated: bool = False


class Operand(NamedTuple):
    address: Given
    shape: tuple[int, ...]
    steps: tuple[int, ...]  # the strides, in elements
    itemsize: int
    is_transposed: bool = False  # from the array that was given

    def transposed(self) -> "Operand":
        shape, steps = self.shape[::-1], self.steps[::-1]
        return self._replace(shape=shape, steps=steps, is_transposed=not self.is_transposed)

    @property
    def is_row_major(self) -> bool:
        return self.steps[-1] == 1 or self.shape[-1] == 1 or 0 in self.shape

    @property
    def is_column_major(self) -> bool:
        """And not row-major as well, as a single row or column may be."""
        return self.transposed().is_row_major and not self.is_row_major

    @property
    def ld(self) -> int:
        return self.steps[1] if self.is_column_major else self.steps[0]


class NeedsCopyError(Exception):
    """A kernel cannot take an operand as it lies in memory, but could take a copy in `order`."""

    def __init__(self, operand: Operand) -> None:
        self.which = operand.address
        self.order = "F" if operand.is_transposed else "C"


def tiles(size: int, side: int) -> int:
    """How many it takes to cover `size`."""
    return (size + side - 1) // side
