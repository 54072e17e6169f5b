"""Records the GPU's time for each tiling and number of slices, on shapes of the tuning draw.

python -m tests.recorders.tilings [FILE [SHAPES]]      needs CuPy
"""

import gzip
import json
import sys
from pathlib import Path

import cupy
import numpy as np

from course.gpu import device
from course.tuned import arrays, calls, cases, choices, measure, on_gpu, products
from course.tuned.tilings import PACES
from tests import RECORDED

CALLS = 3
PAUSE = cupy.RawKernel(
    'extern "C" __global__ void pause(int cycles) {'
    "long long start = clock64(); while (clock64() - start < cycles); }",
    "pause",
)


def microseconds(plan, a, b, c):
    start, before, after = on_gpu.starter(plan, 0), cupy.cuda.Event(), cupy.cuda.Event()
    PAUSE((1,), (1,), (np.int32(200_000),))  # while Python queues the calls
    before.record()
    for _ in range(CALLS):
        start(a, b, c, 1, 0)
    after.record()
    after.synchronize()
    return round(1000 * cupy.cuda.get_elapsed_time(before, after) / CALLS, 2)


def row_of(case):
    given = measure.operands(case)
    layouts = [arrays.Layout(each.shape, each.strides, each.dtype) for each in given]
    product = products.arranged(*calls.operands_of(layouts))
    times = [
        (tiling, slices, microseconds(products.tiled(product, tiling, slices), *given))
        for tiling in PACES
        for slices in choices.slice_counts(product.problem, tiling, on_gpu.card(0).processors)
    ]
    best = min(time for *_, time in times)
    return {"problem": product.problem, "times": [each for each in times if each[2] < 2 * best]}


def main(path=RECORDED / "tilings.json.gz", count=780):
    rows = [row_of(case) for case in cases.drawn("drawn", cases.TUNING_SEED, int(count))]
    text = json.dumps({"gpu": device.status().name, "rows": rows})
    Path(path).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
