"""Pictures that a lesson or a learner asks for."""

import numpy as np
from numpy.typing import ArrayLike

from course.checking.compare import cells, product
from course.checking.exercise import Expected
from course.device.arrays import unwritten
from course.errors import CourseError
from course.rendering import render


def compare(c: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
    """Show where `c` differs from the product of `a` and `b` by more than rounding explains.

    The rounding is that of the coarsest of their types, since the numbers have been through it.
    """
    c, a, b = np.asarray(c), np.asarray(a), np.asarray(b)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0] or c.shape != (len(a), b.shape[1]):
        raise CourseError(f"{a.shape} times {b.shape} does not give a matrix of shape {c.shape}.")
    if not c.size:
        raise CourseError(f"A matrix of shape {c.shape} has no elements to compare.")
    precisions = {np.finfo(each.dtype).dtype for each in (c, a, b) if each.dtype.kind in "fc"}
    if not precisions or any(each.dtype.kind not in "fciub" for each in (c, a, b)):
        raise CourseError(
            f"compare needs floating-point matrices, not {c.dtype}, {a.dtype} and {b.dtype}."
        )
    coarsest = min(precisions, key=lambda dtype: dtype.itemsize)
    exact = product(a, b, coarsest)
    # Near zero, each product is rounded to a whole number of the type's smallest steps.
    underflow = len(b) * float(
        np.finfo(c.dtype if c.dtype.kind in "fc" else coarsest).smallest_subnormal
    )
    expected = Expected(exact.value, exact.tolerance + underflow)
    found = cells(c, expected, unwritten(c.shape, c.dtype))
    judged_as = coarsest.name if len(precisions) > 1 else ""
    render.show("comparison", cells=found, wrong=np.count_nonzero(found), judged_as=judged_as)
