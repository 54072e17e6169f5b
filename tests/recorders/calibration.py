"""Times the launches that the timing model is fitted to.

python -m tests.recorders.calibration [FILE]      needs CuPy and nvcc
"""

import functools
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy
import numpy as np

from course.gpu.stopwatch import seconds_of
from tests.recorded.calibration.launches import CASES, TIMES, Array


def build(case, folder):
    """The cubin, the kernel's symbol and its registers."""
    path = Path(tempfile.mkdtemp(dir=folder), "kernel.cu")
    path.write_text(case.text, encoding="utf-8")
    flags = ["-O3", "-arch=sm_90", "-cubin", "-Xptxas=-v", f"-I{case.path.parent}"]
    cubin = path.with_suffix(".cubin")
    done = subprocess.run(["nvcc", *flags, path, "-o", cubin], capture_output=True, text=True)
    name = case.kernel.partition("<")[0]
    found = re.search(rf"(?s)function '(_Z\d+{name}\w*)'.*?Used (\d+) registers", done.stderr)
    assert found, done.stderr
    return str(cubin), found[1], int(found[2])


def build_all(cases, folder):
    distinct = {case.text: case for case in cases}
    with ThreadPoolExecutor() as pool:
        built = pool.map(functools.partial(build, folder=folder), distinct.values())
        return dict(zip(distinct, built, strict=True))


def as_argument(value, kept):
    if isinstance(value, tuple):
        members = [as_argument(each, kept) for each in value]
        layout = np.dtype([("", each.dtype) for each in members], align=True)
        return np.array([tuple(members)], layout)
    if isinstance(value, Array):
        kept.append(value.made(cupy))
        return np.uint64(kept[-1].data.ptr)
    return {int: np.int32, float: np.float32}.get(type(value), type(value))(value)


def starter(case, cubin, symbol, kept):
    function = cupy.RawModule(path=cubin).get_function(symbol)
    arguments = tuple(as_argument(value, kept) for value in case.arguments)
    return lambda: function(case.grid, case.block, arguments, shared_mem=case.shared_bytes)


def record(cases, built):
    for case in cases:
        cubin, symbol, registers = built[case.text]
        kept = []
        seconds = seconds_of(starter(case, cubin, symbol, kept))
        yield case.name, {"seconds": float(f"{seconds:.4g}"), "registers": registers}


def save(rows, path):
    lines = [f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows]
    Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = record(CASES.values(), build_all(CASES.values(), folder))
        save(rows, sys.argv[1] if sys.argv[1:] else TIMES)
