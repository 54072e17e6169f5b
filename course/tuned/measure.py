"""Times our kernels and cuBLAS side by side, on the GPU."""

import functools
import itertools
import math
import statistics
from collections.abc import Sequence

import cupy
import numpy as np

from course import tuned
from course.blas.datatypes import DTYPES_BY_C_NAME
from course.errors import CourseError
from course.tuned.arrays import Array
from course.tuned.cases import BATCH_BYTES, Case, Result
from course.tuned.rivals import Work, cublas_forms

ROUNDS, ROUND_MILLISECONDS, MOST_CALLS = 7, 3, 100
CACHE_MULTIPLE, MOST_COPIES = 4, 40  # small cases take turns among 4 caches' worth of arrays
SAMPLE = 96  # errors are measured on so many rows and columns of C


def one_round(turns: Sequence[Work], calls: int) -> float:
    """Milliseconds a call, back to back. That is Python's time, where it cannot keep the GPU busy."""
    before, after = cupy.cuda.Event(), cupy.cuda.Event()
    turns[-1]()
    before.record()
    for work in itertools.islice(itertools.cycle(turns), calls):
        work()
    after.record()
    after.synchronize()
    return float(cupy.cuda.get_elapsed_time(before, after)) / calls


def race(rivals: Sequence[Sequence[Work]]) -> list[float]:
    """The median time of each. They alternate, so that all meet the same clock speeds."""
    estimates = [one_round(turns, 1) for turns in rivals]
    calls = [min(int(ROUND_MILLISECONDS / each) + 1, MOST_CALLS) for each in estimates]
    rounds = [
        [one_round(turns, count) for turns, count in zip(rivals, calls, strict=True)]
        for _ in range(ROUNDS)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


@functools.cache
def milliseconds_to_move_a_byte() -> float:
    source = cupy.random.random(BATCH_BYTES // 8, np.float32)
    target = cupy.empty_like(source)
    copy = functools.partial(target.data.copy_from_device_async, source.data, source.nbytes)
    return race([[copy]])[0] / BATCH_BYTES


def operands(case: Case) -> list[Array]:
    """Random A, B and C."""
    batch = (case.count,) if case.is_batch else ()
    shapes = [(*batch, case.m, case.k), (case.k, case.n), (*batch, case.m, case.n)]
    arrays = []
    for (*outer, rows, columns), order in zip(shapes, case.orders, strict=True):
        lines, length = (rows, columns) if order == "C" else (columns, rows)
        padded = (*outer, lines, length + case.gap)
        array = cupy.random.standard_normal(padded, DTYPES_BY_C_NAME[case.kind])[..., :length]
        arrays.append(array if order == "C" else array.swapaxes(-1, -2))
    return arrays


def contenders(case: Case, a: Array, b: Array, c: Array) -> list[Work]:
    """Ours, and then cuBLAS's forms."""
    if case.is_batch:
        ours = functools.partial(tuned.gemm_shared_b, a, b, c)
    elif case.suite.endswith("tensor"):
        ours = functools.partial(tuned.gemm_tensor, a, b, c)
    else:
        ours = functools.partial(tuned.gemm, a, b, c, 1, 0, case.rung)
    return [ours, *cublas_forms(a, b, c)]


def error(a: Array, b: Array, c: Array) -> float:
    """The norm of the error in the last corner of C, against a product of doubles."""
    exact = a[-SAMPLE:].astype(np.float64) @ b[:, -SAMPLE:].astype(np.float64)
    tiny = np.finfo(c.dtype).tiny  # so that two exact results have a ratio
    return float(cupy.linalg.norm(c[-SAMPLE:, -SAMPLE:] - exact)) + float(tiny)


def compare(case: Case, ours: Work, theirs: Work, a: Array, b: Array, c: Array) -> float | None:
    """Refuse a wrong result. For a drawn case, give our error over cuBLAS's."""
    ours()
    result = c.copy()
    theirs()
    if not abs(result - c).max() <= 4 * case.k * np.finfo(c.dtype).eps * abs(c).max():
        raise CourseError(f"{case.suite}, {case.name}: the result differs from cuBLAS's.")
    return error(a, b, result) / error(a, b, c) if case.is_drawn else None


def measure(case: Case) -> Result:
    cupy.get_default_memory_pool().free_all_blocks()
    cache = cupy.cuda.Device().attributes["L2CacheSize"]
    copies = min(math.ceil(CACHE_MULTIPLE * cache / case.bytes_moved), MOST_COPIES)
    try:
        floor_ms = case.bytes_moved * milliseconds_to_move_a_byte()
        sets = [operands(case) for _ in range(1 if case.is_drawn else copies)]
        works = [contenders(case, *arrays) for arrays in sets]
        ratio = compare(case, works[0][0], works[0][-1], *sets[0])
        # Each contender takes turns among all the sets of arrays.
        ours_ms, *others = race(list(zip(*works, strict=True)))
    except cupy.cuda.memory.OutOfMemoryError:
        raise CourseError(f"{case.suite}, {case.name} does not fit in the GPU's memory.") from None
    return Result(case, ours_ms, min(others), floor_ms, ratio)
