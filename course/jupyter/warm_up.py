"""Does the one-time builds in the background, while the learner reads the first page."""

import atexit
import contextlib
import hashlib
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

from course.cuda import toolchain
from course.system.cache import course_version
from course.system.child import detached_options

BUSY_SECONDS = 300  # a claim that is older than this was left by a process that died


def marker(state: str) -> Path:
    version = hashlib.sha256(course_version() + sys.version.encode()).hexdigest()[:12]
    return toolchain.zig_cache() / f"{state}-{version}"


def start() -> None:
    claim = marker("warming")
    with contextlib.suppress(OSError, psutil.Error):  # the first check will build what it needs
        claimed = claim.exists() and time.time() - claim.stat().st_mtime < BUSY_SECONDS
        if claimed or marker("warm").exists():
            return
        claim.parent.mkdir(parents=True, exist_ok=True)
        claim.touch()
        nowhere = subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", "course.jupyter.warm_up"]
        process = psutil.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, **detached_options([])
        )
        atexit.register(stop, process, claim)
        threading.Thread(target=process.wait, daemon=True).start()  # or it would end as a zombie
        process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))


def stop(process: psutil.Popen, claim: Path) -> None:
    claim.unlink(missing_ok=True)
    with contextlib.suppress(psutil.Error):
        for each in (*process.children(recursive=True), process):
            each.kill()


def build_everything() -> None:
    """It needs no lesson, since a student's installation has none."""
    from course.checking import self_tests
    from course.simulator.estimate.sampling import measuring_steps
    from course.simulator.fast.worker import build as build_fast_path
    from course.simulator.usual_steps import build_usual_steps

    self_tests.programs_work()  # the longest wait, so it comes first
    self_tests.works("simulator")
    build_usual_steps()
    measuring_steps()  # with which a launch's result shows its estimate
    build_fast_path()
    marker("warm").touch()


if __name__ == "__main__":
    build_everything()
