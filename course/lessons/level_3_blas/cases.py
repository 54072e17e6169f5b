"""The cases of the Level-3 lesson. The triangle that is not in use always holds other numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from course.authoring import (
    BLAS_LONG,
    MIDDLING,
    RESULT,
    SHORT,
    Budget,
    Case,
    Expected,
    Product,
    draw,
    drawn_shapes,
    forbid,
    matrix,
    unwritten,
)

Needed = SimpleNamespace  # the arguments that a case's cuBLAS call must have

# The side of the square matrix, and the other size.
SHAPES = [(3, 2), (1, 1), (1, 5), (9, 1), (10, 17), (19, 12)]


def shapes(rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Each case costs a process, so only the two shapes with a long side are drawn."""
    return [*SHAPES, *drawn_shapes(rng, (1, 1), BLAS_LONG)[1:]]


def scalars(rng: np.random.Generator, fixed: list[float]) -> list[float]:
    """One for each of `shapes`. A float holds eighths exactly."""
    return [*fixed, draw(rng, (9, 40)) / 8, -draw(rng, (9, 40)) / 8]


@dataclass(frozen=True)
class LowerProduct(Product):
    """A product of which only the lower triangle is stored."""

    def value(self) -> Expected:
        whole, lower = super().value(), np.tri(len(self.a), dtype=bool)
        return Expected(whole.value[lower], whole.tolerance[lower])


def lower_product(a: np.ndarray, b: np.ndarray, **scaling: Any) -> Product:
    return LowerProduct(a, b, places=np.flatnonzero(np.tri(len(a))), **scaling)


def upper_places(n: int) -> np.ndarray:
    return np.flatnonzero(np.tri(n) == 0)


