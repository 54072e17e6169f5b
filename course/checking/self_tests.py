"""Known-good code, which shows that the compiler and a device work."""

import numpy as np

from course.checking.compare import matches, product
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.arrays import unwritten
from course.device.launch import Launch
from course.errors import CourseError
from course.simulator.host import programs
from course.system.child import Settings

# Running these also builds the C and C++ libraries ahead of need.
PROGRAMS = [
    'int main() { printf("ok"); }',
    '#include <iostream>\nint main() { std::cout << "ok"; }',
]
KERNEL = """
__global__ void outer_product(const float* x, const float* y, float* c) {
    __shared__ float row[32];
    row[threadIdx.x] = y[threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j++) c[threadIdx.x * 32 + j] = x[threadIdx.x] * row[j];
}"""


def works(device: str) -> None:
    from course.gpu.device import run_on_gpu
    from course.simulator.device import simulate

    x, y = np.random.default_rng(0).random((2, 32), np.float32)
    module, c = compile_module(Source(KERNEL)), unwritten((32, 32))
    launch = Launch(module, module.kernel("outer_product"), (1, 1, 1), (32, 1, 1))
    report = run_on_gpu(launch, [x, y, c]) if device == "gpu" else simulate(launch, [x, y, c])
    if report.findings or not matches(c, product(x[:, None], y[None])):
        raise CourseError(f"A test kernel gave a wrong result on the {device}.")


def programs_work() -> None:
    for text in reversed(PROGRAMS):  # the C++ library takes longest, and brings the C one along
        if programs.run(Source(text), Settings())[0].stdout != "ok":
            raise CourseError("A test program did not run properly.")
