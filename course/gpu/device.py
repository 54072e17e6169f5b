"""The notebook's side of the GPU.

A fault ruins a CUDA context for good, and a hung kernel cannot be interrupted. So CuPy runs in a
worker process, which is replaced after either, and the notebook keeps its variables.
"""

import atexit
import contextlib
import functools
import importlib.machinery
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.device.arguments import (
    distinct_arrays,
    integers_among,
    lost_writes,
    pack,
    type_findings,
)
from course.device.arrays import as_bytes
from course.device.launch import Launch
from course.device.report import Report
from course.errors import CourseError, OldCardError

HANG_SECONDS = 10.0
NEEDS = {  # the compute capability, times ten, that brought each instruction
    r"cp\.async|redux|cvt\.rna|w?mma\.\S*(?:m16n8k(?:16|32)|tf32|bf16|f64)": 80,
    r"ldmatrix|movmatrix|mma\.sync": 75,
}
INSTALL = (
    'In the course\'s folder, run: pip install ".[gpu]"  (it needs an NVIDIA driver for CUDA 13).'
)


@dataclass(frozen=True)
class Status:
    name: str  # of the card; empty where there is none to use
    reason: str = ""
    advice: str = ""


class Worker:
    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    def ask(self, name: str, *arguments: Any) -> Any:
        """Call a function of `course.gpu.worker`."""
        self.process = process = self.process or subprocess.Popen(
            [sys.executable, "-m", "course.gpu.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert process.stdin and process.stdout
        healthy = False
        try:
            pickle.dump((name, arguments), process.stdin)
            process.stdin.flush()
            answer, healthy = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            raise CourseError(
                "The process that drives the GPU stopped. Try `course doctor`."
            ) from None
        finally:
            if not healthy:
                self.stop()
        if isinstance(answer, CourseError):
            raise answer
        return answer

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()


WORKER = Worker()


@functools.cache
def status() -> Status:
    if os.environ.get("COURSE_GPU") == "off":
        return Status("", "COURSE_GPU is set to off.", "Unset it to use the GPU.")
    if sys.platform == "darwin":
        return Status(
            "", "A Mac cannot run CUDA.", "For timings, use a machine with an NVIDIA GPU."
        )
    if not importlib.machinery.PathFinder.find_spec("cupy"):  # which never finds our subset
        return Status("", "CuPy is not installed.", INSTALL)
    try:
        return Status(WORKER.ask("card_name"))
    except CourseError as error:
        advice = "Check that `nvidia-smi` lists a card, and that its CUDA version matches CuPy's."
        return Status("", f"CuPy is installed but cannot use a GPU: {error}", advice)


def require() -> None:
    if not status().name:
        raise CourseError(f"There is no GPU to run on. {status().reason} {status().advice}")


def require_instructions(ptx: str, architecture: int) -> None:
    for instruction, needed in NEEDS.items():
        if architecture < needed and (found := re.search(rf"[\s;{{]({instruction})", ptx)):
            raise OldCardError(
                f"This GPU is too old for `{found[1]}`: that needs compute capability "
                f"{needed / 10}, and the card has {architecture / 10}."
            )


def run_on_gpu(
    launch: Launch,
    arguments: Sequence[Any],
    variables: Mapping[str, np.ndarray] | None = None,
    seconds: float = HANG_SECONDS,
) -> Report:
    """Like `simulate`, with a time in place of checks and counts."""
    require()
    packed = pack(launch, arguments, lambda _: 0)  # refuse bad arguments before they are sent
    if refusal := launch.refusal(integers_among(launch, packed)):
        return Report([refusal])
    variables = variables or {}
    arrays = distinct_arrays(arguments, launch.kernel)
    # Views of the same bytes become one object, so that they are still one array after pickling.
    sent = [
        arrays.get(value.ctypes.data, value) if isinstance(value, np.ndarray) else value
        for value in arguments
    ]
    reply: tuple[Report, list[np.ndarray]] = WORKER.ask(
        "run_kernel", launch, sent, variables, seconds
    )
    report, results = reply
    # After a fault there are no results.
    for array, result in zip([*arrays.values(), *variables.values()], results, strict=False):
        if array.flags.writeable:
            as_bytes(array)[:] = result
        report.findings += lost_writes(launch, arguments, array, result)
    report.findings = type_findings(launch, arguments) + report.findings
    return report
