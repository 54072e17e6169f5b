"""The limits on every child process that handles a learner's code.

A learner's own machine needs only a time limit. A grader also confines each child, by putting a
function from `classroom.sandbox` in ACTIVE.
"""

import contextlib
import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

TICK = 0.25  # seconds
Starter = Callable[..., subprocess.Popen[Any]]  # which takes Popen's arguments
ACTIVE: dict[str, Starter] = {}  # by role: "compiler", "linker", "python" or "program"
KEPT = ("PYTHONPATH", "LD_LIBRARY_PATH", "TMPDIR")


def start(
    role: str, command: Sequence[str | Path], environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[Any]:
    if not ACTIVE:
        return subprocess.Popen(command, env={**os.environ, **environment}, **options)
    kept = {name: os.environ[name] for name in KEPT if name in os.environ}
    return ACTIVE[role](command, env={**kept, **environment}, **options)


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    """Start children unconfined for a while. Only for the course's own code, never a learner's."""
    held = ACTIVE.copy()
    ACTIVE.clear()
    try:
        yield
    finally:
        ACTIVE.update(held)


def memory_of(child: subprocess.Popen[Any]) -> int:
    try:
        return int(psutil.Process(child.pid).memory_info().rss)
    except psutil.Error:  # it has just ended
        return 0


def overstays(
    child: subprocess.Popen[bytes], seconds: float, sleep_counts: Callable[[], bool] = lambda: True
) -> bool:
    """Wait for a child to end. True if it first computes, or sleeps, for over `seconds`.

    Time spent queueing for a processor is neither, so a busy machine cannot cause a timeout.
    """
    asleep = used = 0.0
    waiter = threading.Thread(target=child.wait, daemon=True)  # with a timeout, it would only poll
    waiter.start()
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(child.pid)
        while True:
            waiter.join(TICK)
            if not waiter.is_alive():
                return False
            times = process.cpu_times()
            before, used = used, times.user + times.system
            if psutil.WINDOWS:  # which calls every process running
                busy = used > before
            else:
                busy = process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            if not busy and sleep_counts():
                asleep += TICK
            if max(asleep, used - TICK) > seconds:
                return True
    return False