def complex_matrix(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return np.asarray(matrix(rng, *shape) + 1j * matrix(rng, *shape), np.complex64)


def with_real_diagonal(rng: np.random.Generator, n: int) -> np.ndarray:
    square = complex_matrix(rng, n, n)
    np.fill_diagonal(square, square.diagonal().real)
    return square


def unit_lower(square: np.ndarray) -> np.ndarray:
    return np.asarray(np.tril(square, -1) + np.eye(len(square), dtype=square.dtype))


def blas_case(
    label: str, order: Any, arguments: dict[str, Any], expected: dict[str, Expected], **facts: Any
) -> Case:
    """Each matrix is on the device, in `order`."""
    matrices = {name: x.copy(order) for name, x in arguments.items() if np.ndim(x) == 2}
    (output,) = expected
    budgets = [
        *forbid("launches", "bytes_allocated"),
        Budget("bytes_copied", matrices[output].nbytes, required=True),
        Budget("blas_calls", 3, required=True),
    ]
    return Case(
        label, arguments | matrices, expected, on_device=[*matrices], budgets=budgets, facts=facts
    )


def triangle(stored: np.ndarray, uplo: str, diag: str) -> np.ndarray:
    kept = np.tril(stored) if uplo == "L" else np.triu(stored)
    if diag == "U":
        np.fill_diagonal(kept, 1)
    return kept


def drawn_readings(rng: np.random.Generator) -> Iterator[tuple[int, int, str, str]]:
    """Every pair of flags, in a drawn order."""
    flags = rng.permutation(["LN", "LU", "UN", "UU"]).tolist()
    for sizes, (uplo, diag) in zip([SHORT, MIDDLING, MIDDLING, BLAS_LONG], flags, strict=True):
        n = draw(rng, sizes)
        yield n, n + draw(rng, (0, 9)), uplo, diag


def reading_cases(rng: np.random.Generator) -> Iterator[Case]:
    for n, lda, uplo, diag in [
        (3, 3, "L", "N"), (3, 3, "U", "U"), (3, 4, "U", "N"), (1, 1, "L", "U"), (1, 3, "U", "N"),
        (5, 7, "L", "U"), (9, 12, "L", "N"), *drawn_readings(rng),
    ]:  # fmt: skip
        memory = (2 + rng.permutation(n * lda)).astype(np.float32)
        stored = memory.reshape(n, lda).T[:n]
        yield Case(
            f"n = {n}, lda = {lda}, uplo = {uplo}, diag = {diag}",
            {"memory": memory, "n": n, "lda": lda, "uplo": uplo, "diag": diag},
            {RESULT: Expected(triangle(stored, uplo, diag))},
            facts={"stored": stored},
        )


def side_cases(rng: np.random.Generator) -> Iterator[Case]:
    for n, m in shapes(rng):
        a, b = matrix(rng, n, n), matrix(rng, m, n)
        yield blas_case(
            f"B is {m}x{n}",
            "F",
            {"a": a, "b": b, "c": unwritten((m, n)), "m": m, "n": n},
            {"c": Product(b, unit_lower(a)).value()},
            call=Needed(side="R", uplo="L", trans="N", diag="U", m=m, n=n, lda=n, ldb=m, ldc=m),
        )


def row_major_cases(rng: np.random.Generator) -> Iterator[Case]:
    for m, n in shapes(rng):
        a, b = matrix(rng, m, m), matrix(rng, m, n)
        yield blas_case(
            f"B is {m}x{n}",
            "C",
            {"a": a, "b": b, "c": unwritten((m, n)), "m": m, "n": n},
            {"c": Product(np.tril(a), b).value()},
            call=Needed(side="R", uplo="U", trans="N", diag="N", m=n, n=m, lda=m, ldb=n, ldc=n),
        )


def solution_of(lower: np.ndarray, upper: np.ndarray, b: np.ndarray) -> Expected:
    """Each solve is exact for a triangle that is off by m roundings, which the inverses magnify."""
    lower, upper = lower.astype(float), upper.astype(float)
    x = np.linalg.solve(lower @ upper, b)
    growth = abs(np.linalg.inv(upper)) @ abs(np.linalg.inv(lower)) @ abs(lower) @ abs(upper)
    return Expected(x, 2 * (len(b) + 2) * np.finfo(b.dtype).eps * growth @ abs(x))


def solve_cases(rng: np.random.Generator) -> Iterator[Case]:
    for m, n in shapes(rng):
        lu = matrix(rng, m, m)
        if m > 3:  # a large random triangle is nearly singular unless its diagonal dominates
            lu[~np.eye(m, dtype=bool)] /= m
        lower, upper = unit_lower(lu), np.triu(lu)
        b = lower @ upper @ matrix(rng, m, n)
        yield blas_case(
            f"B is {m}x{n}",
            "F",
            {"lu": lu, "b": b, "x": unwritten((m, n)), "m": m, "n": n},
            {"x": solution_of(lower, upper, b)},
            call=Needed(side="L", trans="N", m=m, n=n, lda=m, ldb=m),
        )


def hemm_cases(rng: np.random.Generator) -> Iterator[Case]:
    for (m, n), dt in zip(shapes(rng), scalars(rng, [2, 0.5, 0.25, 3, 0.125, 1.5]), strict=True):
        a, b, c = with_real_diagonal(rng, m), complex_matrix(rng, m, n), complex_matrix(rng, m, n)
        task = Product(np.triu(a) + np.triu(a, 1).conj().T, b, -1j * dt, 1, c)
        yield blas_case(
            f"B is {m}x{n}, dt = {dt}",
            "F",
            {"a": a, "b": b, "c": c, "m": m, "n": n, "dt": dt},
            {"c": task.value()},
            product=task,
            call=Needed(side="L", uplo="U", m=m, n=n, lda=m, ldb=m, ldc=m, alpha=task.alpha),
        )


def herk_cases(rng: np.random.Generator) -> Iterator[Case]:
    for n, k in shapes(rng):
        a, c = complex_matrix(rng, k, n), unwritten((n, n), np.complex64)
        task = lower_product(a.conj().T, a, alpha=1 / k)
        yield blas_case(
            f"A is {k}x{n}",
            "F",
            {"a": a, "c": c, "n": n, "k": k},
            {"c": task.expected(c)},
            product=task,
            triangle=upper_places(n),
            call=Needed(n=n, k=k, lda=k, ldc=n),
        )


def rank_2k(a: np.ndarray, b: np.ndarray, alpha: complex, beta: float, c: np.ndarray) -> Product:
    """alpha A Bᴴ + conj(alpha) B Aᴴ is one product, of the factors placed side by side."""
    left, right = np.hstack([alpha * a, alpha.conjugate() * b]), np.hstack([b, a]).conj().T
    return lower_product(left, right, beta=beta, c=c)


def her2k_cases(rng: np.random.Generator) -> Iterator[Case]:
    for (n, k), beta in zip(shapes(rng), scalars(rng, [2, 0.5, -1, 3, 1, -0.25]), strict=True):
        a, b, c = complex_matrix(rng, n, k), complex_matrix(rng, n, k), with_real_diagonal(rng, n)
        alpha = complex_matrix(rng, 1)
        task = rank_2k(a, b, alpha.item(), beta, c)
        yield blas_case(
            f"A and B are {n}x{k}, beta = {beta}",
            "C",
            {"a": a, "b": b, "c": c, "n": n, "k": k, "alpha": alpha, "beta": beta},
            {"c": task.expected(c)},
            product=task,
            conjugated=rank_2k(a, b, alpha.item().conjugate(), beta, c),
            triangle=upper_places(n),
            call=Needed(n=n, k=k, lda=k, ldb=k, ldc=n),
        )
