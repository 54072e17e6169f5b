"""`course doctor`: which device is in use, why, and whether it works."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from course import programs
from course.checking.compare import matches, product
from course.child import Settings
from course.cuda.compiler import Source
from course.errors import CourseError
from course.gpu import device as gpu
from course.interactive import load
from course.launch import unwritten

# Running these also builds the C and C++ libraries ahead of need.
PROGRAMS = [
    'int main() { printf("ok"); }',
    '#include <iostream>\nint main() { std::cout << "ok"; }',
]


def works(device: str) -> None:
    a, b = np.random.default_rng(0).random((2, 32, 32), np.float32)
    c = unwritten(a.shape)
    result = load("tiled_square.cu").tiled_square[(2, 2), (16, 16)](a, b, c, 32, device=device)
    if result.findings or not matches(c, product(a, b)):
        raise CourseError(f"A test kernel gave a wrong result on the {device}.")


def programs_work() -> None:
    for text in reversed(PROGRAMS):  # the C++ library takes longest, and brings the C one along
        if programs.run(Source(text), Settings())[0].stdout != "ok":
            raise CourseError("A test program did not run properly.")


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
