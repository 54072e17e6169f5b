"""Builds a whole program and runs it on the simulator."""

import importlib
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from course.cuda import products, saving, units
from course.cuda.program import Executable, Input, build
from course.cuda.source import Source
from course.device.profile import Profiling
from course.device.report import Outcome
from course.system.child import Settings


def prepare(first: Input, folder: Path, others: Sequence[Input]) -> Executable:
    if isinstance(first, Path) and saving.is_saved(first):
        return saving.load(first, folder)
    return build(first, folder, others)


def run(
    first: Input,
    settings: Settings,
    others: Sequence[Input] = (),
    keep_as: Path | None = None,
    profiling: Profiling | None = None,
) -> tuple[Outcome, str]:
    """What happened, and the compiler's warnings."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with ThreadPoolExecutor(1) as pool:  # load the simulator while the compiler works
            building = pool.submit(prepare, first, Path(folder), others)
            from course.simulator.host.run import run_program

            text = first.text if isinstance(first, Source) else ""
            if others or "__global__" in text or units.ALGORITHMS.search(text):
                import course.simulator.device  # noqa: F401

                if profiling or "cudaEventElapsedTime" in text:
                    importlib.import_module("course.simulator.estimate.launch")
        executable = building.result()
        if keep_as:
            products.write_program(executable, keep_as)
        return run_program(executable, settings, profiling=profiling), executable.warnings
