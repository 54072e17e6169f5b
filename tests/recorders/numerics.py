"""Records what the kernels in tests/simulator/numerics give on a GPU, with the toolkit's own headers.

python -m tests.recorders.numerics [FOLDER]      needs nvcc and CuPy
"""

import json
import multiprocessing
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy
import numpy as np

from tests import RECORDED
from tests.simulator import numerics


def build(name, folder):
    """The compiled file, and the names of its kernels."""
    cubin = Path(folder, name).with_suffix(".cubin")
    nvcc = ["nvcc", "-w", "-arch=native", "-cubin", numerics.HERE / name, "-o", cubin]
    subprocess.run(nvcc, check=True)
    kernels = set(re.findall(rb"\.text\.([a-z]\w+)", cubin.read_bytes()))
    return str(cubin), sorted(kernel.decode() for kernel in kernels)


def run(module, kernel):
    grid, block, arrays = numerics.launch_of(kernel)
    arguments = tuple(map(cupy.asarray, arrays))
    module.get_function(kernel)((grid,), (block,), arguments)
    return arguments[-1].get()


def least_alignment(path, kernel, varied):
    """The fewest bytes of offset, or of padding, that work. A fault spoils the process, so it comes last."""
    function = cupy.RawModule(path=path).get_function(kernel)
    element = numerics.bits_in(kernel.partition("__")[2]) // 8
    size = 16
    while size >= element:
        memory, wrong = cupy.zeros(numerics.PROBE_BYTES, "u1"), cupy.zeros(1, "i4")
        offset, padding = (size, 0) if varied == "offset" else (0, size)
        try:
            function((1,), (32,), (memory, wrong, np.int32(offset), np.int32(padding)))
            if wrong.get()[0]:
                return {"bytes": 2 * size, "with_fewer": "wrong elements"}
        except cupy.cuda.runtime.CUDARuntimeError:
            return {"bytes": 2 * size, "with_fewer": "fault"}
        size //= 2
    return {"bytes": element}


def alignments(path, kernels):
    probes = [(path, kernel, varied) for kernel in kernels for varied in ("offset", "padding")]
    with multiprocessing.Pool(4, maxtasksperchild=1) as pool:
        found = pool.starmap(least_alignment, probes, chunksize=1)
    names = [f"{kernel} {varied}" for _, kernel, varied in probes]
    return dict(zip(names, found, strict=True))


def main(folder):
    with tempfile.TemporaryDirectory() as built, ThreadPoolExecutor() as pool:
        probes, *others = pool.map(lambda f: build(f, built), ["alignment.cu", *numerics.FILES])
        text = json.dumps(alignments(*probes), indent=1)  # first, since a fork cannot inherit CUDA
        (folder / "wmma-alignment.json").write_text(text + "\n")
        results = {}
        for name, (path, kernels) in zip(numerics.FILES, others, strict=True):
            module = cupy.RawModule(path=path)
            for kernel in kernels:
                results[f"{name} {kernel}"] = numerics.summary(kernel, run(module, kernel))
    np.savez_compressed(folder / "numerics.npz", **results)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED)
