"""Takes a product from its arrays to its launches, on whichever device holds the arrays.

A small product takes a GPU about 2 µs, so all that depends only on the layouts is done once.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from course.errors import CourseError
from course.tuned import arrays
from course.tuned.arrays import Array, Layout, library_of
from course.tuned.launches import Card, Given, NeedsCopyError, Operand, Plan

PLAIN_NUMBERS = {int, float}
Planner = Callable[[Operand, Operand, Operand, Card], Plan]


@dataclass(eq=False)
class Job:
    planner: Planner
    dimensions: int = 2
    types: tuple[str, ...] = ("float32",)


class Prepared(NamedTuple):
    start: Callable[[Array, Array, Array, float, float], object]
    a_overlaps: range
    b_overlaps: range


def operands_of(layouts: list[Layout]) -> list[Operand]:
    size = layouts[0].dtype.itemsize
    return [
        Operand(name, each.shape, tuple(stride // size for stride in each.strides), size)
        for name, each in zip((Given.A, Given.B, Given.C), layouts, strict=True)
    ]


def plan_for(job: Job, layouts: list[Layout], card: Card, reads_inputs: bool = True) -> Plan:
    arrays.check(layouts, job.dimensions, job.types)
    a, b, c = operands_of(layouts)
    if 0 in c.shape:
        return Plan()
    if not reads_inputs:  # as in BLAS, where alpha is 0
        a, b = a._replace(shape=(*a.shape[:-1], 0)), b._replace(shape=(0, b.shape[1]))
    return job.planner(a, b, c, card)


@functools.lru_cache(maxsize=4096)
def prepare(job: Job, gpu: int | None, reads_inputs: bool, *described: Any) -> Prepared:
    """`described` has the fields of three layouts in a row, which is quickest to look up."""
    a, b, c = layouts = [Layout(*described[start : start + 3]) for start in (0, 3, 6)]
    if gpu is None:
        from course.tuned import simulated

        plan = plan_for(job, layouts, simulated.CARD, reads_inputs)
        start: Callable[..., object] = functools.partial(simulated.run, plan)
    else:
        from course.tuned import on_gpu

        start = on_gpu.starter(plan_for(job, layouts, on_gpu.card(gpu), reads_inputs), gpu)
    return Prepared(start, arrays.overlapping_distances(a, c), arrays.overlapping_distances(b, c))


@functools.lru_cache(maxsize=4096)
def check_inputs(job: Job, *described: Any) -> None:
    arrays.check([Layout(*described[:3]), Layout(*described[3:])], job.dimensions, job.types)


def multiply(job: Job, a: Array, b: Array, c: Array | None, alpha: float, beta: float) -> Array:
    if type(alpha) not in PLAIN_NUMBERS or type(beta) not in PLAIN_NUMBERS:
        alpha, beta = arrays.as_real("alpha", alpha), arrays.as_real("beta", beta)
    library = library_of(a)
    for other in (b, a if c is None else c):
        if type(other) is not type(a) and library_of(other) is not library:
            raise CourseError("The arrays must all be NumPy's or all CuPy's.")
    if c is None:
        check_inputs(job, a.shape, a.strides, a.dtype, b.shape, b.strides, b.dtype)
        if beta:
            raise CourseError("beta scales c, so pass a c.")
        c = arrays.new_result(a, b)

    if isinstance(arrays.on_the_host(a), np.ndarray):
        gpu, at_a, at_b, at_c = None, arrays.address(a), arrays.address(b), arrays.address(c)
    else:
        gpu, at_a, at_b, at_c = c.data.device_id, a.data.ptr, b.data.ptr, c.data.ptr
    try:
        start, a_overlaps, b_overlaps = prepare(
            job, gpu, alpha != 0,
            a.shape, a.strides, a.dtype, b.shape, b.strides, b.dtype, c.shape, c.strides, c.dtype,
        )  # fmt: skip
    except NeedsCopyError as need:
        return multiply_a_copy(job, [a, b, c], need, alpha, beta)

    if library is np and not c.flags.writeable:
        raise CourseError("c is read-only.")
    # Blocks of one matrix interleave without overlapping, so their reaches alone do not decide.
    if (at_a - at_c in a_overlaps and library.shares_memory(a, c)) or (
        at_b - at_c in b_overlaps and library.shares_memory(b, c)
    ):
        raise CourseError("c overlaps a or b, which would be overwritten while still in use.")
    start(a, b, c, alpha, beta)
    return c


def multiply_a_copy(
    job: Job, given: list[Array], need: NeedsCopyError, alpha: float, beta: float
) -> Array:
    c = given[2]
    given[need.which.value] = given[need.which.value].copy(order=need.order)
    result = multiply(job, given[0], given[1], given[2], alpha, beta)
    if result is not c:
        if isinstance(c, np.ndarray) and not c.flags.writeable:
            raise CourseError("c is read-only.")
        c[...] = result
    return c
