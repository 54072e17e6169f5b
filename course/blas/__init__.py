"""cuBLAS on NumPy arrays, with cuBLAS's own arguments, less the handle:

    blas.sgemm("N", "N", m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)

An array stands for a pointer to its first element, so `a[5:]` is `a + 5`, and a list of arrays is an
array of pointers. Only the order of the elements in memory matters; shapes are ignored. Scalars are
passed as numbers, and those that cuBLAS would store are returned: `r, z, c, s = blas.drotg(a, b)`.
"""

import functools
from typing import Any

import numpy as np

from course.blas.call import Call, Operand, calls_in_groups
from course.blas.complaints import BlasError
from course.blas.description import SIZES, Function
from course.blas.routines import FUNCTIONS
from course.system.words import amount

BY_LOWER_CASE = {name.lower(): function for name, function in FUNCTIONS.items()}


def bind(function: Function, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    names = [name for name in function.parameters if not function.only_stores(name)]
    arguments = dict(zip(names, positional, strict=False)) | named
    if len(positional) + len(named) != len(names) or set(arguments) != set(names):
        raise BlasError(f"cublas{function.name} takes ({', '.join(names)}).")
    return arguments


def check(call: Call) -> None:
    for name, value in call.arguments.items():
        is_size = name in SIZES or name.startswith(("ld", "inc", "stride"))
        if is_size and not isinstance(value, int | np.integer):
            raise BlasError(f"`{name}` must be a whole number, not {value!r:.40}.")
    if illegal := call.illegal():
        raise BlasError(
            f"cublas{call.function.name}: parameter number {illegal.number} had an illegal value. "
            f"{illegal.reason}."
        )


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
            f"cublas{function.name} reaches `{name}[{reached}]`, but `{name}` has {amount(array.size, 'element')}."
        )
    return operand.view(np.asarray(array).ravel("K"))


def views_of(call: Call, operand: Operand, given: Any, first: int) -> list[np.ndarray]:
    """`first` is where the call's entries start, if it is given a list of arrays."""
    if not call.function.takes_pointers_to(operand.name):
        return [memory_of(call.function, operand, given)]
    stop = first + call.p.batchCount
    if len(given) < stop:
        raise BlasError(f"`{operand.name}` must be a list of {stop} arrays.")
    return [memory_of(call.function, operand, array) for array in given[first:stop]]


def run(function: Function, *positional: Any, **named: Any) -> Any:
    arguments = bind(function, positional, named)
    is_grouped = function.routine.batch == "groups"
    calls = calls_in_groups(function, arguments) if is_grouped else [Call(function, arguments)]
    for call in calls:
        check(call)
    first, scalars = 0, {}
    for call in calls:
        used = call.used_operands
        scalars = call.run({x.name: views_of(call, x, arguments[x.name], first) for x in used})
        first += call.arguments.get("batchCount", 0)
    results = tuple(scalars.values())
    return results if len(results) > 1 else results[0] if results else None


def __getattr__(name: str) -> Any:
    """`sgemm`, `zher2k`, `dgemm_strided_batched` and so on."""
    if (function := BY_LOWER_CASE.get(name.replace("_", "").lower())) is None:
        raise AttributeError(f"The course has no cuBLAS routine named {name}.")
    return functools.partial(run, function)
