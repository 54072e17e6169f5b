"""Times work as a benchmark does: warm, back to back, and with the host ahead of the card."""

import statistics
from collections.abc import Callable

import cupy
import numpy as np

RUNS, RUN_SECONDS, MOST_REPEATS = 5, 0.004, 200
HEAD_START = 40_000  # cycles for each launch that Python has to queue
PAUSE = cupy.RawKernel(
    'extern "C" __global__ void pause(long long n) { n += clock64(); while (clock64() < n); }',
    "pause",
)


def one_run(start: Callable[[], object], repeats: int) -> float:
    before, after = cupy.cuda.Event(), cupy.cuda.Event()
    PAUSE((1,), (1,), (np.int64(HEAD_START * (repeats + 5)),))
    start()
    before.record()
    for _ in range(repeats):
        start()
    after.record()
    after.synchronize()
    return float(cupy.cuda.get_elapsed_time(before, after)) / 1000 / repeats


def seconds_of(start: Callable[[], object]) -> float:
    repeats = min(int(RUN_SECONDS / one_run(start, 1)) + 1, MOST_REPEATS)
    return statistics.median(one_run(start, repeats) for _ in range(RUNS))
