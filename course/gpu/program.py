"""Runs a whole program on a real GPU: the same host code, linked with NVIDIA's own libraries."""

import sys
from pathlib import Path

from course.cuda import program
from course.cuda.source import Source
from course.device.findings import Cause, Finding
from course.device.limits import limit_reached
from course.device.report import Outcome
from course.errors import UnsupportedError
from course.gpu import device
from course.system.child import Child, Settings, signal_name


def run_program_on_gpu(source: Source, folder: Path, settings: Settings) -> Outcome:
    device.require()
    if sys.platform == "win32":
        raise UnsupportedError(
            "Running a whole program on the GPU needs Linux. Use WSL 2, or nvcc."
        )
    ptx, architecture, libraries = device.WORKER.ask("prepare_program", program.whole(source))
    path = program.build_for_gpu(source, folder, ptx, architecture, libraries)
    with Child(path, settings, {}) as child:
        status, stdout = child.finish()
    findings = []
    if child.stopped_for:
        findings.append(limit_reached(child, source.name))
    elif child.process.returncode < 0:
        message = f"The program crashed ({signal_name(-child.process.returncode)})."
        advice = "The simulator can say where."
        findings.append(Finding(Cause.ABORTED, source.name, 0, message, advice))
    return Outcome(
        status, stdout, findings, notes=[f"It ran on your {device.status().name}, without checks."]
    )
