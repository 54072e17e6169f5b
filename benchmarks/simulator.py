"""The simulator beside Oclgrind, both with every check on. That needs `oclgrind-kernel`."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import course
from benchmarks.timing import seconds
from course.checking.compare import matches, product
from tests.built_in import COURSE

SOLUTION = COURSE.solution(COURSE.find("tiled-edges"))
OPENCL = """
kernel void matmul(global const float* a, global const float* b, global float* c, int n) {
    local float as[16][16], bs[16][16];
    int tx = get_local_id(0), ty = get_local_id(1), row = get_global_id(1), col = get_global_id(0);
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        as[ty][tx] = row < n && t + tx < n ? a[row * n + t + tx] : 0;
        bs[ty][tx] = t + ty < n && col < n ? b[(t + ty) * n + col] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 16; i++) sum += as[ty][i] * bs[i][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < n && col < n) c[row * n + col] = sum;
}
"""


def simulator_seconds(n: int) -> float:
    a, b = np.random.default_rng(n).random((2, n, n), np.float32)
    c, blocks = course.unwritten((n, n)), -(-n // 16)
    kernel = course.compile(SOLUTION).matmul[(blocks, blocks), (16, 16)]
    taken = seconds(lambda: kernel.simulate(a, b, c, n, n, n))
    assert matches(c, product(a, b))
    return taken


def oclgrind_seconds(n: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "matmul.cl").write_text(OPENCL)
        buffers = f"<size={4 * n * n} float fill=1>\n" * 3
        launch = f"matmul.cl\nmatmul\n{n} {n} 1\n16 16 1\n{buffers}<size=4 int> {n}\n"
        Path(folder, "launch.sim").write_text(launch)
        command = ["oclgrind-kernel", "--data-races", "--uninitialized", "launch.sim"]
        return seconds(lambda: subprocess.run(command, cwd=folder, check=True))


def main() -> None:
    simulator_seconds(16)
    rate = 512**3 / statistics.median(simulator_seconds(512) for _ in range(3))
    print(f"simulator, 512: {rate / 1e6:.0f} million multiply-adds a second")
    print(f"simulator, 777: {777**3 / simulator_seconds(777) / 1e6:.0f} million a second")
    if shutil.which("oclgrind-kernel"):
        peer = (128**3 - 16**3) / (oclgrind_seconds(128) - oclgrind_seconds(16))  # less start-up
        print(f"Oclgrind, 128: {peer / 1e6:.2f} million a second; ratio {rate / peer:.0f}")
