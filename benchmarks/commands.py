"""Each command, from the shell's point of view: the best of three runs."""

import tempfile
from pathlib import Path

from benchmarks.timing import python
from course.system import material

LESSON = "05-tiled-kernels"
COMMANDS: list[list[object]] = [
    ["--help"],
    ["list"],
    ["doctor"],
    ["status", "key"],
    ["check", f"key/{LESSON}.ipynb"],
    ["run", material.KERNELS / "first_program.cu"],
    ["bench", "--recorded"],
    ["verify", LESSON],
    ["release", "out{}"],
    ["grade", "key", "--out", "out{}", "--lessons", LESSON],
]


def main() -> None:
    print(f"import course: {min(python('-c', 'import course') for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python("-m", "course", "release", "key", "--solved", cwd=folder)
        for words in COMMANDS:
            runs = ([str(w).format(f"-{words[0]}-{run}") for w in words] for run in range(3))
            taken = min(python("-m", "course", *each, cwd=folder) for each in runs)
            print(f"course {words[0]}: {taken:.2f} s")
