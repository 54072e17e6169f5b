"""`cupyx.profiler`, on the clock of estimates."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.cupy_subset.link import COUNTS, LINK
from course.cupy_subset.names import offered
from course.cupy_subset.streams import CLOCK, Event, get_elapsed_time

# Every run has the same estimate. The others are made only for what they change, and only if quick.
MOST_SECONDS_IN_ALL = 300e-6


@dataclass(repr=False)
class Times:
    name: str
    cpu_times: np.ndarray
    gpu_times: np.ndarray

    def to_str(self, show_gpu: bool = False) -> str:
        parts = {"CPU": self.cpu_times} | ({"GPU-0": self.gpu_times} if show_gpu else {})
        times = [f"    {unit}: {1e6 * each.mean():9.3f} us" for unit, each in parts.items()]
        return f"{self.name:<20}:{' '.join(times)}   (estimated)"

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def time_one_run(run: Any) -> tuple[float, float]:
    start, end = Event(), Event()
    CLOCK.wait_for_all()
    start.record()
    before = CLOCK.now
    run()
    on_cpu = CLOCK.now - before
    end.record()
    end.synchronize()
    return on_cpu, get_elapsed_time(start, end) / 1000


@offered("cupyx.profiler")
def benchmark(
    func: Any,
    args: Any = (),
    kwargs: Any = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: Any = None,
) -> Times:
    if not callable(func):
        raise ValueError("`func` should be a callable object.")
    if not isinstance(args, tuple):
        raise ValueError("`args` should be of tuple type.")
    for keyword, count in (("n_repeat", n_repeat), ("n_warmup", n_warmup)):
        if not isinstance(count, int):
            raise ValueError(f"`{keyword}` should be an integer.")
    work_before = COUNTS.total()
    on_cpu, on_gpu = time_one_run(lambda: func(*args, **(kwargs or {})))
    if COUNTS.total() == work_before:
        on_cpu = on_gpu = math.nan
        LINK.ask(
            "say", "This function gave the device no work, and the host's own has no estimate."
        )
    if (runs := n_repeat + n_warmup) * on_gpu <= MOST_SECONDS_IN_ALL:
        for _ in range(runs - 1):
            func(*args, **(kwargs or {}))
    elif not math.isnan(on_gpu):
        LINK.ask("say", "`benchmark` ran its function once, since each run has the same estimate.")
    times = np.full(n_repeat, on_cpu), np.full((1, n_repeat), on_gpu)
    return Times(name or getattr(func, "__name__", type(func).__name__), *times)


@offered("cupyx.profiler")
@contextlib.contextmanager
def time_range(message: str = "", color_id: Any = None) -> Iterator[None]:
    """It only labels work for NVIDIA's profiler."""
    yield
