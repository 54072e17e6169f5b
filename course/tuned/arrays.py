"""Checks the operands, which may be NumPy's arrays or CuPy's."""

import numbers
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from course.errors import CourseError

Array: TypeAlias = Any
MAX_SIZE = 2**31 - 2**12  # the kernels count rows and columns in an int, with room for a tile


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]


def library_of(array: Array) -> Any:
    if isinstance(array, np.ndarray):
        return np
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(array, cupy.ndarray):
        return cupy
    raise CourseError(f"a, b and c must be NumPy or CuPy arrays, not a {type(array).__name__}.")


def as_real(name: str, value: Any) -> float:
    """A number, or an array with no axes, such as CuPy's sums give."""
    is_array = getattr(value, "shape", None) == () and value.dtype.kind in "biuf"
    if not (is_array or isinstance(value, numbers.Real)):
        raise CourseError(f"{name} must be a real number, not {value!r}.")
    return float(value)


def on_the_host(array: Array) -> Array:
    """NumPy's view of an array of the course's CuPy subset. Any other array is left as it is."""
    return getattr(array, "_host", array)


def address(array: Array) -> int:
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr)


def reach(array: Layout) -> tuple[int, int]:
    """From an array's address to its lowest byte, and to the one after its highest."""
    if 0 in array.shape:
        return 0, 0
    spans = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    lowest = sum(span for span in spans if span < 0)
    highest = sum(span for span in spans if span > 0)
    return lowest, highest + array.dtype.itemsize


def check(layouts: Sequence[Layout], dimensions: int, types: tuple[str, ...]) -> None:
    """Refuse layouts of a, b and perhaps c that do not fit together."""
    a, b, *result = layouts
    if a.dtype not in types or any(each.dtype != a.dtype for each in layouts):
        found = ", ".join(str(each.dtype) for each in layouts)
        raise CourseError(
            f"The arrays must all be {' or all '.join(types)}, but are {found}. "
            f"`.astype(np.{types[-1]})` converts one."
        )
    if any(stride % a.dtype.itemsize for each in layouts for stride in each.strides):
        raise CourseError("An array's strides are not whole elements. Pass a copy.")
    if len(a.shape) != dimensions or len(b.shape) != 2 or a.shape[-1] != b.shape[0]:
        wanted = "(m, k)" if dimensions == 2 else "(count, m, k)"
        problem = f"a must be {wanted} and b (k, n), but they are {a.shape} and {b.shape}."
        if len(b.shape) == 1:
            problem += " For a vector, pass b[:, None]."
        elif len(a.shape) > dimensions == 2:
            problem += " For a batch, call gemm_shared_b."
        elif len(a.shape) == len(b.shape) < dimensions:
            problem += " For one product, call gemm."
        raise CourseError(problem)
    *batch, m, _ = shape = (*a.shape[:-1], b.shape[1])
    if max(m * max(batch, default=1), *b.shape) > MAX_SIZE:
        raise CourseError(f"There may be up to {MAX_SIZE:,} rows, in all, and as many columns.")
    for c in result:
        if c.shape != shape:
            raise CourseError(f"c must have the shape {shape}, not {c.shape}.")
        axes = zip(shape, c.strides, strict=True)
        if 0 not in shape and any(size > 1 and stride == 0 for size, stride in axes):
            raise CourseError("c is a broadcast view, in which many elements are the same one.")


def overlapping_distances(operand: Layout, c: Layout) -> range:
    """The values of the operand's address minus c's at which their reaches overlap."""
    (low, high), (c_low, c_high) = reach(operand), reach(c)
    return range(c_low - high + 1, c_high - low)


def new_result(a: Array, b: Array) -> Array:
    """An empty array for the product, in the storage order of `a`."""
    batch, m, n, empty = a.shape[:-2], a.shape[-2], b.shape[1], library_of(a).empty
    if a.strides[-2] == a.itemsize and a.strides[-1] != a.itemsize:
        return empty((*batch, n, m), a.dtype).swapaxes(-1, -2)
    return empty((*batch, m, n), a.dtype)
