"""Functions that are NumPy's own, given device arrays. The tables say how CuPy's differ."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.array import count_elementwise, distinct_bytes, ndarray, on_device
from course.cupy_subset.creation import asarray
from course.cupy_subset.errors import MOVE_IT, noted, unsupported_type
from course.cupy_subset.memory import require_room
from course.cupy_subset.names import OFFERED

Function = Callable[..., Any]

# By how a GPU does the work, which decides the estimate. A view takes none.
ELEMENTWISE = """
angle arange around array_split atleast_1d atleast_2d broadcast_to clip column_stack concatenate diag
diagonal diff expand_dims eye fill_diagonal flip hstack identity imag isclose kron meshgrid
moveaxis nan_to_num outer pad ravel real repeat reshape roll round split squeeze stack swapaxes take tile
transpose tri tril triu unravel_index vstack
append diag_indices dsplit dstack hsplit indices ix_ logspace take_along_axis tril_indices triu_indices
vander vsplit
"""
REDUCING = """
all allclose amax amin any argmax argmin array_equal average count_nonzero cumprod cumsum linalg.norm max
mean min nanmax nanmean nanmin nansum prod ptp std sum trace var
"""
UNMODELLED = """
argsort argwhere bincount cov flatnonzero median sort unique linalg.cond linalg.eigh
linalg.eigvalsh linalg.lstsq linalg.matrix_rank linalg.pinv linalg.qr linalg.slogdet linalg.svd
"""

# What they do with an array from the host. The others refuse it.
UPLOADING = "allclose append average diag diff isclose linalg.norm pad tril triu"
LEAVING_TO_NUMPY = """
amax amin argmax argmin argsort clip diagonal max mean min prod ptp ravel repeat reshape sort squeeze std
sum swapaxes take trace transpose var
"""
# A GPU adds in a tree, and so loses less than NumPy does down a column.
ADDING = ("sum", "mean", "nansum", "nanmean", "var", "std")
KEEPING_ORDER = ("pad", "eye", "reshape")
# The least bytes of the result, for those that can make far more than they are given
GROWING: dict[str, Function] = {
    **dict.fromkeys(["eye", "tri"], lambda N, M=None, *_, **__: N * (M or N)),
    "identity": lambda n, *_, **__: n * n,
    **dict.fromkeys(["outer", "kron"], lambda a, b, **_: np.size(a) * np.asarray(b).nbytes),
    "arange": lambda start=0, stop=0, step=1, *_, **__: abs((stop - start) / (step or 1)),
    "tile": lambda A, reps: np.asarray(A).nbytes * np.prod(reps, dtype=float),
    "repeat": lambda a, repeats, *_, **__: np.asarray(a).nbytes * np.mean(repeats),
}
NOT_IN_CUPY = ("where", "initial", "like", "device")  # keywords


def arrays_in(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, ndarray | np.ndarray):
            yield value
        elif isinstance(value, list | tuple):
            yield from arrays_in(value)


def host_view(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(host_view, value))
    return value._host if isinstance(value, ndarray) else value


def device_result(result: Any, sources: list[ndarray], order: str) -> Any:
    if isinstance(result, list | tuple):
        parts = [device_result(each, sources, order) for each in result]
        return type(result)(*parts) if hasattr(result, "_fields") else type(result)(parts)
    if result is None:
        return None
    same = [each for each in sources if each._host is result]
    return same[0] if same else on_device(result, sources, order)


def count_work(name: str, sources: list[ndarray], results: list[ndarray]) -> None:
    inputs = [each._host for each in sources]
    if name in UNMODELLED.split():
        streams.launched_unknown(name)
    elif name in REDUCING.split():
        read, written = sum(map(distinct_bytes, inputs)), sum(each.nbytes for each in results)
        streams.launched("pass", read, written)
    else:
        for result in results:
            if not any(result._memory is each._memory for each in sources):
                count_elementwise(result._host, *inputs)


def lift(name: str, numpys: Function) -> Function:
    def function(*arguments: Any, **options: Any) -> Any:
        if unknown := [keyword for keyword in NOT_IN_CUPY if keyword in options]:
            raise TypeError(f"{name}() got an unexpected keyword argument '{unknown[0]}'")
        is_from_host = bool(arguments) and isinstance(arguments[0], np.ndarray)
        if is_from_host and name in LEAVING_TO_NUMPY.split():
            return numpys(*arguments, **options)
        if arguments and isinstance(arguments[0], list) and name in LEAVING_TO_NUMPY.split():
            raise noted(AttributeError(f"'list' object has no attribute '{name}'"), MOVE_IT)
        if name in UPLOADING.split():
            count = 2 if name.endswith(("close", "append")) else 1
            arguments = (*map(asarray, arguments[:count]), *arguments[count:])
        sources = list(arrays_in([*arguments, *options.values()]))
        for each in sources:
            if not isinstance(each, ndarray):
                raise unsupported_type(each)
        views, named = host_view(arguments), {key: host_view(x) for key, x in options.items()}
        if name in GROWING:
            require_room(math.ceil(GROWING[name](*views, **named)))
        with np.errstate(all="ignore"):
            result = numpys(*views, **named)
        result = device_result(result, sources, "K" if name in KEEPING_ORDER else "C")
        count_work(name, sources, list(arrays_in([result])))
        return result

    function.__name__ = name.rpartition(".")[2]
    return function


def in_doubles(numpys: Function) -> Function:
    def function(a: Any, axis: Any = None, dtype: Any = None, *more: Any, **options: Any) -> Any:
        kind = np.asarray(a).dtype if dtype is None else np.dtype(dtype)
        if kind not in (np.float16, np.float32) or more or options.get("out") is not None:
            return numpys(a, axis, dtype, *more, **options)
        return numpys(a, axis, np.float64, **options).astype(kind)

    return function


def take(a: np.ndarray, indices: Any, axis: Any = None, out: Any = None) -> Any:
    return np.take(a, indices, axis, out, mode="wrap")


def diag(v: np.ndarray, k: int = 0) -> np.ndarray:
    return np.diag(v, k).copy()


def reshape(a: np.ndarray, shape: Any, order: Any = "C") -> np.ndarray:
    try:
        return a.reshape(shape, order=order)
    except ValueError:
        sizes = tuple(np.ravel(shape).tolist())
        if sizes.count(-1) > 1 or order not in ("C", "F", "A"):
            raise
        raise ValueError(f"cannot reshape array of size {a.size} into shape {sizes}") from None


def nonzero(a: Any) -> tuple[ndarray, ...]:
    """CuPy gives the columns of one table, so each is a strided view."""
    return tuple(OFFERED["cupy.argwhere"](a).T)


def where(condition: Any, *choices: Any) -> Any:
    return lift("where", np.where)(condition, *choices) if choices else nonzero(condition)


def linspace(*arguments: Any, **options: Any) -> Any:
    """The step that `retstep` asks for is worked out on the host, if both ends are there."""
    result = lift("linspace", np.linspace)(*arguments, **options)
    if isinstance(result, tuple) and not list(arrays_in([*arguments, *options.values()])):
        return result[0], result[1]._host.item()
    return result


def sort_in_place(a: ndarray, axis: int = -1) -> None:
    a[...] = OFFERED["cupy.sort"](a, axis)


def flatten(a: ndarray, order: Any = "C") -> Any:
    flat = a.ravel(order)
    return flat.copy() if flat._memory is a._memory else flat


def view(a: ndarray, dtype: Any = None) -> ndarray:
    return on_device(a._host.view(a.dtype if dtype is None else dtype), [a])


def as_strided(x: ndarray, shape: Any = None, strides: Any = None) -> ndarray:
    shape, strides = x.shape if shape is None else shape, x.strides if strides is None else strides
    return ndarray(shape, x.dtype, x.data, strides)


def on_descriptions(numpys: Function) -> Function:
    """For a function that uses no element, and whose result stays on the host."""
    return functools.wraps(numpys)(
        lambda *arguments, **options: numpys(*host_view(arguments), **options)
    )


def on_copies(numpys: Function) -> Function:
    def function(*arguments: Any, **options: Any) -> None:
        numpys(
            *(each.get() if isinstance(each, ndarray) else each for each in arguments), **options
        )

    return function


def numpy_function(name: str) -> Any:
    own: dict[str, Function] = {"take": take, "diag": diag, "reshape": reshape}
    function = own.get(name) or functools.reduce(getattr, name.split("."), np)
    return in_doubles(function) if name in ADDING else function  # type: ignore[arg-type]


def spread(name: str) -> Function:
    """A method takes sizes or axes one by one too, as in `a.reshape(2, 3)`."""

    def method(a: ndarray, *sizes: Any, **options: Any) -> Any:
        given = sizes[0] if len(sizes) == 1 else sizes or None
        return OFFERED[f"cupy.{name}"](a, given, **options)

    return method


for name in (ELEMENTWISE + REDUCING + UNMODELLED).split():
    OFFERED[f"cupy.{name}"] = lift(name, numpy_function(name))
for name in [
    "can_cast",
    "iscomplexobj",
    "may_share_memory",
    "ndim",
    "result_type",
    "shape",
    "shares_memory",
    "size",
]:
    OFFERED[f"cupy.{name}"] = on_descriptions(getattr(np, name))
for name in ["allclose", "array_almost_equal", "array_equal", "array_less"]:
    OFFERED[f"cupy.testing.assert_{name}"] = on_copies(getattr(np.testing, f"assert_{name}"))
OFFERED |= {f"ndarray.{name}": spread(name) for name in ("reshape", "transpose")}
OFFERED |= {"ndarray.sort": sort_in_place, "ndarray.flatten": flatten, "ndarray.view": view}
OFFERED |= {"cupy.nonzero": nonzero, "cupy.where": where, "cupy.linspace": linspace}
OFFERED["cupy.lib.stride_tricks.as_strided"] = as_strided
