"""Records what a real GPU does, for the tests to hold the simulator to.

    python -m tests.recorders.kernels [FOLDER]      needs nvcc, ncu and CuPy

Kernels are built by nvcc with the toolkit's own headers, so nothing of the course is in the answers.
"""

import csv
import io
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy
import numpy as np

from tests import RECORDED
from tests.simulator import conformance

METRICS = {
    "load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "bank_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
}


def build(source):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.cu")
        path.write_text(source.text, encoding="utf-8")
        cubin = path.with_suffix(".cubin")
        subprocess.run(
            ["nvcc", "-w", "-arch=native", "-cubin", *source.flags, path, "-o", cubin], check=True
        )
        module = cupy.RawModule(path=str(cubin))
        module.compile()
        return module


def run(samples):
    sources = list(dict.fromkeys(sample.source for sample in samples.values()))
    with ThreadPoolExecutor() as pool:
        modules = dict(zip(sources, pool.map(build, sources), strict=True))
    results = {}
    for name, sample in samples.items():
        launch = sample.launch()
        arguments = [
            cupy.asarray(a) if isinstance(a, np.ndarray) else np.int32(a)
            for a in sample.arguments()
        ]
        kernel = modules[sample.source].get_function(launch.kernel.symbol)
        kernel(launch.grid, launch.block, tuple(arguments), shared_mem=launch.shared_bytes)
        results[name] = conformance.outputs(sample, [cupy.asnumpy(a) for a in arguments])
    return results


def child(function, *prefix):
    command = [*prefix, sys.executable, "-c", f"from tests.record import *; {function}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def profile():
    ncu = [
        "ncu",
        "--csv",
        "--page",
        "raw",
        "--clock-control",
        "none",
        "--metrics",
        ",".join(METRICS.values()),
    ]
    text = child("run(conformance.COUNTS)", *ncu)
    _, *rows = csv.DictReader(io.StringIO(text[text.index('"ID"') :]))
    return {
        name: {counter: int(row[metric].replace(",", "")) for counter, metric in METRICS.items()}
        for name, row in zip(conformance.COUNTS, rows, strict=True)
    }


def main(folder):
    np.savez_compressed(folder / "kernels.npz", **run(conformance.BITS))
    facts = {
        "gpu": cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(),
        "cuda": cupy.cuda.runtime.runtimeGetVersion(),
        "printing": child("run({'': conformance.BITS['printing']})"),
        "counts": profile(),
    }
    (folder / "kernels.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED)
