"""Indexing. Unlike NumPy, CuPy gives a view of a single element, and wraps an array of indices around."""

from typing import Any

import numpy as np

from course.cupy_subset.array import count_elementwise, fill_value, ndarray, on_device
from course.cupy_subset.errors import require_broadcast
from course.cupy_subset.names import offered


def as_index(part: Any) -> Any:
    if isinstance(part, slice):
        return slice(
            *(end if end is None else int(end) for end in (part.start, part.stop, part.step))
        )
    if part is None or part is Ellipsis:
        return part
    if not isinstance(part, ndarray | np.ndarray | list | tuple | bool | np.bool_):
        return int(part)
    indices = part._host if isinstance(part, ndarray) else np.asarray(part)
    if indices.size and indices.dtype.kind not in "biu":
        raise IndexError(
            "arrays used as indices must be of integer or boolean type. "
            f"(actual: {indices.dtype.type})"
        )
    return indices if indices.dtype == bool else indices.astype(np.intp)


def is_mask(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.dtype == bool


def axes_used_by(part: Any) -> int:
    return part.ndim if is_mask(part) else 0 if part is None or part is Ellipsis else 1


def within(part: Any, axis: int, sizes: tuple[int, ...]) -> Any:
    """`sizes` are those of the axes that the part is for."""
    if isinstance(part, int) and not -sizes[0] <= part < sizes[0]:
        raise IndexError(f"Index {part} is out of bounds for axis {axis} with size {sizes[0]}")
    if is_mask(part):
        for step, (size, given) in enumerate(zip(sizes, part.shape, strict=True)):
            if size != given:
                raise IndexError(
                    f"boolean index did not match indexed array along dimension {axis + step}; "
                    f"dimension is {size} but corresponding boolean dimension is {given}"
                )
    elif isinstance(part, np.ndarray) and sizes[0]:
        return np.asarray(part % sizes[0])
    return part


def numpy_key(a: ndarray, key: Any) -> tuple[Any, ...]:
    parts = [as_index(each) for each in (key if isinstance(key, tuple) else [key])]
    spare, axis = a.ndim - sum(map(axes_used_by, parts)), 0
    if spare < 0:
        return tuple(parts)  # for NumPy to refuse
    if not any(part is Ellipsis for part in parts):
        parts.append(...)  # which makes even one element a view
    for place, part in enumerate(parts):
        used = spare if part is Ellipsis else axes_used_by(part)
        parts[place] = within(part, axis, a.shape[axis : axis + used])
        axis += used
    return tuple(parts)


@offered("ndarray")
def __getitem__(a: ndarray, key: Any) -> ndarray:
    key = numpy_key(a, key)
    if not any(isinstance(part, np.ndarray) for part in key):
        return on_device(a._host[key], [a])
    chosen = np.array(a._host[key], order="C")
    count_elementwise(chosen, chosen)
    return on_device(chosen)


@offered("ndarray")
def __setitem__(a: ndarray, key: Any, value: Any) -> None:
    key = numpy_key(a, key)
    is_scatter = any(isinstance(part, np.ndarray) for part in key)
    is_host_data = isinstance(value, np.ndarray | list | tuple)
    source = value if is_scatter and is_host_data else fill_value(value, "fill")
    target = a._host[key]
    if not is_scatter and isinstance(source, np.ndarray):
        if source.__array_interface__ == target.__array_interface__:
            return  # the last step of `a[key] += 1`
        require_broadcast(source.shape, target.shape)
    with np.errstate(all="ignore"):
        a._host[key] = source
    count_elementwise(target, source)
