"""The simulator, with every check on, beside PoCL, which checks nothing, and Oclgrind, which does.

PoCL needs `pyopencl` and its own driver, and Oclgrind needs `oclgrind-kernel`.
"""

import importlib.util
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

import course
from benchmarks.timing import printed, seconds
from course.simulator.device import simulate

CUDA = Path(__file__).with_name("simulated.cu").read_text()
PRODUCTS = {"naive": 16, "tiled": 16, "register_tiled": 64, "tensor_cores": 64}  # and their tiles
VECTORS = ("element_wise", "tree_reduction", "shuffle_reduction")
ONLY_IN_CUDA = ("tensor_cores", "shuffle_reduction")
INTO_OPENCL = {
    "__global__": "kernel",
    "__shared__": "local",
    r"((const )?float\*)": r"global \1",
    r"__syncthreads\(\)": "barrier(CLK_LOCAL_MEM_FENCE)",
    **{
        rf"{cuda}\.{axis}": f"(int)get_{opencl}({number})"
        for cuda, opencl in {
            "threadIdx": "local_id",
            "blockIdx": "group_id",
            "blockDim": "local_size",
        }.items()
        for number, axis in enumerate("xy")
    },
}


class Job(NamedTuple):
    name: str
    size: int  # a side of a product, or the length of a vector
    grid: tuple[int, ...]
    block: tuple[int, ...]
    a: np.ndarray
    b: np.ndarray

    @property
    def work(self) -> int:
        return self.size**3 if self.name in PRODUCTS else self.size

    def result(self) -> np.ndarray:
        is_sum = self.name.endswith("reduction")
        return np.zeros(self.grid[0] if is_sum else len(self.a), np.float32)

    def check(self, c: np.ndarray) -> None:
        a, b = self.a.astype(np.float32), self.b.astype(np.float32)
        if self.name in PRODUCTS:
            expected = (a.reshape(self.size, -1) @ b.reshape(self.size, -1)).ravel()
        elif self.name == "element_wise":
            expected = 2 * a + b
        else:
            c, expected = c.sum(dtype=float), (a * b).sum(dtype=float)
        np.testing.assert_allclose(c, expected, rtol=1e-3)


def job_of(name: str, size: int) -> Job:
    a, b = np.random.default_rng(size).random(
        (2, size**2 if name in PRODUCTS else size), np.float32
    )
    if name in VECTORS:
        return Job(
            name, size, (1024 if name == "shuffle_reduction" else -(-size // 256),), (256,), a, b
        )
    grid = (-(-size // PRODUCTS[name]),) * 2
    if name == "tensor_cores":
        return Job(name, size, grid, (128, 4), a.astype(np.float16), b.astype(np.float16))
    return Job(name, size, grid, (16, 16), a, b)


def simulator_seconds(job: Job, program: Any, interpreter_only: bool = False) -> float:
    """From NumPy's arrays to NumPy's arrays."""
    launch, c = program[job.name][job.grid, job.block].launch(), job.result()
    reports, arguments = [], [job.a, job.b, c, job.size]
    taken = seconds(
        lambda: reports.append(simulate(launch, arguments, interpreter_only=interpreter_only))
    )
    assert reports[0].findings == []
    job.check(c)
    return taken


def in_opencl(name: str) -> str:
    text = CUDA[CUDA.index(f"__global__ void {name}(") :].partition("\n}\n")[0] + "\n}\n"
    for pattern, replacement in INTO_OPENCL.items():
        text = re.sub(pattern, replacement, text)
    return text


def pocl_seconds(job: Job) -> float:
    """Of the kernel alone, once it has been compiled and has run."""
    import pyopencl as cl

    platform = next(each for each in cl.get_platforms() if "Portable" in each.name)
    context, c = cl.Context(platform.get_devices()), job.result()
    queue, kernel = cl.CommandQueue(context), cl.Program(context, in_opencl(job.name)).build()
    launch = cl.Kernel(kernel, job.name)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x) for x in (job.a, job.b, c)]
    threads = tuple(np.multiply(job.grid, job.block).tolist())
    arguments = (queue, threads, job.block, *buffers, np.int32(job.size))
    times = [seconds(lambda: launch(*arguments).wait()) for _ in range(4)]
    cl.enqueue_copy(queue, c, buffers[2])
    job.check(c)
    return statistics.median(times[1:])


def oclgrind_seconds(n: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tiled.cl").write_text(in_opencl("tiled"))
        buffers = f"<size={4 * n * n} float fill=1>\n" * 3
        launch = f"tiled.cl\ntiled\n{n} {n} 1\n16 16 1\n{buffers}<size=4 int> {n}\n"
        Path(folder, "launch.sim").write_text(launch)
        command = ["oclgrind-kernel", "--data-races", "--uninitialized", "launch.sim"]
        return seconds(lambda: subprocess.run(command, cwd=folder, check=True))


def compare(job: Job) -> None:
    program = course.compile(
        f"{CUDA}// {job.name} {job.size}"
    )  # so that none of it is compiled yet
    first = simulator_seconds(job, program)
    again = statistics.median(simulator_seconds(job, program) for _ in range(3))
    rates = f"{job.work / first / 1e6:8,.0f} {job.work / again / 1e6:8,.0f}"
    if importlib.util.find_spec("pyopencl") and job.name not in ONLY_IN_CUDA:
        peer = pocl_seconds(job)
        rates += f" {job.work / peer / 1e6:8,.0f} {peer / first:6.2f} {peer / again:6.2f}"
    print(f"{job.name:18} {job.size:10,} {rates}", flush=True)


def show_memory(n: int) -> None:
    job, program, process = job_of("tiled", n), course.compile(CUDA), psutil.Process()
    simulator_seconds(job_of("tiled", 500), program)
    c = course.unwritten(n * n)
    before = peak = process.memory_info().rss
    kernel = program.tiled[job.grid, job.block]
    launch = threading.Thread(target=kernel.simulate, args=(job.a, job.b, c, n))
    launch.start()
    while launch.is_alive():
        peak = max(peak, process.memory_info().rss)
        launch.join(0.002)
    job.check(c)
    print(
        f"memory for a product of side {n}: {(peak - before) / (3 * c.nbytes):.2f} times its arrays"
    )


def main() -> None:
    program = course.compile(CUDA)
    print("Millions of multiply-adds a second. First, the interpreter alone:")
    for name in (*PRODUCTS, *VECTORS):
        job = job_of(name, 640 if name in PRODUCTS else 10**7)
        simulator_seconds(job, program)  # which builds all that it needs
        rate = job.work / min(simulator_seconds(job, program, True) for _ in range(2))
        print(f"{name:18} {job.size:10,} {rate / 1e6:8,.0f}")
    print(f"{'':18} {'size':>10} {'first':>8} {'again':>8} {'PoCL':>8} ratios, first and again")
    for name in PRODUCTS:
        for size in (1024, 1792 if name == "tensor_cores" else 1777):
            compare(job_of(name, size))
    for name in VECTORS:
        compare(job_of(name, 50_000_017))
    if shutil.which("oclgrind-kernel"):
        peer = (128**3 - 16**3) / (oclgrind_seconds(128) - oclgrind_seconds(16))  # less start-up
        print(f"Oclgrind, tiled, 128: {peer / 1e6:.2f}")
    print(printed("simulator", 4096))


if __name__ == "__main__":
    show_memory(int(sys.argv[1]))
