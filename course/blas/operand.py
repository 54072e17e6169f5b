"""One operand of a call: which elements of memory it covers, and what matrix they stand for."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course.blas.description import Shape


@dataclass(frozen=True)
class Operand:
    """Element (i, j) of product b is at `start + b * stride + i * row_step + j * column_step`."""

    name: str
    shape: Shape
    count: int  # of matrices behind one pointer
    rows: int
    columns: int
    stride: int
    row_step: int
    column_step: int
    start: int
    triangle: str  # "L", "U", or "" for the whole matrix
    unit: bool  # its diagonal is taken to be 1
    read: bool
    written: bool
    order: int = 0  # of band or packed storage: the rows of the matrix that it stands for
    above: int = 0  # of band storage: the diagonals above the main one
    row_major: bool = False  # only cuBLASLt has such matrices

    @property
    def by_columns(self) -> "Operand":
        """The column-major operand that covers the same memory."""
        if not self.row_major:
            return self
        turned = replace(self, rows=self.columns, columns=self.rows, row_major=False)
        return replace(turned, row_step=self.column_step, column_step=self.row_step)

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.count, self.rows, self.columns

    @property
    def steps(self) -> tuple[int, int, int]:
        return self.stride, self.row_step, self.column_step

    @property
    def steps_taken(self) -> tuple[int, int, int]:
        """With 0 for one that is never taken, and so may be anything."""
        return (
            self.stride if self.count > 1 else 0,
            self.row_step if self.rows > 1 else 0,
            self.column_step if self.columns > 1 else 0,
        )

    @property
    def span(self) -> range:
        """From the first element that it covers to the last, counted from its pointer."""
        reaches = [(size - 1) * step for size, step in zip(self.sizes, self.steps, strict=True)]
        first = self.start + sum(reach for reach in reaches if reach < 0)
        last = self.start + sum(reach for reach in reaches if reach > 0)
        return range(first, last + 1) if all(self.sizes) else range(0)

    @property
    def whole(self) -> tuple[int, int]:
        """The rows and columns of the matrix that it stands for."""
        if self.shape.storage == "full":
            return self.rows, self.columns
        return self.order, self.order if self.shape.storage == "packed" else self.columns

    @functools.cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """For band or packed storage: the row and column that each stored element stands for."""
        if self.shape.storage == "band":
            diagonals, columns = np.indices((self.rows, self.columns))
            return diagonals - self.above + columns, columns
        # Column by column through one triangle is row by row through the other.
        mirrored = np.triu_indices if self.triangle == "L" else np.tril_indices
        columns, rows = mirrored(self.order)
        return rows[:, None], columns[:, None]

    @property
    def half(self) -> np.ndarray:
        """Which elements of the whole matrix are in its triangle."""
        lower = np.tri(self.whole[0], k=-1 if self.unit else 0, dtype=bool)
        return lower if self.triangle == "L" else lower.T

    @functools.cached_property
    def used(self) -> Any:
        """Which elements of the stored matrix count: True for all of them."""
        if self.shape.storage == "full":
            return self.half if self.triangle else np.True_
        rows, columns = self.places
        in_the_matrix = (rows >= 0) & (rows < self.order)  # a band's corners are not
        return in_the_matrix & (rows != columns) if self.unit else in_the_matrix

    def view(self, memory: np.ndarray, pointer: int = 0) -> np.ndarray:
        """The stored matrices inside the flat `memory`, where the pointer is at index `pointer`."""
        if self.span:  # as_strided checks nothing
            assert pointer + self.span.start >= 0 and pointer + self.span.stop <= len(memory)
        strides = [step * memory.strides[0] for step in self.steps_taken]
        return np.lib.stride_tricks.as_strided(memory[pointer + self.start :], self.sizes, strides)

    def indices(self) -> np.ndarray:
        """Where each element of each stored matrix is, counted from the pointer."""
        return np.asarray(self.start + np.tensordot(self.steps, np.indices(self.sizes), 1))

    def meaning(self, stored: np.ndarray) -> np.ndarray:
        """The whole matrices that the stored elements stand for."""
        matrices = stored
        if self.shape.storage != "full":
            rows, columns = (each[self.used] for each in self.places)
            matrices = np.zeros((len(stored), *self.whole), stored.dtype)
            matrices[:, rows, columns] = stored[:, self.used]
        if not self.triangle:
            return matrices
        half = self.half
        kept, diagonal = np.where(half, matrices, 0), np.eye(len(half), dtype=bool)
        if self.shape.structure == "triangular":
            return np.where(diagonal, 1, kept) if self.unit else kept
        if self.shape.structure == "symmetric":
            return np.where(half, kept, kept.mT)
        return np.where(diagonal, kept.real, np.where(half, kept, kept.mT.conj()))

    def as_stored(self, matrices: np.ndarray) -> np.ndarray:
        """The reverse of `meaning`, for an output. No output is a band."""
        if self.shape.structure == "hermitian":
            matrices = np.where(np.eye(self.whole[0]), matrices.real, matrices)
        if self.shape.storage == "packed":
            rows, columns = self.places
            return matrices[:, rows, columns]
        return matrices
