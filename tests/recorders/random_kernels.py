"""Records a digest of what a real GPU gives for each random kernel, built by nvcc.

python -m tests.recorders.random_kernels [FOLDER]      needs nvcc and CuPy
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy

from tests import RECORDED
from tests.recorders import kernels as record
from tests.simulator import conformance


def main(folder):
    samples = [conformance.random_sample(seed) for seed in range(conformance.RANDOM_KERNELS)]
    with ThreadPoolExecutor() as pool:
        modules = list(pool.map(record.build, [sample.source for sample in samples]))
    digests = []
    for sample, module in zip(samples, modules, strict=True):
        x, out = map(cupy.asarray, sample.make_arguments(None))
        module.get_function(sample.kernel)((sample.grid,), (sample.block,), (x, out))
        digests.append(conformance.digest(out.get()))
    (folder / "random.json").write_text(json.dumps(digests, indent=0) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED)
