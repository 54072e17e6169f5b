"""`cupy.cublas`, which takes arrays, and cuBLAS's own routines, which take addresses."""

import ctypes
import operator
from typing import Any

import numpy as np

from course import blas
from course.blas.call import Call
from course.blas.description import CHOICES, OPERANDS, SCALARS, Function, op
from course.blas.routines import FUNCTIONS
from course.cupy_subset import streams
from course.cupy_subset.array import ndarray, on_device, operand
from course.cupy_subset.creation import asfortranarray
from course.cupy_subset.errors import CUBLASError, noted, wrong_argument
from course.cupy_subset.memory import elements_from, pointer_at
from course.cupy_subset.names import OFFERED, offer_all, offered
from course.cupy_subset.products import count_call, count_product, multiplied
from course.errors import CourseError

BY_ADDRESS = ("cupy_backends.cuda.libs.cublas", "cupy.cuda.cublas")
ROUTINES = ("gemm", "gemmBatched", "gemmStridedBatched", "gemv", "geam", "syrk", "trsm")
CONSTANTS = {
    "OP": ["N", "T", "C"],
    "FILL_MODE": ["LOWER", "UPPER"],
    "SIDE": ["LEFT", "RIGHT"],
    "DIAG": ["NON_UNIT", "UNIT"],
}


def require(condition: bool, note: str) -> None:
    """CuPy has a bare assert."""
    if not condition:
        raise noted(AssertionError(), note)


def require_alike(dimensions: int, **arrays: Any) -> None:
    for name, each in arrays.items():
        if not isinstance(each, ndarray):
            raise wrong_argument(name, each)
        require(each.ndim == dimensions, f"`{name}` needs {dimensions} axes, and is {each.shape}.")
    types = ", ".join(f"`{name}` is {each.dtype}" for name, each in arrays.items())
    require(len({each.dtype for each in arrays.values()}) == 1, f"The types must agree: {types}.")
    if next(iter(arrays.values())).dtype.char not in "fdFD":
        raise noted(TypeError("invalid dtype"), f"It takes floats, doubles and complex: {types}.")


def applied(trans: Any, a: ndarray) -> np.ndarray:
    letters = {"N": "N", "T": "T", "H": "C", 0: "N", 1: "T", 2: "C"}
    if trans not in letters:
        raise noted(TypeError(f"invalid trans (actual: {trans})"), 'It is "N", "T" or "H".')
    return op((a if a.flags.forc else asfortranarray(a))._host, letters[trans])


def scalar(value: Any, like: ndarray) -> Any:
    return like.dtype.type(operand(value))


def into(out: Any, result: np.ndarray, like: ndarray, beta: Any = 0) -> ndarray:
    """A new result is column-major. With a beta of 0, the old values are not read."""
    if out is None:
        return on_device(result, order="F")
    require(out.shape == result.shape, f"The result is {result.shape}, and its array {out.shape}.")
    require(out.dtype == like.dtype, f"The result is {like.dtype}, and its array {out.dtype}.")
    operand(out)[...] = result + scalar(beta, like) * out._host if scalar(beta, like) else result
    return out  # type: ignore[no-any-return]


@offered("cupy.cublas")
@np.errstate(all="ignore")
def gemm(
    transa: Any, transb: Any, a: Any, b: Any, out: Any = None, alpha: Any = 1.0, beta: Any = 0.0
) -> ndarray:
    require_alike(2, a=a, b=b)
    left, right = applied(transa, a), applied(transb, b)
    (m, k), (rows, n) = left.shape, right.shape
    require(k == rows, f"op(a) is {left.shape} and op(b) is {right.shape}.")
    count_product(a.dtype, m, n, k)
    return into(out, scalar(alpha, a) * multiplied(left, right), a, beta)


