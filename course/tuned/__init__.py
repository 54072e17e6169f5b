"""The kernels of kernels/ladder, kernels/shared_b and kernels/tensor, as functions.

Each gives `alpha * a @ b + beta * c`, in `c` if there is one. CuPy arrays are multiplied on the GPU,
on the current stream. NumPy arrays go to the simulator.
"""

import warnings
from collections.abc import Callable
from typing import Any

from course.errors import CourseError, OldCardError
from course.tuned import plans
from course.tuned.arrays import Array, by_rows, is_column_major, library_of, result_for
from course.tuned.calls import Call, run


def run_row_major(
    plan: Callable[..., list[Call]], a: Array, b: Array, c: Array, *rest: Any
) -> None:
    if is_column_major(c):
        a, b, c = b.T, a.T, c.T
    result = by_rows(c)
    run(plan(by_rows(a), by_rows(b), result, *rest))
    if result is not c:
        c[...] = result


def gemm(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0, rung: int = 6
) -> Array:
    """The float32 product by one rung of the ladder, from 1 (naive) to 6 (the fastest)."""
    if rung not in range(1, 7):
        raise CourseError(f"rung is a number from 1 to 6, not {rung!r}.")
    c = result_for(a, b, c, beta, dimensions=2, types=("float32",))
    run_row_major(plans.ladder, a, b, c, alpha, beta, rung)
    return c


def gemm_tensor(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0
) -> Array:
    """The float32 product on tensor cores, with the accuracy of float32."""
    c = result_for(a, b, c, beta, dimensions=2, types=("float32",))
    try:
        run_row_major(plans.tensor, a, b, c, alpha, beta)
    except OldCardError as reason:
        warnings.warn(f"{reason} Using the simulator instead.", stacklevel=2)
        c[...] = library_of(c).asarray(gemm_tensor(a.get(), b.get(), c.get(), alpha, beta))
    return c


def gemm_shared_b(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0
) -> Array:
    """A batch of shape (count, m, k) times one matrix of shape (k, n), in float32 or float64."""
    c = result_for(a, b, c, beta, dimensions=3, types=("float32", "float64"))
    run(plans.shared_b(a, b, c, alpha, beta))
    return c
