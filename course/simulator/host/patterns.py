"""Which bytes of a range are really used, where that is not all of them.

Two pieces of work may share a range and no byte, as the even and the odd columns of a matrix do. Each
pattern is small, and is spelt out byte by byte only when its range meets another.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from course.blas.call import Operand


class Pattern(Protocol):
    def flags(self, start: int, stop: int) -> np.ndarray:
        """Whether each of these bytes is used. They are counted from the start of the range."""
        ...


def spread(cells: np.ndarray, size: int, start: int, stop: int) -> np.ndarray:
    """From a flag for each cell of `size` bytes, one for each byte from `start` to `stop`."""
    return np.repeat(cells[start // size : (stop - 1) // size + 1], size)[start % size :][
        : stop - start
    ]


@dataclass(frozen=True)
class Rows:
    """Of a pitched copy."""

    pitch: int
    width: int

    def flags(self, start: int, stop: int) -> np.ndarray:
        row = np.zeros(self.pitch, bool)
        row[: self.width] = True
        return np.resize(np.roll(row, -start), stop - start)


@dataclass(frozen=True)
class Cells:
    """Of a kernel: one bit for each cell of `size` bytes."""

    bits: bytes
    size: int

    def flags(self, start: int, stop: int) -> np.ndarray:
        skipped = start // (8 * self.size)  # whole bytes of bits
        wanted = self.bits[skipped : (stop - 1) // (8 * self.size) + 1]
        origin = skipped * 8 * self.size
        cells = np.unpackbits(np.frombuffer(wanted, np.uint8)).view(bool)
        return spread(cells, self.size, start - origin, stop - origin)


@dataclass(frozen=True)
class Elements:
    """Of a cuBLAS operand, whose elements have `size` bytes."""

    operand: Operand
    size: int

    def flags(self, start: int, stop: int) -> np.ndarray:
        cells = np.zeros(len(self.operand.span), bool)
        np.copyto(self.operand.view(cells, -self.operand.span.start), True, where=self.operand.used)
        return spread(cells, self.size, start, stop)
