"""Matrices as pictures and as characters."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from course.rendering import images

MAX_READABLE = 8  # rows or columns
MAX_TABLE_WIDTH = 64  # characters that fit in a verdict, in a small window
MIN_SIDE = 12  # pixels, so that a long vector is more than a hairline


class Shade(NamedTuple):
    meaning: str
    colour: str
    letter: str


# Okabe and Ito's colours, which stay distinct with any kind of colour vision, and on either theme.
BLUE, SKY, YELLOW, RED, PINK, GREY = (
    "#0072b2",
    "#56b4e9",
    "#f0e442",
    "#d55e00",
    "#cc79a7",
    "#999999",
)
CELLS = [  # in the order of compare.Cell
    Shade("right", SKY, "."),
    Shade("slightly wrong", YELLOW, "~"),
    Shade("wrong", RED, "X"),
    Shade("NaN", PINK, "N"),
    Shade("never written", GREY, "_"),
    Shade("should be left alone", "#7a3e00", "!"),
]
NEVER_WRITTEN = 4  # its place among those


def as_matrix(array: np.ndarray) -> np.ndarray:
    """A vector is one row, and a batch is its matrices one above another."""
    return np.atleast_2d(array).reshape(-1, array.shape[-1] if array.ndim else 1)


def runs(codes: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    """(row, column, length, code) for each stretch of equal codes."""
    for row, line in enumerate(as_matrix(codes).tolist()):
        column = 0
        for code, group in itertools.groupby(line):
            length = len(list(group))
            yield row, column, length, code
            column += length


def paths(codes: np.ndarray) -> dict[int, str]:
    """An SVG path for each code, with one unit a cell."""
    drawn: dict[int, list[str]] = {}
    for row, column, length, code in runs(codes):
        drawn.setdefault(code, []).append(f"M{column} {row}h{length}v1h-{length}z")
    return {code: "".join(parts) for code, parts in sorted(drawn.items())}


def present(codes: np.ndarray) -> list[int]:
    return [int(code) for code in np.unique(codes)]


class Image(NamedTuple):
    address: str
    width: int
    height: int


def image(
    codes: np.ndarray, colours: Sequence[str] | Mapping[int, str], scale: float, lines: int
) -> Image:
    """`scale` is in pixels a cell. Every cell gets at least one, so that none is lost."""
    codes = as_matrix(codes)
    height, width = (max(round(side * scale), side, MIN_SIDE) for side in codes.shape)
    return Image(images.map_address(codes, colours, width, height, lines), width, height)


def shrunk(cells: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, int]:
    """A map that fits the given size, and its scale. A wrong cell is never lost."""
    cells = as_matrix(cells)
    step = max(-(-cells.shape[0] // rows), -(-cells.shape[1] // columns))
    for axis in (0, 1):
        cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], step), axis)
    return cells, step


def letters(cells: np.ndarray) -> str:
    small, step = shrunk(cells, 24, 76)
    key = "   ".join(f"{CELLS[code].letter} {CELLS[code].meaning}" for code in np.unique(cells))
    covered = " x ".join(str(min(step, side)) for side in as_matrix(cells).shape)
    scale = f"   (a character covers {covered} elements)" if step > 1 else ""
    return "\n".join([*("".join(CELLS[code].letter for code in row) for row in small), key + scale])


def is_readable(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray)
        and 0 < min(as_matrix(value).shape) <= max(as_matrix(value).shape) <= MAX_READABLE
    )


def numbers(array: np.ndarray, cells: np.ndarray | None = None) -> list[list[str]]:
    """An element that `cells` says was never written holds no number, and shows as "?"."""
    rows = [["-" if x is None else f"{x:.6g}" for x in row] for row in as_matrix(array).tolist()]
    for y, x in [] if cells is None else np.argwhere(as_matrix(cells) == NEVER_WRITTEN):
        rows[y][x] = "?"
    return rows


def column_ranges(rows: list[list[str]]) -> list[range]:
    """The columns of a table, in as few parts as will each fit the page."""
    count = len(rows[0]) if rows else 0
    width = max((len(number) for row in rows for number in row), default=0) + 2
    most = max(MAX_TABLE_WIDTH // width, 1)
    return [range(first, min(first + most, count)) for first in range(0, count, most)]


def table(array: np.ndarray, cells: np.ndarray | None = None) -> str:
    rows = numbers(array, cells)
    width = max(len(number) for row in rows for number in row)
    return "\n".join("  ".join(number.rjust(width) for number in row) for row in rows)


def brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return textual if len(textual := repr(value)) < 200 else f"{textual[:200]}..."
