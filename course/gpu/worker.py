"""The process that owns the CUDA context. Requests arrive pickled on its standard input."""

import os
import pickle
import statistics
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from course.cuda.source import Source
from course.device.findings import Cause
from course.device.launch import Launch
from course.device.memory import upload_arguments
from course.device.report import Report
from course.errors import CourseError, OldCardError

REPEATS, REPEAT_MILLISECONDS = 9, 100


def card_name() -> str:
    import cupy

    cupy.empty(1)
    return str(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())


def run_kernel(
    launch: Launch, arguments: Sequence[Any], variables: Mapping[str, np.ndarray], seconds: float
) -> tuple[Report, list[np.ndarray]]:
    import cupy

    from course.gpu import kernels
    from course.gpu.memory import GpuMemory

    report = Report(gpu=card_name())
    memory = GpuMemory(launch.module)
    packed, mirrors = upload_arguments(memory, launch, arguments, variables)
    start = kernels.prepare(launch, packed)
    originals = memory.snapshot()

    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        try:
            times = [kernels.milliseconds(start, seconds)]
        except TimeoutError:
            message = (
                f"{launch.kernel.name} was still running on the GPU after {seconds:g} seconds."
            )
            report.findings.append(
                launch.finding(Cause.ENDLESS_KERNEL, f"{message} It has been stopped.")
            )
        except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
            message = f"The GPU stopped {launch.kernel.name}: {error}."
            report.findings.append(
                launch.finding(Cause.DRIVER_ERROR, message, "The simulator can say where.")
            )
        printed.seek(0)
        report.stdout = printed.read().decode(errors="replace")
    if report.findings:
        return report, []

    results = [mirror.buffer.read() for mirror in mirrors]
    # The first launch is slow for reasons of its own, so repeat it from the same memory.
    while len(times) <= REPEATS and sum(times) < REPEAT_MILLISECONDS and not report.stdout:
        memory.restore(originals)
        times.append(kernels.milliseconds(start, seconds))
    report.milliseconds = statistics.median(times[1:] or times)
    return report, [each for each in results if each is not None]


def prepare_program(source: Source) -> tuple[str, int, list[str]]:
    """A program's PTX, its architecture, and the libraries to link it with."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    from course.gpu import kernels

    libraries = [
        load_nvidia_dynamic_lib(name).abs_path
        for name in ("cudart", "cublas", "cublasLt", "curand")
    ]
    return kernels.ptx_of(source), kernels.architecture(), libraries


def serve() -> None:
    requests = os.fdopen(0, "rb")
    replies = os.fdopen(os.dup(1), "wb")  # a kernel's printf gets descriptor 1
    os.dup2(2, 1)
    sys.unraisablehook = lambda _: None  # after a fault, every destructor complains of it again
    functions: dict[str, Any] = {
        each.__name__: each for each in (card_name, run_kernel, prepare_program)
    }
    healthy = True
    while healthy and requests.peek():
        name, arguments = pickle.load(requests)
        try:
            answer = functions[name](*arguments)
            if name == "run_kernel":
                report, _ = answer
                healthy = not report.findings  # a fault or a hang ruins the context
        except OldCardError as error:
            answer = error
        except CourseError as error:
            answer, healthy = error, False
        except Exception as error:  # CuPy's errors cannot be unpickled without CuPy
            answer, healthy = CourseError(str(error).strip()), False
        pickle.dump((answer, healthy), replies)
        replies.flush()
    os._exit(0)  # a normal exit would wait for a hung kernel


if __name__ == "__main__":
    serve()
