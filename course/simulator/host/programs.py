"""Builds a whole program and runs it on the simulator."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from course.cuda.program import build
from course.cuda.source import Source
from course.device.report import Outcome
from course.system.child import Settings


def run(source: Source, settings: Settings) -> tuple[Outcome, str]:
    """What happened, and the compiler's warnings."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with ThreadPoolExecutor(1) as pool:  # load the simulator while the compiler works
            building = pool.submit(build, source, Path(folder))
            from course.simulator.host.run import run_program

            if "__global__" in source.text:
                import course.simulator.device  # noqa: F401
        executable = building.result()
        return run_program(executable, settings), executable.warnings
