"""The simulator on each kind of kernel, at a usual size and with ten times the work."""

import sys
from collections.abc import Callable

import numpy as np
import psutil

import course
from benchmarks.timing import printed, seconds
from course import tuned

OTHERS = """
__global__ void divergent(const unsigned* x, unsigned* steps) {
    unsigned id = blockIdx.x * 256 + threadIdx.x, value = x[id], count = 0;
    for (; value > 1; count++) value = value % 2 ? 3 * value + 1 : value / 2;
    steps[id] = count;
}
__global__ void atomic(const unsigned* x, unsigned* bins) {
    atomicAdd(bins + x[blockIdx.x * 256 + threadIdx.x] % 64, 1);
}
"""
Work = Callable[[], object]


def product(function: Callable[..., object], factor: int, **options: int) -> Work:
    a, b = np.ones((256 * factor, 256), "f4"), np.ones((256, 256), "f4")
    return lambda: function(a, b, **options)


def launches(name: str, blocks: int, count: int) -> Work:
    kernel = course.compile(OTHERS)[name][blocks, 256]
    x = np.random.default_rng(0).integers(1, 1000, 256 * blocks, "u4")
    return lambda: [kernel.simulate(x, np.zeros_like(x)).stdout for _ in range(count)]


KINDS: dict[str, Callable[[int], Work]] = {
    "naive": lambda factor: product(tuned.gemm, factor, rung=1),
    "tiled": lambda factor: product(tuned.gemm, factor, rung=3),
    "register tiles": lambda factor: product(tuned.gemm, factor, rung=4),
    "tensor cores": lambda factor: product(tuned.gemm_tensor, factor),
    "divergent": lambda factor: launches("divergent", 400 * factor, 1),
    "atomic": lambda factor: launches("atomic", 4000 * factor, 1),
    "tiny launches": lambda factor: launches("atomic", 1, 500 * factor),
}


def peak_mebibytes() -> float:
    if sys.platform == "win32":
        return float(psutil.Process().memory_info().peak_wset / 2**20)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if psutil.MACOS else 2**10)


def main() -> None:
    for kind in KINDS:
        print(f"{kind}: {printed('scaling', kind)}")


if __name__ == "__main__":
    make, results = KINDS[sys.argv[1]], []
    make(1)()
    for factor in (1, 10):
        results.append(f"{seconds(make(factor)):.2f} s and {peak_mebibytes():.0f} MiB")
    print(", then ".join(results))
