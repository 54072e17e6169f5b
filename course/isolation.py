"""The limits on every child process that handles a learner's code.

A learner's own machine needs only a time limit. A grader also confines each child, by putting a
function from `classroom.sandbox` in ACTIVE.
"""

import contextlib
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import psutil

TICK = 0.25  # seconds
# By role: "compiler", "linker", "python" or "program". Each runs in the child, just before it starts.
ACTIVE: dict[str, Callable[[], None]] = {}
KEPT = ("PYTHONPATH", "LD_LIBRARY_PATH", "TMPDIR")


def options(role: str, environment: Mapping[str, str]) -> dict[str, Any]:
    """For subprocess.Popen."""
    if not ACTIVE:
        return {"env": {**os.environ, **environment}}
    kept = {name: os.environ[name] for name in KEPT if name in os.environ}
    return {"env": {**kept, **environment}, "preexec_fn": ACTIVE[role]}


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    """For running the course's own code, while no learner's runs."""
    held = ACTIVE.copy()
    ACTIVE.clear()
    try:
        yield
    finally:
        ACTIVE.update(held)


def overstays(
    child: subprocess.Popen[bytes], seconds: float, counts: Callable[[], bool] = lambda: True
) -> bool:
    """Wait for a child to end. True if it first computes, or sleeps, for over `seconds`.

    Time spent queueing for a processor is neither, so a busy machine cannot cause a timeout.
    """
    asleep = used = 0.0
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(child.pid)
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(TICK)
                return False
            before, used = used, sum(process.cpu_times()[:2])
            busy = process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            busy = used > before if psutil.WINDOWS else busy  # which calls every process running
            asleep += TICK * (counts() and not busy)
            if max(asleep, used - TICK) > seconds:
                return True
    return False
