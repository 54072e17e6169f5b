"""Records what the programs in tests/simulator/libraries print on a GPU, with NVIDIA's own libraries.

python -m tests.recorders.libraries [FOLDER]
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests import RECORDED

PROGRAMS = Path(__file__).parents[1] / "simulator" / "libraries"
LENGTHS = (0, 1, 19, 5003)
ARGUMENTS = {
    # Not on the host, where the Thrust of CUDA 13.0 sorted negative ints after positive ones.
    "algorithms.cu": [f"device {n} 7" for n in LENGTHS],
    "companions.cu": [""],
    "textures.cu": [""],
    "random.cu": ["kernel", "host", "device", "statuses"],
}


def curand_flags():
    """cuRAND may come from a wheel and not with nvcc."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    library = Path(load_nvidia_dynamic_lib("curand").abs_path)
    headers = library.parent.parent / "include"
    return ["-isystem", headers, "-Xlinker", f"{library},-rpath,{library.parent}"]


def record(name):
    printed = {}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        flags = ["-w", "-arch=native", "--extended-lambda", *curand_flags()]
        subprocess.run(["nvcc", *flags, PROGRAMS / name, "-o", program], check=True)
        for arguments in ARGUMENTS[name]:
            done = subprocess.run([program, *arguments.split()], stdout=subprocess.PIPE, text=True)
            printed[f"{name} {arguments}".strip()] = done.stdout.splitlines()
    return printed


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        runs = {key: lines for each in pool.map(record, ARGUMENTS) for key, lines in each.items()}
    folder = Path(sys.argv[1]) if sys.argv[1:] else RECORDED
    (folder / "libraries.json").write_text(json.dumps(runs, indent=1) + "\n")
