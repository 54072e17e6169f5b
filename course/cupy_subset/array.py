"""The device array: a NumPy view of device memory, which NumPy itself is not allowed to see."""

import functools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.errors import lacking, noted, unsupported_type
from course.cupy_subset.memory import Memory, MemoryPointer, require_room
from course.cupy_subset.names import OFFERED, offered
from course.cupy_subset.pinned import is_pinned
from course.cupy_subset.runtime import Device

SCALARS = (bool, int, float, complex, np.number, np.bool_)
METHODS = """
all any argmax argmin argsort astype clip conj conjugate copy cumprod cumsum diagonal dot fill flatten
max mean min nonzero prod ptp ravel repeat reshape round sort squeeze std sum swapaxes take trace
transpose var view
"""


class Flags(NamedTuple):
    c_contiguous: bool
    f_contiguous: bool
    owndata: bool

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    def __getitem__(self, name: Any) -> Any:
        return getattr(self, name.lower())

    def __repr__(self) -> str:
        return "\n".join(f"  {name.upper()} : {self[name]}" for name in self._fields)


def from_the_host_view(name: str) -> Any:
    return property(lambda self: getattr(self._host, name))


@offered("cupy")
class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    __module__ = "cupy"
    _host: np.ndarray
    _memory: Memory
    base: "ndarray | None" = None
    device = Device()
    dtype, itemsize, nbytes = map(from_the_host_view, ["dtype", "itemsize", "nbytes"])
    ndim, size, strides = map(from_the_host_view, ["ndim", "size", "strides"])

    def __init__(
        self,
        shape: Any,
        dtype: Any = float,
        memptr: MemoryPointer | None = None,
        strides: Any = None,
        order: Any = "C",
    ) -> None:
        if memptr is None:
            memptr = MemoryPointer(Memory(allocated(shape, dtype, order)))
            memptr.mem.leave_unset()
            memptr.mem.is_column_major_by_choice = order == "F"
        self._host, self._memory = memptr.view(shape, dtype, strides, order), memptr.mem

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._host.shape)

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._host = self._host.reshape(shape, copy=False)

    @property
    def flags(self) -> Flags:
        flags = self._host.flags
        return Flags(flags.c_contiguous, flags.f_contiguous, self.base is None)

    @property
    def data(self) -> MemoryPointer:
        return MemoryPointer(self._memory, self._memory.offset_of(self._host) or 0)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {**self._host.__array_interface__, "data": (self.data.ptr, False), "version": 3}

    @property
    def T(self) -> "ndarray":
        return on_device(self._host.T, [self])

    @property
    def mT(self) -> "ndarray":
        return on_device(self._host.mT, [self])

    @property
    def real(self) -> "ndarray":
        return on_device(self._host.real, [self])

    @property
    def imag(self) -> "ndarray":
        is_complex = self.dtype.kind == "c"
        return on_device(self._host.imag if is_complex else np.zeros_like(self._host), [self])

    def __getattr__(self, name: str) -> Any:
        if name not in METHODS.split():
            raise lacking(f"`ndarray.{name}`")
        method = OFFERED.get(f"ndarray.{name}") or OFFERED[f"cupy.{name}"]
        return functools.update_wrapper(functools.partial(method, self), method)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *METHODS.split()]

    def __getitem__(self, key: Any) -> Any:
        return OFFERED["ndarray.__getitem__"](self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        OFFERED["ndarray.__setitem__"](self, key, value)

    def __len__(self) -> int:
        return len(self._host)

    def __iter__(self) -> Iterator["ndarray"]:
        if not self.ndim:
            raise TypeError("iteration over a 0-d array")
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. "
            "Please use `.get()` to construct a NumPy array explicitly."
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if not all(isinstance(each, (ndarray, np.ndarray, *SCALARS)) for each in inputs):
            if ufunc in (np.equal, np.not_equal) and any(each is None for each in inputs):
                return on_device(np.full(self.shape, ufunc is np.not_equal))
            return NotImplemented
        if len(options.get("out", ())) == 1:
            [options["out"]] = options["out"]
        return getattr(counterpart(ufunc), method)(*inputs, **options)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        return counterpart(function)(*arguments, **options)

    def get(
        self, stream: Any = None, order: Any = "C", out: Any = None, blocking: bool = True
    ) -> np.ndarray:
        if out is None:
            out = np.empty_like(self._host, order=order)
        elif not isinstance(out, np.ndarray):
            raise TypeError("Only numpy.ndarray can be obtained fromcupy.ndarray")
        elif out.dtype != self.dtype:
            raise TypeError(f"{out.dtype} array cannot be obtained from {self.dtype} array")
        elif out.shape != self.shape:
            raise ValueError(
                f"Shape mismatch. Expected shape: {self.shape}, actual shape: {out.shape}"
            )
        elif not out.flags.forc:
            raise RuntimeError("`out` cannot be specified when copying to non-contiguous ndarray")
        out[...] = self._host
        streams.transferred(self.nbytes, False, is_pinned(out), stream, blocking)
        return np.asarray(out)

    def set(self, arr: Any, stream: Any = None) -> None:
        if not isinstance(arr, np.ndarray):
            raise TypeError("Only numpy.ndarray can be set to cupy.ndarray")
        if arr.dtype != self.dtype:
            raise TypeError(f"{arr.dtype} array cannot be set to {self.dtype} array")
        if arr.shape != self.shape:
            raise ValueError(f"Shape mismatch. Old shape: {self.shape}, new shape: {arr.shape}")
        if not self.flags.forc:
            raise RuntimeError("Cannot set to non-contiguous array")
        self._host[...] = arr
        streams.transferred(self.nbytes, True, is_pinned(arr), stream, waits=False)

    def item(self) -> Any:
        return self.get().item()

    def tolist(self) -> Any:
        return self.get().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return self.get().tobytes(order)

    def _as_number(self) -> np.ndarray:
        if self.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self.get()

    def __bool__(self) -> bool:
        return bool(self.get())

    def __int__(self) -> int:
        return int(self._as_number())

    def __float__(self) -> float:
        return float(self._as_number())

    def __complex__(self) -> complex:
        return complex(self._as_number())

    # Printing is not counted as a copy, so that it costs a learner who is debugging nothing.
    def __repr__(self) -> str:
        return repr(self._host)

    def __str__(self) -> str:
        return str(self._host)

    def __format__(self, style: str) -> str:
        return format(self._host, style)

    def __reduce__(self) -> tuple[Any, ...]:
        return on_device, (self.get(),)

    def __copy__(self) -> Any:
        return self.copy()


def counterpart(function: Any) -> Any:
    """CuPy's function for one of NumPy's."""
    module = getattr(function, "__module__", "numpy").replace("numpy", "cupy")
    if (name := f"{module}.{function.__name__}") not in OFFERED:
        raise lacking(f"`{name}`")
    return OFFERED[name]


def supported(dtype: Any) -> np.dtype[Any]:
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.char not in "?bhilqBHILQefdFD":
        raise ValueError(f"Unsupported dtype {kind}")
    return kind.newbyteorder("=")


def allocated(shape: Any, dtype: Any, order: Any) -> np.ndarray:
    """Zeros for a new array, once it is known that they fit."""
    kind, sizes = supported(dtype), tuple(shape) if np.iterable(shape) else (shape,)
    if any(isinstance(size, int | np.integer) and size < 0 for size in sizes):
        raise ValueError("Negative dimensions are not allowed")
    require_room(math.prod(np.broadcast_shapes(sizes)) * kind.itemsize)
    return np.zeros(sizes, kind, order)


def on_device(result: Any, sources: Iterable[ndarray] = (), order: Any = "K") -> ndarray:
    """NumPy's result as a device array: a view of one of `sources`, or else one that owns its memory."""
    host, array = np.asarray(result), ndarray.__new__(ndarray)
    for source in sources:
        if host.size and (offset := source._memory.offset_of(host)) is not None:
            # Made afresh, since CuPy has no read-only views.
            array._host = MemoryPointer(source._memory, offset).view(
                host.shape, host.dtype, host.strides
            )
            array._memory, array.base = (
                source._memory,
                source if source.base is None else source.base,
            )
            return array
    is_dense = host.flags.forc and host.flags.writeable
    array._host = host.astype(supported(host.dtype), order, copy=not is_dense)
    array._memory = Memory(array._host)
    return array


def operand(value: Any) -> Any:
    """What NumPy is to work on. Only device arrays and single numbers will do."""
    if isinstance(value, ndarray):
        return value._host
    if not isinstance(value, SCALARS):
        raise unsupported_type(value)
    return value


def fill_value(value: Any, purpose: str) -> Any:
    if isinstance(value, np.ndarray | list | tuple):
        if np.size(value) != 1:
            error = ValueError(f"non-scalar numpy.ndarray cannot be used for {purpose}")
            raise noted(error, "That is on the host. Move it with cp.asarray(...).")
        return np.asarray(value).item()
    return operand(value)


def distinct_bytes(array: Any) -> int:
    """An element that a broadcast repeats is fetched once."""
    if not isinstance(array, np.ndarray):
        return 0
    sizes = [size for size, stride in zip(array.shape, array.strides, strict=True) if stride]
    return math.prod(sizes) * array.itemsize


def count_elementwise(result: np.ndarray, *inputs: Any) -> None:
    read = sum(map(distinct_bytes, {id(each): each for each in inputs}.values()))
    streams.launched("elementwise", result.size, read, result.nbytes)
