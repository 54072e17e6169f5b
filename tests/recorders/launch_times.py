"""Records how long the launches of tests/recorded/launches take.

    python -m tests.recorders.launch_times [FOLDER]      needs nvcc, c++filt, CuPy and an H100

A launch is built by nvcc, warmed up, and repeated back to back on one stream between two events.
Its time is the median of several such runs, and its spread is their range as a share of that.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cupy
import numpy as np

from tests.recorded.launches import HERE, SETS, described

NVCC = ["nvcc", "-O3", "-arch=sm_90"]
RUNS, RUN_SECONDS = 7, 0.01
FEWEST_REPEATS, MOST_REPEATS = 3, 200  # many more would fill the driver's queue
DELAY = cupy.RawKernel(
    """extern "C" __global__ void delay(long long cycles) {
        for (long long start = clock64(); clock64() - start < cycles;) {}
    }""",
    "delay",
)


def build(path):
    """The file's kernels, by their names in the source."""
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "kernels.cubin")
        subprocess.run([*NVCC, "-w", "-cubin", path, "-o", cubin], check=True)
        symbols = [s.decode() for s in set(re.findall(rb"\.text\.(_Z\w+)", cubin.read_bytes()))]
        module = cupy.RawModule(path=str(cubin))
        module.compile()
    names = subprocess.check_output(["c++filt", "--no-params", *symbols], text=True).splitlines()
    return dict(zip(names, map(module.get_function, symbols), strict=True))


def on_device(argument):
    if isinstance(argument, np.ndarray):
        return cupy.asarray(argument)
    return np.int32(argument) if isinstance(argument, int) else argument


def one_run(launch, repeats):
    """Seconds a launch. The card is held up until all are queued, so it never waits for the host."""
    for cycles in (10**7, 10**8, 10**9):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        DELAY((1,), (1,), (np.int64(cycles),))
        launch()
        start.record()
        for _ in range(repeats):
            launch()
        end.record()
        was_ahead = not start.done
        end.synchronize()
        if was_ahead:
            return cupy.cuda.get_elapsed_time(start, end) / 1000 / repeats
    raise RuntimeError("The host could not keep ahead of the card.")


def measure(kernel, description):
    arguments = tuple(map(on_device, description.make_arguments()))
    shape = description.grid, description.block
    launch = partial(kernel, *shape, arguments, shared_mem=description.shared_bytes)
    repeats = round(RUN_SECONDS / one_run(launch, FEWEST_REPEATS))
    repeats = min(max(repeats, FEWEST_REPEATS), MOST_REPEATS)
    runs = [one_run(launch, repeats) for _ in range(RUNS)]
    seconds = statistics.median(runs)
    return {
        "seconds": float(f"{seconds:.4g}"),
        "spread": round((max(runs) - min(runs)) / seconds, 4),
        "repeats": repeats,
        "registers": kernel.num_regs,
    }


def record(set_name, folder):
    paths = sorted((HERE / set_name).glob("*.cu"))
    with ThreadPoolExecutor() as pool:
        built = dict(zip([path.name for path in paths], pool.map(build, paths), strict=True))
    with cupy.cuda.Stream():
        rows = [
            f"{json.dumps(each.name)}: {json.dumps(measure(built[each.file][each.kernel], each))}"
            for each in described(set_name)
        ]
    gpu = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    version = re.search(r"V([\d.]+)", subprocess.check_output(["nvcc", "--version"], text=True))[1]
    head = f'{{"gpu": {json.dumps(gpu)}, "nvcc": "{version}", "launches": {{\n'
    (folder / set_name).mkdir(parents=True, exist_ok=True)
    text = head + ",\n".join(rows) + "\n}}\n"
    (folder / set_name / "times.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for name in SETS:
        record(name, Path(sys.argv[1]) if sys.argv[1:] else HERE)
