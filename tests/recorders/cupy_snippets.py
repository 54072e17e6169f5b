"""Records what real CuPy gives for each snippet, and how long some of its operations take.

python -m tests.recorders.cupy_snippets [FILE]
"""

import json
import multiprocessing
import sys
from pathlib import Path

import numpy as np

from tests import RECORDED
from tests.cupy_subset import snippets, timed


def main(path):
    every = snippets.all_snippets()
    with multiprocessing.get_context("spawn").Pool() as pool:  # each operation compiles a kernel
        outputs = pool.map(snippets.output_of, every, chunksize=4)
    import cupy

    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    recording = {"card": card, "cupy": cupy.__version__, "numpy": np.__version__}
    recording["outputs"] = dict(zip(every, outputs, strict=True))
    recording["seconds"] = {job: timed.seconds_of(job, repeats=20) for job in timed.JOBS}
    path.write_text(json.dumps(recording, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED / "cupy.json")
