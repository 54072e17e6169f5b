"""Checks and arranges the operands, which may be NumPy's arrays or CuPy's."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from course.errors import CourseError

Array: TypeAlias = Any
MAX_SIZE = 2**31 - 2**12  # the kernels count rows and columns in an int, with room for a tile


def library_of(array: Array) -> Any:
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(array, cupy.ndarray):
        return cupy
    if isinstance(array, np.ndarray):
        return np
    raise CourseError(f"Pass NumPy or CuPy arrays, not a {type(array).__name__}.")


def steps(array: Array) -> list[int]:
    """The strides, in elements."""
    return [stride // array.itemsize for stride in array.strides]


def extent(array: Array) -> tuple[int, int]:
    """The addresses of an array's lowest byte, and of the one after its highest."""
    low = high = array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr
    if not array.size:
        return low, high
    for size, stride in zip(array.shape, array.strides, strict=True):
        low, high = low + min(0, (size - 1) * stride), high + max(0, (size - 1) * stride)
    return low, high + array.itemsize


def overlap(x: Array, y: Array) -> bool:
    (x_low, x_high), (y_low, y_high) = extent(x), extent(y)
    # Blocks of one matrix interleave without overlapping, so ranges alone do not decide.
    return x_low < y_high and y_low < x_high and bool(library_of(x).shares_memory(x, y))


def is_column_major(array: Array) -> bool:
    return bool(array.strides[-2] == array.itemsize != array.strides[-1])


def result_for(
    a: Array, b: Array, c: Array | None, beta: float, dimensions: int, types: Sequence[str]
) -> Array:
    """`c`, or a new array in the storage order of `a`, if the operands fit together."""
    given, library = [a, b] if c is None else [a, b, c], library_of(a)
    if any(library_of(x) is not library for x in given):
        raise CourseError("The arrays must all be NumPy's or all CuPy's.")
    if a.dtype not in types or any(x.dtype != a.dtype for x in given):
        found = ", ".join(str(x.dtype) for x in given)
        raise CourseError(f"The arrays must all be {' or all '.join(types)}, but are {found}.")
    if any(stride % x.itemsize for x in given for stride in x.strides):
        raise CourseError("An array's strides are not whole elements. Pass a copy.")
    if a.ndim != dimensions or b.ndim != 2 or a.shape[-1] != len(b):
        wanted = "(m, k)" if dimensions == 2 else "(count, m, k)"
        raise CourseError(f"a must be {wanted} and b (k, n), but they are {a.shape} and {b.shape}.")
    *batch, m, n = shape = (*a.shape[:-1], b.shape[1])
    if max(m * max(batch, default=1), *b.shape) > MAX_SIZE:
        raise CourseError(f"There may be up to {MAX_SIZE:,} rows, in all, and as many columns.")
    if c is None:
        if beta:
            raise CourseError("beta scales c, so pass a c.")
        if is_column_major(a):
            return library.empty((*batch, n, m), a.dtype).swapaxes(-1, -2)
        return library.empty(shape, a.dtype)
    if c.shape != shape:
        raise CourseError(f"c must have the shape {shape}, not {c.shape}.")
    repeats = any(size > 1 and not stride for size, stride in zip(shape, c.strides, strict=True))
    if c.size and (repeats or (library is np and not c.flags.writeable)):
        raise CourseError("c is read-only, or a broadcast view.")
    if overlap(c, a) or overlap(c, b):
        raise CourseError("c overlaps a or b, which would be overwritten while still in use.")
    return c


@contextlib.contextmanager
def row_major(a: Array, b: Array, c: Array) -> Iterator[list[Array]]:
    """The same product with every row contiguous. Only what has no such view is copied."""
    matrices = [b.T, a.T, c.T] if is_column_major(c) else [a, b, c]
    usable = [x if x.strides[1] == x.itemsize else x.copy(order="C") for x in matrices]
    yield usable
    if usable[2] is not matrices[2]:
        matrices[2][...] = usable[2]
