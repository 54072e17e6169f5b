"""Pictures that a lesson or a learner asks for."""

import numpy as np

from course.checking.compare import cells, product
from course.device.arrays import unwritten
from course.errors import CourseError
from course.rendering import render


def compare(c: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """Show where `c` differs from the product of `a` and `b` by more than rounding explains."""
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0] or c.shape != (len(a), b.shape[1]):
        raise CourseError(f"{a.shape} times {b.shape} does not give a matrix of shape {c.shape}.")
    if a.dtype.kind not in "fc":
        raise CourseError(f"compare needs floating-point matrices, not {a.dtype}.")
    found = cells(np.asarray(c), product(a, b), unwritten(c.shape, c.dtype))
    render.show("comparison", cells=found, wrong=np.count_nonzero(found))
