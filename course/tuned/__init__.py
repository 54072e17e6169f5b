"""The kernels in the folders of kernels/, as functions.

Each gives `alpha * a @ b + beta * c`, in `c` if there is one. CuPy arrays are multiplied on the GPU,
on the current stream. NumPy arrays go to the simulator.
"""

import functools

from course.errors import CourseError
from course.tuned import batches, products
from course.tuned.arrays import Array
from course.tuned.calls import Job, multiply

RUNGS = {rung: Job(functools.partial(products.lower_rung, rung)) for rung in products.LOWER_RUNGS}
RUNGS[6] = Job(products.top_rung)
TENSOR = Job(products.tensor_if_it_pays)
SHARED_B = Job(batches.shared_b, dimensions=3, types=("float32", "float64"))


def gemm(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0, rung: int = 6
) -> Array:
    """The float32 product by one rung of the ladder, from 1 (naive) to 6 (the fastest)."""
    if rung not in range(1, 7):
        raise CourseError(f"rung is a number from 1 to 6, not {rung!r}.")
    return multiply(RUNGS[rung], a, b, c, alpha, beta)


def gemm_tensor(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0
) -> Array:
    """The float32 product on tensor cores, with the accuracy of float32.

    On a GPU it is `gemm` wherever that is quicker.
    """
    return multiply(TENSOR, a, b, c, alpha, beta)


def gemm_shared_b(
    a: Array, b: Array, c: Array | None = None, alpha: float = 1, beta: float = 0
) -> Array:
    """A batch of shape (count, m, k) times one matrix of shape (k, n), in float32 or float64."""
    return multiply(SHARED_B, a, b, c, alpha, beta)
