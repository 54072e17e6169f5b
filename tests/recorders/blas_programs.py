"""Records what the programs in tests/blas/programs print on a GPU, when nvcc builds them.

python -m tests.recorders.blas_programs [FOLDER]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import RECORDED
from tests.recorders.programs import cublas_flags

PROGRAMS = Path(__file__).parents[1] / "blas" / "programs"
ARGUMENTS = {
    "routines.cu": ["right", "wrong"],
    "lt.cu": [
        "right",
        "wrong",
        "null-A",
        "null-C",
        "null-D",
        "null-C-layout",
        "null-layout",
        "types",
    ],
}


def record(name):
    from cuda.pathfinder import load_nvidia_dynamic_lib

    libraries = [*cublas_flags(), "-Xlinker", load_nvidia_dynamic_lib("cublasLt").abs_path]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        subprocess.run(["nvcc", "-w", PROGRAMS / name, *libraries, "-o", program], check=True)
        for argument in ARGUMENTS[name]:
            done = subprocess.run([program, argument], stdout=subprocess.PIPE, text=True)
            yield f"{name} {argument}", done.stdout.splitlines()


if __name__ == "__main__":
    printed = dict(run for name in ARGUMENTS for run in record(name))
    folder = Path(sys.argv[1]) if sys.argv[1:] else RECORDED
    (folder / "cublas-programs.json").write_text(json.dumps(printed, indent=1) + "\n")
