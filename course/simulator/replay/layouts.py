"""Where the numbers of a variable or an array lie among its bytes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course.cuda.debuginfo import Type

OUTSIDE = -1


@dataclass(frozen=True)
class Layout:
    """Numbers of one type. An element is known by its index in row-major order of `shape`."""

    name: str
    dtype: np.dtype[Any]
    offset: int = 0  # in bytes, as are the strides
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    is_pointer: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def view(self, data: np.ndarray) -> np.ndarray:
        return np.ndarray(self.shape, self.dtype, data, self.offset, self.strides)

    def flags(self, of_each_byte: np.ndarray) -> np.ndarray:
        """For each element, the flag of its first byte."""
        return np.ndarray(self.shape, bool, of_each_byte, self.offset, self.strides)

    def for_each_thread(self, threads: int, size: int) -> "Layout":
        """Of `threads` copies of a variable of that size, one after another."""
        return replace(self, shape=(threads, *self.shape), strides=(size, *self.strides))

    def offset_of(self, element: int) -> int:
        indices = np.unravel_index(element, self.shape)
        return self.offset + int(np.dot(indices, self.strides))

    def elements_at(self, offsets: np.ndarray) -> np.ndarray:
        """The element that each of these bytes belongs to, or OUTSIDE."""
        rest = offsets - self.offset
        elements, is_inside = np.zeros_like(rest), rest >= 0
        long_axes = [axis for axis, length in enumerate(self.shape) if length != 1]
        for axis in sorted(long_axes, key=lambda axis: -self.strides[axis]):
            index, rest = np.divmod(rest, max(self.strides[axis], 1))
            is_inside &= index < self.shape[axis]
            elements += index * math.prod(self.shape[axis + 1 :])
        return np.where(is_inside & (rest < self.dtype.itemsize), elements, OUTSIDE)


def layouts_of_type(name: str, kind: Type, outer: Layout | None = None) -> Iterator[Layout]:
    """One for a number or an array of numbers, and one for each member of a struct."""
    outer = outer or Layout(name, np.dtype("u1"))
    strides = [kind.size * math.prod(kind.shape[axis + 1 :]) for axis in range(len(kind.shape))]
    own = replace(
        outer, name=name, shape=outer.shape + kind.shape, strides=(*outer.strides, *strides)
    )
    if kind.dtype and not kind.name.endswith(
        "2"
    ):  # float2 is x and y, though NumPy has a type for it
        yield replace(own, dtype=np.dtype(kind.dtype), is_pointer=kind.target is not None)
        return
    for member in kind.members:
        inner = replace(own, offset=own.offset + member.offset)
        yield from layouts_of_type(f"{name}.{member.name}".rstrip("."), member.type, inner)


def layouts_of_array(name: str, array: np.ndarray, offset: int = 0) -> Iterator[Layout]:
    """One for a NumPy array of numbers, and one for each field of an array of records."""
    if not array.dtype.fields:
        yield Layout(name, array.dtype, offset, array.shape, array.strides)
    for field, (_, start, *_) in (array.dtype.fields or {}).items():
        yield from layouts_of_array(f"{name}.{field}", array[field], offset + start)


def layout_of_matrix(name: str, dtype: np.dtype[Any], indices: np.ndarray) -> Layout | None:
    """`indices` says where in an array each element is. None unless they rise in even steps."""
    if not indices.size:
        return None
    steps = [int(np.diff(indices, axis=axis).max(initial=1)) for axis in range(indices.ndim)]
    first = int(indices.flat[0])
    if not np.array_equal(indices, first + np.tensordot(steps, np.indices(indices.shape), 1)):
        return None
    strides = tuple(step * dtype.itemsize for step in steps)
    layout = Layout(name, dtype, first * dtype.itemsize, indices.shape, strides)
    is_one_to_one = layout.elements_at(indices.ravel() * dtype.itemsize) == np.arange(indices.size)
    return layout if is_one_to_one.all() else None
