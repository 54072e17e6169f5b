"""Solving and factorising. As on a GPU, a singular matrix gives NaN and no error."""

from typing import Any

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.array import ndarray, on_device, operand
from course.cupy_subset.names import OFFERED, offered
from course.cupy_subset.products import count_call, matmul


def square(a: Any) -> np.ndarray:
    if not isinstance(a, ndarray):
        raise np.linalg.LinAlgError("cupy.linalg only supports cupy.ndarray")
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    return a._host


def or_nan(numpys: Any, *arrays: np.ndarray) -> np.ndarray:
    try:
        return np.asarray(numpys(*arrays))
    except np.linalg.LinAlgError:
        if arrays[0].ndim > 2:  # only its singular matrices
            matrices = np.broadcast_to(arrays[-1], (len(arrays[0]), *arrays[-1].shape[-2:]))
            parts = zip(arrays[0], matrices, strict=True)
            return np.stack([or_nan(numpys, *pair[: len(arrays)]) for pair in parts])
        return np.full(arrays[-1].shape, np.nan, np.result_type(*arrays, np.float32))


def count_solution(matrix: np.ndarray, result: np.ndarray, name: str) -> None:
    if matrix.ndim > 2 or not matrix.size:
        streams.launched_unknown(f"{name} on a batch", "blas_calls")
        return
    streams.launched("factorising", len(matrix), calling=streams.LIBRARY_CALL)
    for _ in "LU":
        count_triangle(result)


def count_triangle(result: np.ndarray) -> None:
    m = len(result)
    count_call("trsm", result.dtype, m=m, n=result.size // max(m, 1), lda=m, ldb=m)


@offered("cupy.linalg")
def solve(a: Any, b: Any) -> ndarray:
    matrix, sides = square(a), operand(b)
    if sides.ndim == 1 and len(sides) != matrix.shape[-1]:
        raise ValueError("a must have (..., M, M) shape and b must have (M,) for one-dimensional b")
    count_solution(matrix, result := or_nan(np.linalg.solve, matrix, sides), "solve")
    return on_device(result, order="F" if matrix.ndim == 2 else "C")


@offered("cupy.linalg")
def inv(a: Any) -> ndarray:
    count_solution(square(a), result := or_nan(np.linalg.inv, square(a)), "inv")
    return on_device(result, order="C")


@offered("cupy.linalg")
def cholesky(a: Any) -> ndarray:
    streams.launched_unknown("cholesky", "blas_calls")
    return on_device(or_nan(np.linalg.cholesky, square(a)), order="C")


@offered("cupy.linalg")
def det(a: Any) -> ndarray:
    streams.launched_unknown("det", "blas_calls")
    return on_device(np.linalg.det(square(a)))


@offered("cupy.linalg")
def matrix_power(a: Any, n: int) -> ndarray:
    if n < 0:
        return matrix_power(inv(a), -n)
    if n < 2:
        return on_device(np.linalg.matrix_power(square(a), n).copy())
    half = matrix_power(a, n // 2)
    return matmul(matmul(half, half), a) if n % 2 else matmul(half, half)


@offered("cupyx.scipy.linalg")
def solve_triangular(
    a: Any,
    b: Any,
    trans: Any = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = False,
) -> ndarray:
    import scipy.linalg

    matrix, sides = operand(a), operand(b)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError("expected square matrix")
    if len(matrix) != len(sides):
        raise ValueError("incompatible dimensions")
    kind = np.promote_types(matrix.dtype, np.float32)

    def solved(matrix: np.ndarray, sides: np.ndarray) -> Any:
        return scipy.linalg.solve_triangular(
            matrix, sides, trans, lower, unit_diagonal, check_finite=check_finite
        )

    count_triangle(result := or_nan(solved, matrix.astype(kind, copy=False), sides.astype(kind)))
    return on_device(result, order="F")


OFFERED["cupy.linalg.LinAlgError"] = np.linalg.LinAlgError
