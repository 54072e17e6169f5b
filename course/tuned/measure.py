"""Times our kernels and cuBLAS side by side, on the GPU."""

import functools
import itertools
import math
import statistics
from collections.abc import Callable, Sequence

import cupy
import numpy as np
from cupy_backends.cuda.libs import cublas

from course import tuned
from course.blas.datatypes import BY_CODE, DTYPES_BY_C_NAME
from course.errors import CourseError
from course.tuned.arrays import Array
from course.tuned.cases import BATCH_BYTES, Case, Result

Work = Callable[[], object]
OP_N = 0  # CUBLAS_OP_N
ROUNDS, ROUND_MILLISECONDS, MOST_CALLS = 7, 3, 40
CACHE_MULTIPLE = 4  # small cases take turns among this many caches' worth of arrays


def copier() -> Work:
    source = cupy.random.random(BATCH_BYTES // 8, np.float32)
    target = cupy.empty_like(source)
    return lambda: target.data.copy_from_device_async(source.data, source.nbytes)


def one_round(turns: Sequence[Work], calls: int, copy: Work) -> float:
    """Milliseconds a call. The copies keep the GPU busy while Python queues the calls."""
    before, after = cupy.cuda.Event(), cupy.cuda.Event()
    for _ in range(calls // 2 + 1):
        copy()
    before.record()
    for work in itertools.islice(itertools.cycle(turns), calls):
        work()
    after.record()
    after.synchronize()
    return float(cupy.cuda.get_elapsed_time(before, after)) / calls


def race(rivals: Sequence[Sequence[Work]], copy: Work) -> list[float]:
    """The median time of each. They alternate, so that all meet the same clock speeds."""
    for turns in rivals:
        turns[0]()  # this may compile
    estimates = [one_round(turns, 1, copy) for turns in rivals]
    calls = [min(int(ROUND_MILLISECONDS / each) + 1, MOST_CALLS) for each in estimates]
    rounds = [
        [one_round(turns, count, copy) for turns, count in zip(rivals, calls, strict=True)]
        for _ in range(ROUNDS)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def as_words(arguments: Sequence[Array | int]) -> list[int]:
    """CuPy's cuBLAS functions take addresses in place of arrays."""
    return [each if isinstance(each, int) else each.data.ptr for each in arguments]


def cublas_forms(case: Case, a: Array, b: Array, c: Array) -> list[Work]:
    """Each way to ask cuBLAS for the product. The last one leaves it in `c`."""
    m, n, k, count = case.m, case.n, case.k, case.count
    scalars = np.array([1, 0], a.dtype)

    def form(name: str, sizes: Sequence[int], inputs: Sequence[Array], *output: Array) -> Work:
        letter = BY_CODE[a.dtype.str[1:]].letter.lower()
        function = getattr(cublas, letter + name)

        def call() -> None:
            before_beta, after_beta = as_words(inputs), as_words(output)
            one, zero = scalars.ctypes.data, scalars[1:].ctypes.data
            function(
                cupy.cuda.get_cublas_handle(),
                OP_N,
                OP_N,
                *sizes,
                one,
                *before_beta,
                zero,
                *after_beta,
            )

        return call

    folded = form("gemm", (n, count * m, k), (b, n, a, k), c, n)  # takes the bytes as row-major
    if not case.is_batch:
        return [folded]
    index = cupy.arange(count, dtype=np.int64) * case.itemsize
    to_a = a.data.ptr + index * (m * k)
    to_b = b.data.ptr + cupy.zeros_like(index)  # every product has the same B
    to_c = c.data.ptr + index * (m * n)
    return [
        folded,
        form("gemmBatched", (m, n, k), (to_a, m, to_b, k), to_c, m, count),
        form("gemmStridedBatched", (m, n, k), (a, m, m * k, b, k, 0), c, m, m * n, count),
    ]


def contenders(case: Case) -> tuple[list[Work], Array]:
    """Ours and then cuBLAS's forms, on one set of random arrays; and the array that they write."""
    dtype = DTYPES_BY_C_NAME[case.kind]

    def random(*shape: int) -> Array:
        if not case.is_batch:
            return cupy.random.standard_normal(shape[-2:], dtype)
        *batch, rows, columns = shape  # each matrix of a batch is column-major
        return cupy.random.standard_normal((*batch, columns, rows), dtype).swapaxes(-1, -2)

    a, c = random(case.count, case.m, case.k), random(case.count, case.m, case.n)
    b = random(case.k, case.n)
    ours: Callable[..., Array] = functools.partial(tuned.gemm, rung=case.rung)
    if not case.suite.startswith("ladder"):
        ours = tuned.gemm_shared_b if case.is_batch else tuned.gemm_tensor
    return [lambda: ours(a, b, c), *cublas_forms(case, a, b, c)], c


def measure(case: Case) -> Result:
    cupy.get_default_memory_pool().free_all_blocks()
    cache = cupy.cuda.Device().attributes["L2CacheSize"]
    copies = min(math.ceil(CACHE_MULTIPLE * cache / case.bytes_moved), MOST_CALLS)
    try:
        sets, copy = [contenders(case) for _ in range(copies)], copier()
        (ours, *_, theirs), c = sets[0]
        ours()
        result = c.copy()
        theirs()
        if not abs(result - c).max() <= 4 * case.k * np.finfo(c.dtype).eps * abs(c).max():
            raise CourseError(f"{case.suite}, {case.name}: the result differs from cuBLAS's.")
        # Each contender takes turns among all the sets of arrays.
        rivals = zip(*(works for works, _ in sets), strict=True)
        copy_ms, ours_ms, *others = race([[copy], *rivals], copy)
    except cupy.cuda.memory.OutOfMemoryError:
        raise CourseError(f"{case.suite}, {case.name} does not fit in the GPU's memory.") from None
    return Result(case, ours_ms, min(others), copy_ms * case.bytes_moved / BATCH_BYTES)
