"""Runs many tasks, on this computer's cores or on a Dask cluster."""

import contextlib
import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from typing import Any

from tqdm import tqdm

from course.classroom import sandbox
from course.errors import CourseError

LOST_CLUSTER = "The cluster dropped its work. The marks so far are saved: run this again to go on."
Pools = Callable[[], Executor]


def set_up_worker() -> None:
    sandbox.die_with_parent()
    gc.set_threshold(100_000)  # each collection would walk through all of Numba


def local_pool(start: str = "spawn") -> Executor:
    """A fork starts at once, but only a fresh process takes these settings for NumPy."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["NUMPY_MADVISE_HUGEPAGE"] = (
        "0"  # a check touches only a few bytes of its large tables
    )
    context = multiprocessing.get_context(start)
    return ProcessPoolExecutor(len(os.sched_getaffinity(0)), context, set_up_worker)


@contextlib.contextmanager
def cluster_pools(address: str) -> Iterator[Pools]:
    try:
        from distributed import Client

        client = Client(address)
    except ImportError:
        raise CourseError('--scheduler needs Dask: pip install ".[cluster]"') from None
    except (OSError, ValueError) as error:
        raise CourseError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield lambda: client.get_executor(pure=False)


def run_all(
    pools: Pools, function: Callable[..., Any], tasks: dict[Any, tuple[Any, ...]], title: str
) -> Iterator[tuple[Any, Any]]:
    """Each task's key, and its result or exception. A worker that dies costs no other task anything."""
    waiting, suspects = list(tasks)[::-1], list[Any]()
    with tqdm(total=len(tasks), desc=title, disable=len(tasks) < 5, mininterval=1) as bar:
        while waiting or suspects:
            # After a death, the tasks that were in flight run alone, to find which one caused it.
            queue, window = ([suspects.pop()], 1) if suspects else (waiting, 256)
            running: dict[Future[Any], Any] = {}
            pool = pools()
            try:
                while queue or running:
                    while queue and len(running) < window:
                        running[pool.submit(function, *tasks[queue[-1]])] = queue[-1]
                        queue.pop()
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        if future.cancelled():  # which Dask does when it loses its scheduler
                            raise CourseError(LOST_CLUSTER)
                        if isinstance(error := future.exception(), BrokenExecutor) and window > 1:
                            raise error
                        yield running.pop(future), error or future.result()
                        bar.update()
            except BrokenExecutor:
                in_flight = list(running.values())
                suspects += in_flight[: (os.cpu_count() or 1) + 1]
                waiting += in_flight[(os.cpu_count() or 1) + 1 :]
            finally:
                for future in running:
                    future.cancel()
                pool.shutdown()
