"""An array, or a variable over a block, as a map to click on and a window of numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from course.rendering import grids

MAP_SIDE = 96  # cells; a larger matrix has several elements to a cell
WINDOW_CHARACTERS, WINDOW_SIDE = 72, 16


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


@dataclass(frozen=True)
class Map:
    title: str
    action: list[Any]  # what a click does, once the point is added to it
    codes: np.ndarray  # -1 where there is no element
    shades: list[grids.Shade]
    remark: str = ""

    @property
    def paths(self) -> dict[int, str]:
        return {code: path for code, path in grids.paths(self.codes).items() if code >= 0}


def paint(folding: Folding, base: np.ndarray, *layers: tuple[int, np.ndarray]) -> np.ndarray:
    """`base` has a code for each element. Each layer is a code, and the elements that get it."""
    corners = folding.corners()
    codes = np.where(corners < folding.size, base.flat[np.minimum(corners, folding.size - 1)], -1)
    for code, elements in layers:
        codes[folding.cells_of(elements)] = code
    return codes


class Number(NamedTuple):
    text: str
    code: int
    is_chosen: bool
    action: list[Any]


@dataclass(frozen=True)
class Window:
    title: str
    remark: str
    rows: list[str]  # their labels
    columns: list[int]
    numbers: list[list[Number]]
    shades: list[grids.Shade]


def around(middle: int, count: int, limit: int) -> range:
    """It moves a page at a time, so that the numbers hold still while a thread goes along them."""
    start = max(min(middle // count * count, limit - count), 0)
    return range(start, min(start + count, limit))


def window(folding: Folding, middle: int, text_of: Callable[[int], str]) -> tuple[range, range]:
    """As many rows and columns as fit, with `middle` among them."""
    row, column = divmod(middle, folding.columns)
    rows, columns = (
        around(row, WINDOW_SIDE, folding.rows),
        around(column, WINDOW_SIDE, folding.columns),
    )
    elements = (y * folding.columns + x for y in rows for x in columns)
    width = max(len(text_of(element)) for element in elements if element < folding.size)
    count = min(max(WINDOW_CHARACTERS // (width + 1), 1), WINDOW_SIDE)
    if count < len(columns):
        columns = around(column, 2 ** int(math.log2(count)), folding.columns)
        rows = around(row, WINDOW_SIDE // 2, folding.rows)
    return rows, columns
