"""Triangular systems, and the LU and QR factorisations, for a stack of matrices at once."""

from typing import Any

import numpy as np

from course.blas.description import Arguments, op
from course.system.waiting import uninterrupted


def solve(
    A: np.ndarray, B: np.ndarray, uplo: str, trans: str = "N", side: str = "L", alpha: Any = 1
) -> Any:
    """X in op(A) X = alpha B, or with op(A) on the right. Only one triangle of A counts."""
    with uninterrupted():
        from scipy.linalg.blas import get_blas_funcs

    trsm = get_blas_funcs("trsm", [B])
    how = {"side": side == "R", "lower": uplo == "L", "trans_a": "NTC".index(trans)}
    return np.stack([trsm(alpha, a, b, **how) for a, b in zip(A, B, strict=True)])


def exchange_rows(stack: np.ndarray, row: int, others: np.ndarray) -> None:
    """Each matrix has an other row of its own."""
    each = np.arange(len(stack))
    stack[each, row], stack[each, others] = stack[each, others], stack[each, row]


def first_zero_pivot(U: np.ndarray) -> Any:
    """For each matrix, where its diagonal first has a 0, counted from 1; or 0 if nowhere."""
    is_zero = np.diagonal(U, axis1=1, axis2=2) == 0
    return np.where(is_zero.any(axis=1), is_zero.argmax(axis=1) + 1, 0).reshape(-1, 1, 1)


def factorise(A: np.ndarray, pivoting: bool) -> tuple[Any, Any, Any]:
    """P A = L U. Returns L and U in one matrix, the row that each was exchanged with, and `info`."""
    LU, pivots = A.copy(), np.zeros((*A.shape[:2], 1), int)
    for j in range(A.shape[1]):
        if pivoting:
            largest = j + abs(LU[:, j:, j]).argmax(axis=1)
            exchange_rows(LU, j, largest)
            pivots[:, j, 0] = largest + 1
        pivot, rest = LU[:, j, j, None], slice(j + 1, None)
        LU[:, rest, j] /= np.where(pivot == 0, 1, pivot)
        LU[:, rest, rest] -= LU[:, rest, j, None] * LU[:, None, j, rest]
    return LU, pivots, first_zero_pivot(LU)


def solve_factorised(LU: np.ndarray, pivots: Any, B: np.ndarray, trans: str = "N") -> Any:
    """X in op(A) X = B, from what `factorise` made of A."""
    n = LU.shape[1]
    L = np.where(np.eye(n, dtype=bool), 1, LU)
    exchanges = [] if pivots is None else [(row, pivots[:, row, 0] - 1) for row in range(n)]
    if trans == "N":
        X = B.copy()
        for row, others in exchanges:
            exchange_rows(X, row, others)
        return solve(LU, solve(L, X, "L"), "U")
    X = solve(L, solve(LU, B, "U", trans), "L", trans)
    for row, others in reversed(exchanges):
        exchange_rows(X, row, others)
    return X


def invert_factorised(LU: np.ndarray, pivots: Any) -> tuple[Any, Any]:
    identity = np.broadcast_to(np.eye(LU.shape[1], dtype=LU.dtype), LU.shape)
    return solve_factorised(LU, pivots, identity), first_zero_pivot(LU)


def invert(A: np.ndarray) -> tuple[Any, Any]:
    LU, pivots, _ = factorise(A, pivoting=True)
    return invert_factorised(LU, pivots)


def reflect(A: np.ndarray) -> tuple[Any, Any]:
    """A = Q R. Returns R with Q's reflections below it, and the factor of each reflection."""
    transposed, tau = np.linalg.qr(A, mode="raw")
    return transposed.mT, tau[..., None]


def least_squares(p: Arguments, A: np.ndarray, C: np.ndarray, _: Any) -> tuple[Any, ...]:
    """The X that brings A X nearest to C takes the first n rows of C."""
    Q, R = np.linalg.qr(A, mode="complete")
    turned, R = op(Q, "C") @ C, R[:, : p.n]
    turned[:, : p.n] = solve(R, turned[:, : p.n], "U")
    return reflect(A)[0], turned, first_zero_pivot(R), 0
