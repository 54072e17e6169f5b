"""`course doctor`: which device is in use, why, and whether it works."""

import argparse
import platform
from collections.abc import Iterator
from importlib.metadata import version

from course.checking.self_tests import programs_work, works
from course.gpu import device as gpu


def examine() -> Iterator[str]:
    packages = ", ".join(f"{name} {version(name)}" for name in ("ziglang", "numba", "numpy"))
    yield f"Python     {platform.python_version()} on {platform.system()} {platform.machine()}; {packages}"
    works("simulator")
    yield "Simulator  works: a test kernel compiled and gave the right result. It grades every exercise."
    programs_work()
    yield "Programs   work: test programs in C and C++ were built and ran."
    status = gpu.status()
    if status.name:
        works("gpu")
        yield f"GPU        {status.name} works."
        yield "Device     The simulator checks each kernel, and the GPU then times it."
    else:
        yield f"GPU        None. {status.reason}"
        yield f"           {status.advice}"
        yield "Device     The simulator. Everything works without a GPU, except timing."


def main(options: argparse.Namespace) -> int:
    for line in examine():
        print(line, flush=True)
    return 0
