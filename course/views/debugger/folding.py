"""Lays an array, or a block's threads, out in rows."""

import math
from typing import NamedTuple

import numpy as np

from course.simulator.engine import state
from course.simulator.replay.run import Array, Run

MAP_SIDE = 96  # cells; a larger matrix has several elements to a cell


class Folding(NamedTuple):
    """How elements are laid out in rows. The last row of a vector may be short."""

    size: int
    columns: int

    @property
    def rows(self) -> int:
        return math.ceil(self.size / self.columns)

    @property
    def scale(self) -> int:
        return math.ceil(max(self.rows, self.columns) / MAP_SIDE)

    def corners(self) -> np.ndarray:
        """The first element of each cell of the map. Some may be past the end."""
        rows, columns = (np.arange(0, side, self.scale) for side in (self.rows, self.columns))
        return np.asarray(rows[:, None] * self.columns + columns)

    def cells_of(self, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.divmod(elements, self.columns)
        return rows // self.scale, columns // self.scale

    def element_at(self, across: float, down: float) -> int:
        """Of a point on the map, given as fractions of its width and height."""
        height, width = self.corners().shape
        row = min(max(int(down * height * self.scale), 0), self.rows - 1)
        column = min(max(int(across * width * self.scale), 0), self.columns - 1)
        return min(row * self.columns + column, self.size - 1)


def fold(shape: tuple[int, ...], width: int = 32) -> Folding:
    """A stack of matrices is one above another, and a vector is cut into rows."""
    size = math.prod(shape)
    if len(shape) > 1:
        return Folding(size, shape[-1])
    while size > 4 * width * width:
        width *= 2
    return Folding(size, min(width, size))


def fold_array(run: Run, array: Array) -> Folding:
    width, height, _ = run.launch.block
    is_tile = array.allocation.space == state.SHARED and height > 1
    return fold(array.layout.shape, width if is_tile else 32)


def fold_threads(run: Run) -> Folding:
    width = run.launch.block[0]
    return fold((run.threads // width, width) if run.threads > width else (width,))


def around(middle: int, count: int, limit: int) -> range:
    """It moves a page at a time, so that the numbers hold still while a thread goes along them."""
    start = max(min(middle // count * count, limit - count), 0)
    return range(start, min(start + count, limit))
