"""Records what the programs in tests/simulator/programs print on a GPU, when nvcc builds them.

python -m tests.recorders.programs [FOLDER]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import RECORDED

PROGRAMS = Path(__file__).parents[1] / "simulator" / "programs"
ARGUMENTS = {"statuses.cu": ["calls", "host", "misaligned", "trap", "blas"]}


def cublas_flags():
    """cuBLAS may come from a wheel and not with nvcc."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    library = Path(load_nvidia_dynamic_lib("cublas").abs_path)
    return [
        "-isystem",
        library.parent.parent / "include",
        "-Xlinker",
        f"{library},-rpath,{library.parent}",
    ]


def record(path):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        subprocess.run(
            ["nvcc", "-w", "-arch=native", path, *cublas_flags(), "-o", program], check=True
        )
        for argument in ARGUMENTS.get(path.name, [""]):
            done = subprocess.run([program, *argument.split()], stdout=subprocess.PIPE, text=True)
            yield f"{path.name} {argument}".strip(), done.stdout.splitlines()


if __name__ == "__main__":
    printed = dict(run for path in sorted(PROGRAMS.glob("*.cu")) for run in record(path))
    folder = Path(sys.argv[1]) if sys.argv[1:] else RECORDED
    (folder / "programs.json").write_text(json.dumps(printed, indent=1) + "\n")
