"""Operations whose estimated times are held to an H200's. Each is its set-up, and then itself."""

import numpy as np


def square(size, dtype="float32"):
    return f"x = cp.full(({size}, {size}), 0.7, cp.{dtype})"


def batch(count, size, dtype="float32"):
    return f"x = cp.full(({count}, {size}, {size}), 0.7, cp.{dtype}); y = x[0].copy()"


PASSES = ["x + x", "x * 2 + 1", "cp.exp(x)", "x.copy()", "cp.asfortranarray(x)", "x.T + x"]
PASSES += ["x.astype(float)", "x.sum()", "x.sum(axis=0)", "x.sum(axis=1)", "cp.zeros_like(x)"]
PASSES += ["x.get()", "x @ x[0]", "x[0] @ x[0]", "x[:, ::2].copy()", "float(x[0, 0])"]
PASSES += ["cp.random.random(x.shape, cp.float32)", "x @ x", "x.T @ x.T", "x[:, 1:] @ x[1:]"]
TRIANGLE = "x = cp.eye({0}, dtype=cp.float32) + cp.float32(1e-4); y = x[:, :256].copy()"
JOBS = [
    *(f"{square(size)} | {job}" for size in (64, 1024, 3000) for job in PASSES),
    *(f"{square(2048, dtype)} | x @ x" for dtype in ("float16", "float32", "float64")),
    *(f"{square(size, 'float16')} | x @ x" for size in (2047, 4095, 4096)),
    f"{square(512, 'int32')} | x @ x",
    f"{square(2048)} | cp.cublas.gemm('N', 'T', x, x)",
    f"{square(2048)} | cp.einsum('ik,kj->ij', x, x)",
    *(f"x = np.ones({size}, np.float32) | cp.asarray(x)" for size in (100, 10**6, 10**7)),
    "x = cupyx.zeros_pinned(10**7, np.float32); y = cp.asarray(x) | y.set(x)",
    "x = cupyx.zeros_pinned(10**7, np.float32); y = cp.asarray(x) | y.get(out=x)",
    "x = np.ones(10**7, np.float32); y = cp.asarray(x) | y.set(x)",
    "x = np.ones(10**7, np.float32); y = cp.asarray(x) | y.get(out=x)",
    *(
        f"{batch(*sizes)} | {job}"
        for sizes in [(100000, 3, "float64"), (100000, 8), (10000, 16), (1000, 64), (50, 256)]
        for job in [
            "x @ y",
            "x @ x",
            "x.reshape(-1, len(y)) @ y",
            "cp.einsum('bik,kj->bij', x, y)",
        ]
    ),
    *(
        f"{TRIANGLE.format(size)} | {job}"
        for size in (512, 2048, 4096)
        for job in ["solve_triangular(x, y, lower=True)", "cp.linalg.solve(x, y)"]
    ),
    *(f"{TRIANGLE.format(1024)} | cp.linalg.{name}(x)" for name in ("inv", "cholesky", "norm")),
    *(
        f"x = cp.ones({size}, cp.float32) | twice(({size} // 256,), (256,), (x,))"
        for size in (1024, 2**24)
    ),
]
NAMES = """
import numpy as np, cupy as cp, cupy.cublas, cupyx
from cupyx.profiler import benchmark
from cupyx.scipy.linalg import solve_triangular
twice = cp.RawKernel('extern "C" __global__ void k(float* x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }', "k")
"""


def seconds_of(job, repeats):
    """On the CPU and on the GPU, as `benchmark` gives them."""
    set_up, work = job.split(" | ")
    exec(f"{NAMES}\n{set_up}\nwork = lambda: {work}", names := {})
    times = names["benchmark"](names["work"], n_repeat=repeats, n_warmup=repeats // 5)
    return [float(f"{np.median(each):.3g}") for each in (times.cpu_times, times.gpu_times)]
