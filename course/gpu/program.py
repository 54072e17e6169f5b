"""Runs a whole program on a real GPU: the same host code, linked with NVIDIA's own libraries."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from course.cuda import program, units
from course.cuda.source import Source
from course.device.findings import Cause, Finding
from course.device.limits import limit_reached
from course.device.report import Outcome
from course.errors import UnsupportedError
from course.gpu import device
from course.system.child import Child, Settings, signal_name

# What PTX leaves to a linker, apart from the functions that the driver has.
SEPARATE_DEVICE_CODE = re.compile(r"(?m)^\.extern (\.func .*\b_Z|\.global|\.const)")


def run_program_on_gpu(sources: Sequence[Source], folder: Path, settings: Settings) -> Outcome:
    device.require()
    if sys.platform == "win32":
        raise UnsupportedError(
            "Running a whole program on the GPU needs Linux. Use WSL 2, or nvcc."
        )
    binaries, source = {}, sources[0]
    for each in sources:
        has_device_code = len(sources) == 1 or units.compile_unit(each).device
        for_device = units.whole(each if has_device_code else Source(""))
        ptx, architecture, libraries = device.WORKER.ask("prepare_program", for_device)
        if len(sources) > 1 and SEPARATE_DEVICE_CODE.search(ptx):
            raise UnsupportedError(
                f"{each.name} uses device code from another source. The simulator runs that, "
                "but on a GPU it needs nvcc with -rdc=true."
            )
        binaries[each] = program.fat_binary(ptx, architecture)
    path = program.build_for_gpu(binaries, folder, libraries)
    with Child(path, settings, {}) as child:
        status, stdout = child.finish()
    findings = []
    if child.stopped_for:
        findings.append(limit_reached(child, source.name))
    elif child.process.returncode < 0:
        message = f"The program crashed ({signal_name(-child.process.returncode)})."
        advice = "The simulator can say where."
        findings.append(Finding(Cause.ABORTED, source.name, 0, message, advice))
    notes = [f"It ran on your {device.status().name}, without checks."]
    return Outcome(status, stdout, findings, notes=notes, was_stopped=bool(child.stopped_for))
