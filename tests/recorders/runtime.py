"""Records what the programs in tests/simulator/runtime print on a GPU, when nvcc builds them.

python -m tests.recorders.runtime [FOLDER]
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import RECORDED
from tests.recorders.programs import cublas_flags

PROGRAMS = Path(__file__).parents[1] / "simulator" / "runtime"


def record(name):
    path = PROGRAMS / name
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        subprocess.run(
            ["nvcc", "-w", "-arch=native", path, *cublas_flags(), "-o", program], check=True
        )
        for part in re.findall(r" PART\((\w+)\);", path.read_text()) or [""]:
            done = subprocess.run([program, part], stdout=subprocess.PIPE, text=True)
            yield part or path.stem, done.stdout.splitlines()


if __name__ == "__main__":
    printed = dict([*record("calls.cu"), *record("occupancy.cu")])
    folder = Path(sys.argv[1]) if sys.argv[1:] else RECORDED
    (folder / "runtime.json").write_text(json.dumps(printed, indent=1) + "\n")
