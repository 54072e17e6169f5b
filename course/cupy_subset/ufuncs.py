"""Arithmetic element by element. A new result is row-major, whatever its operands are."""

import math
from typing import Any

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.array import count_elementwise, ndarray, on_device, operand
from course.cupy_subset.errors import lacking, noted, require_broadcast
from course.cupy_subset.indexing import numpy_key
from course.cupy_subset.memory import require_room
from course.cupy_subset.names import OFFERED, offered

NAMES = """
abs absolute add arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_not bitwise_or
bitwise_xor cbrt ceil conj conjugate copysign cos cosh deg2rad degrees divide divmod equal exp exp2 expm1
fabs floor floor_divide fmax fmin fmod frexp gcd greater greater_equal hypot invert isfinite isinf isnan
lcm ldexp left_shift less less_equal log log10 log1p log2 logaddexp logical_and logical_not logical_or
logical_xor maximum minimum mod modf multiply negative nextafter not_equal positive power rad2deg radians
reciprocal remainder right_shift rint sign signbit sin sinh sqrt square subtract tan tanh true_divide trunc
acos acosh asin asinh atan atan2 atanh float_power heaviside logaddexp2 pow
"""
REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
ON_BITS = ("conjugate", "copysign", "nextafter", "positive", "signbit")  # they do no arithmetic


def flushed(value: Any) -> Any:
    """CuPy compiles its kernels to take a float32 below the normal range as 0."""
    if getattr(value, "dtype", None) != np.float32:
        return value
    is_tiny = (abs(value) < np.finfo(np.float32).smallest_normal) & (value != 0)
    return np.where(is_tiny, value * 0, value) if is_tiny.any() else value


@offered("cupy")
class ufunc:
    def __init__(self, numpys: np.ufunc) -> None:
        self.numpys, self.nin, self.nout = numpys, numpys.nin, numpys.nout
        self.__name__, self.name = numpys.__name__, f"cupy_{numpys.__name__}"

    def __repr__(self) -> str:
        return f"<ufunc '{self.name}'>"

    def __getattr__(self, name: str) -> Any:
        raise lacking(f"`ufunc.{name}`")

    def result_types(self, inputs: list[Any], dtype: Any) -> tuple[np.dtype[Any], ...]:
        """NumPy says, from no elements at all."""
        samples = [np.empty(0, x.dtype) if isinstance(x, np.ndarray) else x for x in inputs]
        try:
            results = self.numpys(*samples, dtype=dtype)
        except TypeError:
            types = tuple(np.asarray(each).dtype for each in inputs)
            if self.numpys is np.subtract and all(each.kind == "b" for each in types):
                raise TypeError(
                    "cupy boolean subtract, the `-` operator, is deprecated, use the bitwise_xor, "
                    "the `^` operator, or the logical_xor function instead."
                ) from None
            raise TypeError(f"Wrong type ({types}) of arguments for {self.name}") from None
        return tuple(each.dtype for each in (results if self.nout > 1 else [results]))

    def __call__(
        self,
        *arguments: Any,
        out: Any = None,
        dtype: Any = None,
        casting: Any = "same_kind",
        **others: Any,
    ) -> Any:
        if others:
            raise TypeError(f"Wrong arguments {others}")
        if len(arguments) not in (self.nin, self.nin + self.nout):
            raise TypeError(
                f"Wrong number of arguments for '{self.name}'. It must be either {self.nin} or "
                f"{self.nin + self.nout} (with outputs), but given {len(arguments)}."
            )
        outs = arguments[self.nin :] or (out if isinstance(out, tuple) else (out,))
        inputs = [operand(each) for each in arguments[: self.nin]]
        targets = [operand(each) for each in outs if each is not None]
        shape = require_broadcast(*(np.shape(each) for each in (*inputs, *targets)))
        with np.errstate(all="ignore"):
            types = self.result_types(inputs, dtype)
            for kind, target in zip(types, targets, strict=False):
                require_fit(kind, shape, target, casting)
            if not targets:
                require_room(math.prod(shape) * types[0].itemsize)
                targets = [np.empty(shape, kind) for kind in types]
                outs = tuple(map(on_device, targets))
            self.compute(inputs, targets, dtype=dtype, casting=casting)
        count_elementwise(targets[0], *inputs)
        return outs if self.nout > 1 else outs[0]

    def compute(self, inputs: list[Any], targets: list[np.ndarray], **options: Any) -> None:
        if self.__name__ in ON_BITS:
            self.numpys(*inputs, out=tuple(targets), **options)
            return
        self.numpys(*map(flushed, inputs), out=tuple(targets), **options)
        for target in targets:
            target[...] = flushed(target)

    def outer(self, a: ndarray, b: ndarray, **options: Any) -> Any:
        return self(a[(..., *[None] * b.ndim)], b, **options)

    def reduce(self, a: ndarray, axis: Any = 0, **options: Any) -> Any:
        if self.__name__ not in REDUCTIONS:
            raise NotImplementedError(f"`{self.name}.reduce` is not supported yet")
        return OFFERED[f"cupy.{REDUCTIONS[self.__name__]}"](a, axis, **options)

    def at(self, a: ndarray, indices: Any, b: Any) -> None:
        self.numpys.at(operand(a), numpy_key(a, indices), operand(b))
        streams.launched_unknown(f"{self.__name__}.at")


def require_fit(kind: np.dtype[Any], shape: tuple[int, ...], out: Any, casting: Any) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError("Output arguments type must be cupy.ndarray")
    if out.shape != shape:
        error = ValueError("Out shape is mismatched")
        raise noted(error, f"The result is {shape}, and the array for it is {out.shape}.")
    if not np.can_cast(kind, out.dtype, casting):
        raise TypeError(
            f"Cannot cast output operand from {kind!r} to {out.dtype!r} according to the rule "
            f"{casting!r}"
        )


OFFERED |= {f"cupy.{name}": ufunc(getattr(np, name)) for name in NAMES.split()}
