"""cuBLAS on NumPy arrays, with cuBLAS's own arguments, less the handle:

    blas.sgemm("N", "N", m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)

An array stands for a pointer to its first element, so `a[5:]` is `a + 5`, and a list of arrays is an
array of pointers. Only the order of the elements in memory matters; shapes are ignored.
"""

import functools
from typing import Any

import numpy as np

from course.blas.call import Call, Operand
from course.blas.routines import FUNCTIONS, Function
from course.errors import CourseError

BY_LOWER_CASE = {name.lower(): function for name, function in FUNCTIONS.items()}


class BlasError(CourseError):
    """cuBLAS would refuse this call, or go outside an array."""


def bind(function: Function, positional: tuple[Any, ...], named: dict[str, Any]) -> Call:
    names = [name for name in function.parameters if name != "result"]
    arguments = dict(zip(names, positional, strict=False)) | named
    if len(positional) + len(named) != len(names) or set(arguments) != set(names):
        raise BlasError(f"cublas{function.name} takes ({', '.join(names)}).")
    for name, value in arguments.items():
        is_size = name in ("m", "n", "k", "batchCount") or name.startswith(("ld", "inc", "stride"))
        if is_size and not isinstance(value, int | np.integer):
            raise BlasError(f"`{name}` must be a whole number, not {value!r:.40}.")
    return Call(function, arguments)


def memory_of(function: Function, operand: Operand, array: Any) -> np.ndarray:
    name, dtype, span = operand.name, np.dtype(function.dtypes[operand.name]), operand.span
    if not isinstance(array, np.ndarray) or not array.flags.forc:
        raise BlasError(
            f"`{name}` must be a NumPy array with no gaps. To point into one, slice its memory."
        )
    if array.dtype != dtype:
        raise BlasError(f"cublas{function.name} reads {dtype}, and `{name}` holds {array.dtype}.")
    if span.start < 0 or span.stop > array.size:
        reached = span.start if span.start < 0 else span.stop - 1
        raise BlasError(
            f"cublas{function.name} reaches `{name}[{reached}]`, but `{name}` has {array.size} elements."
        )
    return operand.view(np.asarray(array).ravel("K"))


def run(function: Function, *positional: Any, **named: Any) -> Any:
    call = bind(function, positional, named)
    if illegal := call.illegal():
        raise BlasError(
            f"cublas{function.name}: parameter number {illegal.number} had an illegal value. {illegal.reason}."
        )
    used = [operand for operand in call.operands.values() if operand.read or operand.written]

    def run_on(arrays: dict[str, Any]) -> Any:
        return call.run({each.name: memory_of(function, each, arrays[each.name]) for each in used})

    if function.routine.batch != "pointers":
        return run_on(call.arguments)
    for operand in used:
        if len(call.arguments[operand.name]) < call.p.batchCount:
            raise BlasError(f"`{operand.name}` must be a list of {call.p.batchCount} arrays.")
    for index in range(call.p.batchCount):
        run_on({operand.name: call.arguments[operand.name][index] for operand in used})
    return None


def __getattr__(name: str) -> Any:
    """`sgemm`, `zher2k`, `dgemm_strided_batched` and so on."""
    if (function := BY_LOWER_CASE.get(name.replace("_", "").lower())) is None:
        raise AttributeError(f"The course has no cuBLAS routine named {name}.")
    return functools.partial(run, function)