@offered("cupy.cublas")
@np.errstate(all="ignore")
def gemv(transa: Any, alpha: Any, a: Any, x: Any, beta: Any, y: Any) -> None:
    require_alike(2, a=a)
    require_alike(1, x=x, y=y)
    matrix = applied(transa, a)
    require(matrix.shape[1:] == x.shape, f"op(a) is {matrix.shape} and x is {x.shape}.")
    count_product(a.dtype, len(matrix), 1, len(x))
    into(y, scalar(alpha, a) * multiplied(matrix, x._host), a, beta)


@offered("cupy.cublas")
@np.errstate(all="ignore")
def geam(
    transa: Any, transb: Any, alpha: Any, a: Any, beta: Any, b: Any, out: Any = None
) -> ndarray:
    require_alike(2, a=a, b=b)
    left, right = applied(transa, a), applied(transb, b)
    require(left.shape == right.shape, f"op(a) is {left.shape} and op(b) is {right.shape}.")
    m, n = left.shape
    count_call("geam", a.dtype, m=m, n=n, lda=m, ldb=m, ldc=m, beta=1)
    return into(out, scalar(alpha, a) * left + scalar(beta, a) * right, a)


def require_vectors(**vectors: Any) -> None:
    for name, each in vectors.items():
        if each.ndim != 1:
            raise ValueError(f"{name} must be a 1D array (actual: {each.ndim})")
    require_alike(1, **vectors)


@offered("cupy.cublas")
def axpy(a: Any, x: Any, y: Any) -> None:
    require_vectors(x=x, y=y)
    count_call("axpy", x.dtype, n=len(x))
    into(y, scalar(a, x) * x._host, x, beta=1)


@offered("cupy.cublas")
def scal(a: Any, x: Any) -> None:
    require_vectors(x=x)
    count_call("scal", x.dtype, n=len(x))
    into(x, scalar(a, x) * x._host, x)


@offered("cupy.cublas")
def dot(x: Any, y: Any) -> Any:
    require_vectors(x=x, y=y)
    return x @ y


@offered("cupy.cublas")
def nrm2(x: Any) -> Any:
    require_vectors(x=x)
    return np.linalg.norm(x)


@offered("cupy.cublas")
def asum(x: Any) -> Any:
    require_vectors(x=x)
    return (abs(x.real) + abs(x.imag)).sum()


def by_address(function: Function) -> Any:
    def value_of(name: str, given: Any, count: int) -> Any:
        number = operator.index(given)
        if name in CHOICES:
            return dict(enumerate(CHOICES[name])).get(number, number)
        if name in SCALARS:
            if number < 2**16 or pointer_at(number):
                raise CourseError(f"`{name}` must be a host address, as from `array.ctypes.data`.")
            kind = np.dtype(function.dtypes[name])
            return np.frombuffer(ctypes.string_at(number, kind.itemsize), kind)[0]
        if function.takes_pointers_to(name):
            addresses = elements_from(number, name).view(np.uint64)[:count].tolist()
            return [elements_from(each, f"{name}[{i}]") for i, each in enumerate(addresses)]
        return elements_from(number, name) if name in OPERANDS else number

    def routine(handle: int, *given: Any) -> None:
        if len(given) != len(function.parameters):
            raise TypeError(f"It takes (handle, {', '.join(function.parameters)}).")
        pairs = zip(function.parameters, given, strict=True)
        arguments = {name: value_of(name, each, given[-1]) for name, each in pairs}
        if illegal := Call(function, arguments).illegal():
            raise noted(CUBLASError("CUBLAS_STATUS_INVALID_VALUE"), f"{illegal.reason}.")
        blas.run(function, **arguments)
        sizes = {name: each for name, each in arguments.items() if isinstance(each, int | str)}
        streams.launched("blas", function.name, sizes)

    return routine


for module in BY_ADDRESS:
    for name in (letter + routine for letter in "SDCZ" for routine in ROUTINES):
        OFFERED[f"{module}.{name[0].lower()}{name[1:]}"] = by_address(FUNCTIONS[name])
    for kind, names in CONSTANTS.items():
        offer_all(module, **{f"CUBLAS_{kind}_{name}": number for number, name in enumerate(names)})
    offer_all(module, CUBLASError=CUBLASError)
