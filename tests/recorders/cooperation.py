"""Records what the kernels in tests/simulator/cooperation give on a GPU, with NVIDIA's own headers.

python -m tests.recorders.cooperation [FOLDER]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests import RECORDED
from tests.simulator import cooperation


def results(path):
    """Of each kernel in a file of PTX or machine code."""
    import cupy

    module = cupy.RawModule(path=str(path), enable_cooperative_groups=True)
    for name in cooperation.KERNELS:
        x, out = map(cupy.asarray, cooperation.arguments())
        module.get_function(name)(cooperation.GRID, cooperation.BLOCK, (x, out))
        yield name, out.get()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else RECORDED
    with tempfile.TemporaryDirectory() as temporary:
        built = Path(temporary, "kernels.cubin")
        flags = ["-w", "-arch=native", "-cubin", "-fmad=false"]
        subprocess.run(["nvcc", *flags, cooperation.SOURCE, "-o", built], check=True)
        np.savez_compressed(folder / "cooperation.npz", **dict(results(built)))
