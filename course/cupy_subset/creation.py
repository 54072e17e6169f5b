"""Making arrays, copying them, and moving them to and from the host."""

from typing import Any

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.array import (
    allocated,
    count_elementwise,
    fill_value,
    ndarray,
    on_device,
    operand,
    supported,
)
from course.cupy_subset.errors import require_broadcast, wrong_argument
from course.cupy_subset.memory import require_room
from course.cupy_subset.names import OFFERED, offered
from course.cupy_subset.pinned import is_pinned


def order_for(host: np.ndarray, order: Any) -> Any:
    """CuPy keeps only two orders, where NumPy would keep any order of the axes."""
    order = (order or "K").upper()
    if order not in ("C", "F", "A", "K"):
        raise ValueError("order not understood")
    if order in "CF":
        return order
    return "F" if host.flags.f_contiguous and not host.flags.c_contiguous else "C"


def new_array(host: np.ndarray, order: Any) -> ndarray:
    result = on_device(host)
    result._memory.is_column_major_by_choice = order in ("F", "f")
    return result


@offered("ndarray")
def astype(a: ndarray, dtype: Any, order: Any = "K", copy: bool = True) -> ndarray:
    kind, keeps_order = supported(dtype), order in ("K", "k", None)
    order = "K" if keeps_order else order_for(a._host, order)
    if not copy and kind == a.dtype and (keeps_order or a._host.flags[order]):
        return a
    require_room(a.size * kind.itemsize)
    with np.errstate(all="ignore"):
        result = new_array(a._host.astype(kind, order), order)
    if keeps_order and a.base is None:
        result._memory.is_column_major_by_choice = a._memory.is_column_major_by_choice
    count_elementwise(result._host, a._host)
    return result


def copy_of(a: ndarray, order: Any = "C") -> ndarray:
    return astype(a, a.dtype, order)


@offered("cupy")
def copy(a: Any, order: Any = "K") -> Any:
    return a.copy(order=order)


def is_all_on_device(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return bool(values) and all(map(is_all_on_device, values))
    return isinstance(values, ndarray)


def host_views(values: Any) -> Any:
    return values._host if isinstance(values, ndarray) else [host_views(each) for each in values]


@offered("cupy")
def array(
    obj: Any,
    dtype: Any = None,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ndarray:
    if isinstance(obj, ndarray):
        result = astype(obj, obj.dtype if dtype is None else dtype, order, bool(copy))
        if copy is False and result is not obj:
            raise ValueError("Unable to avoid copy while creating an array as requested.")
    elif is_all_on_device(obj):
        result = new_array(
            np.array(host_views(obj), dtype, order="F" if order == "F" else "C"), order
        )
        count_elementwise(result._host, result._host)
    else:
        host = np.asarray(obj, dtype)
        require_room(host.size * supported(host.dtype).itemsize)
        # Unlike a transpose, which is a view, this was made column-major on purpose.
        is_chosen = host.flags.owndata and order_for(host, order) == "F"
        result = new_array(host.copy(order_for(host, order)), "F" if is_chosen else order)
        streams.transferred(host.nbytes, True, is_pinned(host), waits=blocking)
    added_axes = (None,) * (ndmin - result.ndim)
    return on_device(result._host[added_axes], [result]) if added_axes else result


@offered("cupy")
def asarray(a: Any, dtype: Any = None, order: Any = None, *, blocking: bool = False) -> ndarray:
    return array(a, dtype, None, order, blocking=blocking)


def in_order(a: Any, dtype: Any, order: str) -> ndarray:
    if not isinstance(a, ndarray):
        raise wrong_argument("a", a)
    return asarray(a, dtype, order)


@offered("cupy")
def ascontiguousarray(a: Any, dtype: Any = None) -> ndarray:
    return in_order(a, dtype, "C")


@offered("cupy")
def asfortranarray(a: Any, dtype: Any = None) -> ndarray:
    result = in_order(a, dtype, "F")
    result._memory.is_column_major_by_choice = True
    return result


@offered("cupy")
def asnumpy(
    a: Any, stream: Any = None, order: Any = "C", out: Any = None, *, blocking: bool = True
) -> np.ndarray:
    if isinstance(a, ndarray):
        return a.get(stream, order, out, blocking)
    return np.asarray(a, order=order)


@offered("cupy")
def empty(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


@offered("cupy")
def zeros(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    result = new_array(allocated(shape, dtype, order), order)
    streams.filled(result.nbytes)
    return result


@offered("ndarray")
def fill(a: ndarray, value: Any) -> None:
    copyto(a, fill_value(value, "fill") if not isinstance(value, ndarray) else value, "unsafe")


@offered("cupy")
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = None) -> None:
    if not isinstance(dst, ndarray):
        raise wrong_argument("dst", dst)
    source = fill_value(src, "copyto")
    if isinstance(src, ndarray) and not np.can_cast(src.dtype, dst.dtype, casting):
        raise TypeError(f"Cannot cast {src.dtype} to {dst.dtype} in {casting} casting mode")
    chosen = True if where is None else operand(where)
    require_broadcast(np.shape(source), dst.shape)
    with np.errstate(all="ignore"):
        np.copyto(dst._host, source, casting, chosen)
    count_elementwise(dst._host, source, chosen)


@offered("cupy")
def full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> ndarray:
    dtype = np.asarray(getattr(fill_value, "_host", fill_value)).dtype if dtype is None else dtype
    result = new_array(allocated(shape, dtype, order), order)
    fill(result, fill_value)
    return result


@offered("cupy")
def ones(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    return full(shape, 1, dtype, order)


def offer_like(make: Any, values: int = 0) -> None:
    """`values` is how many arguments it has between the shape and the type."""

    def like(a: Any, *arguments: Any, **options: Any) -> Any:
        if values and not arguments:
            arguments = (options.pop("fill_value"),)
        return imitate(a, arguments[:values], *arguments[values:], **options)

    def imitate(a: Any, values: Any, dtype: Any = None, order: Any = "K", shape: Any = None) -> Any:
        host = a._host if isinstance(a, ndarray) else a
        shape, dtype = (
            host.shape if shape is None else shape,
            host.dtype if dtype is None else dtype,
        )
        result = make(shape, *values, dtype, order_for(host, order))
        if order == "K" and isinstance(a, ndarray):
            result._memory.is_column_major_by_choice = a._memory.is_column_major_by_choice
        return result

    like.__name__ = f"{make.__name__}_like"
    offered("cupy")(like)


@offered("cupy")
def get_array_module(*arrays: Any) -> Any:
    return __import__("cupy") if any(isinstance(each, ndarray) for each in arrays) else np


for maker in (empty, zeros, ones):
    offer_like(maker)
offer_like(full, values=1)
OFFERED |= {"ndarray.copy": copy_of, "cupy.asanyarray": asarray}
