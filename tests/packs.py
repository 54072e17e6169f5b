"""Writes packs for the tests, and runs commands as people with other installations would."""

import os
import subprocess
import sys
import textwrap
import zipfile

from course.cli import main
from tests.notebooks import save

SUMS = """
import numpy as np

from course.authoring import Budget, Lesson, built_in_exercise, ceil_div, gives, simple_exercise

ADVICE = ["Which half of the threads is still at work?"]
UNASSIGNED = "a question for next year"

SUMS = simple_exercise(
    "block-sums",
    "Sum each block",
    "__global__ void block_sums(const float *x, float *sums, int n);",
    sizes={"n": (1, 3000)},
    inputs=lambda n: {"x": n},
    # A remark about halving the stride
    reference=lambda x: np.add.reduceat(x, range(0, len(x), 128)),
    launch=lambda n: (ceil_div(n, 128), 128),
    grader_cases=[{"n": 7777}],
    misconceptions=[
        gives("first-only", "Only one element counts", "The others never reach thread zero.",
              lambda trial: trial["x"][::128]),
    ],
    hints=ADVICE,
    explanation="A tree needs seven rounds for this block.",
    points=4,
)
LESSON = Lesson("02-sums", "Sums", [SUMS, built_in_exercise("tiled-count", points=2)])
"""
SUMS_SOLUTION = """\
__global__ void block_sums(const float* x, float* sums, int n) {
    __shared__ float part[128];
    int t = threadIdx.x, i = blockIdx.x * 128 + t;
    part[t] = i < n ? x[i] : 0.0f;
    for (int half = 64; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) part[t] += part[t + half];
    }
    if (t == 0) sums[blockIdx.x] = part[0];
}
"""
SUMS_KNOWN = '[[wrong]]\ndiagnosis = "first-only"\nedits = [["half > 0", "half < 0"]]\n'
STARTERS = [
    "%%exercise block-sums\n__global__ void block_sums(const float* x, float* sums, int n) {}",
    "%%exercise tiled-count\ndef step_count(m, n, k, tile):\n    return 0",
]
RIGHT = f"%%exercise block-sums\n{SUMS_SOLUTION}"
RIGHT_AT_HOME = RIGHT.replace("i < n ?", "i < n && i < 4000 ?")
RACY = RIGHT.replace("__syncthreads();", "")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")


def sums_pack(folder):
    """The pack from `course new`, with a second lesson."""
    assert main(["new", str(folder)]) == 0
    write(folder / "lessons" / "sums.py", SUMS)
    write(folder / "solutions" / "02-sums" / "block-sums.cu", SUMS_SOLUTION)
    write(folder / "solutions" / "02-sums" / "block-sums.toml", SUMS_KNOWN)
    save(folder / "notebooks" / "02-sums.ipynb", "%load_ext course", *STARTERS)
    return folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def course(*words):
    return main(list(map(str, words)))


def install(wheel, site):
    """It gives a function that runs Python with only that wheel's `course`."""
    zipfile.ZipFile(wheel).extractall(site)

    def python(*words, **options):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, "-P", *map(str, words)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, **options)

    return python


def all_bytes(file):
    """Of a file and, if it is a zip, of everything in it."""
    if not zipfile.is_zipfile(file):
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def everything_in(folder):
    return b"".join(all_bytes(path) for path in folder.rglob("*") if path.is_file())
