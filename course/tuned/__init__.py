"""The kernels of kernels/ladder, kernels/shared_b and kernels/tensor, as functions.

Each gives `alpha * a @ b + beta * c`, in `c` if there is one. CuPy arrays are multiplied on the GPU,
on the current stream. NumPy arrays go to the simulator.
"""

import warnings

from course.errors import CourseError, OldCardError
from course.tuned import plans
from course.tuned.arrays import Array, library_of, result_for, row_major
from course.tuned.calls import run


def gemm(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0, rung: int = 6
) -> Array:
    """The float32 product by one rung of the ladder, from 1 (naive) to 6 (the fastest)."""
    if rung not in range(1, 7):
        raise CourseError(f"rung is a number from 1 to 6, not {rung!r}.")
    c = result_for(a, b, c, beta, dimensions=2, types=("float32",))
    with row_major(a, b, c) as (x, y, z):
        run(plans.ladder(x, y, z, alpha, beta, rung))
    return c


def gemm_tensor(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0
) -> Array:
    """The float32 product on tensor cores, with the accuracy of float32."""
    c = result_for(a, b, c, beta, dimensions=2, types=("float32",))
    try:
        with row_major(a, b, c) as (x, y, z):
            run(plans.tensor(x, y, z, alpha, beta))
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
