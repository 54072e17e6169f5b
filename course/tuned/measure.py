"""Times our kernels and cuBLAS side by side, on the GPU."""

import functools
import itertools
import statistics
from collections.abc import Callable, Sequence

import cupy
import numpy as np
from cupy_backends.cuda.libs import cublas

from course import tuned
from course.errors import CourseError
from course.tuned.arrays import Array
from course.tuned.cases import BATCH_BYTES, Case, Result

Work = Callable[[], object]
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
    calls = [min(int(ROUND_MILLISECONDS / one_round(t, 1, copy)) + 1, MOST_CALLS) for t in rivals]
    rounds = [
        [one_round(turns, count, copy) for turns, count in zip(rivals, calls, strict=True)]
        for _ in range(ROUNDS)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def cublas_forms(case: Case, a: Array, b: Array, c: Array) -> list[Work]:
    """Each way to ask cuBLAS for the product. The last one leaves it in `c`."""
    m, n, k, count = case.m, case.n, case.k, case.count
    scalars = np.array([1, 0], a.dtype)

    def form(name: str, sizes: Sequence[int], inputs: Sequence[Array], *output: Array) -> Work:
        function = getattr(cublas, f"{'s' if case.kind == 'float' else 'd'}{name}")

        def call() -> None:
            before, after = (
                [x if isinstance(x, int) else x.data.ptr for x in xs] for xs in (inputs, output)
            )
            one, zero = scalars.ctypes.data, scalars[1:].ctypes.data
            function(cupy.cuda.get_cublas_handle(), 0, 0, *sizes, one, *before, zero, *after)

        return call

    folded = form("gemm", (n, count * m, k), (b, n, a, k), c, n)  # takes the bytes as row-major
    if not case.is_batch:
        return [folded]
    index = cupy.arange(count, dtype=np.int64) * case.itemsize
    to_a, to_b, to_c = (x.data.ptr + index * size for x, size in ((a, m * k), (b, 0), (c, m * n)))
    return [
        folded,
        form("gemmBatched", (m, n, k), (to_a, m, to_b, k), to_c, m, count),
        form("gemmStridedBatched", (m, n, k), (a, m, m * k, b, k, 0), c, m, m * n, count),
    ]


def contenders(case: Case) -> tuple[list[Work], Array]:
    """Ours and then cuBLAS's forms, on one set of random arrays; and the array that they write."""
    dtype = np.dtype(f"f{case.itemsize}")

    def random(*shape: int) -> Array:
        if not case.is_batch:
            return cupy.random.standard_normal(shape[-2:], dtype)
        return cupy.random.standard_normal((*shape[:-2], shape[-1], shape[-2]), dtype).swapaxes(
            -1, -2
        )

    a, c = random(case.count, case.m, case.k), random(case.count, case.m, case.n)
    b = random(case.k, case.n)
    ours: Callable[..., Array] = functools.partial(tuned.gemm, rung=case.rung)
    if not case.suite.startswith("ladder"):
        ours = tuned.gemm_shared_b if case.is_batch else tuned.gemm_tensor
    return [lambda: ours(a, b, c), *cublas_forms(case, a, b, c)], c


def measure(case: Case) -> Result:
    cupy.get_default_memory_pool().free_all_blocks()
    cache = cupy.cuda.Device().attributes["L2CacheSize"]
    copies = min(-(-CACHE_MULTIPLE * cache // case.bytes_moved), MOST_CALLS)
    try:
        sets, copy = [contenders(case) for _ in range(copies)], copier()
        (ours, *_, theirs), c = sets[0]
        ours()
        result = c.copy()
        theirs()
        if not abs(result - c).max() <= 4 * case.k * np.finfo(c.dtype).eps * abs(c).max():
            raise CourseError(f"{case.suite}, {case.name}: the result differs from cuBLAS's.")
        copy_ms, ours_ms, *others = race([[copy], *zip(*(s[0] for s in sets), strict=True)], copy)
    except cupy.cuda.memory.OutOfMemoryError:
        raise CourseError(f"{case.suite}, {case.name} does not fit in the GPU's memory.") from None
    return Result(case, ours_ms, min(others), copy_ms * case.bytes_moved / BATCH_BYTES)
