"""Grading a class; beside real nbgrader on the same submissions, if that is installed."""

import csv
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import nbformat
import psutil

from course.checking.cells import parse_cell
from tests.built_in import COURSE
from tests.classroom import classes

LESSON = COURSE.lesson_of["tiled-edges"]
COMMAND = [sys.executable, "-m", "course"]


def measure(command: list[Any], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak memory of all its processes together, in MiB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.Error:
            continue
        time.sleep(0.1)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak / 2**20


def totals(path: Path) -> list[float]:
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    return [
        float(row["total"])
        for row in sorted(rows, key=lambda row: int(row["student"].strip(")").rpartition("(")[2]))
    ]


def messy_class(folder: Path, size: int, names: list[str], output: int = 0) -> None:
    exercises = [COURSE.find(name) for name in names]
    expected = classes.write_class(folder / "class.zip", size, exercises, large_output=output)
    (folder / "chosen.toml").write_text(f"exercises = {names}")
    out = tempfile.mkdtemp(dir=folder)
    seconds, peak = measure(
        [*COMMAND, "grade", "class.zip", "--out", out, "--settings", "chosen.toml"], folder
    )
    surprises = classes.surprises(Path(out), expected)
    planted = [{each.id, each.copied_from} for each in expected if each.copied_from]
    on_top = sum(pair in planted for pair in classes.similar_ids(Path(out))[: len(planted)])
    print(
        f"{size} students, {len(names)} exercises: {seconds:.0f} s, {peak:.0f} MiB; "
        f"{len(surprises)} grades or flags not as expected; {on_top} of {len(planted)} copies on top",
        *surprises[:5],
        sep="\n",
        flush=True,
    )


def beside_nbgrader(folder: Path, size: int) -> None:
    measure([*COMMAND, "release", "nb", "--lessons", LESSON.id, "--format", "nbgrader"], folder)
    root, nbgrader, expected = folder / "nb", [sys.executable, "-m", "nbgrader"], []
    measure([*nbgrader, "generate_assignment", "cuda"], root)
    for number in range(size):
        book = nbformat.read(root / "release" / "cuda" / f"{LESSON.id}.ipynb", 4)
        cells, scores = classes.answers(random.Random(number), number, LESSON.exercises)
        for cell in book.cells:
            cell.source = (
                cells[answer.exercise] if (answer := parse_cell(cell.source)) else cell.source
            )
        (own := root / "submitted" / f"{number}" / "cuda").mkdir(parents=True)
        nbformat.write(book, own / f"{LESSON.id}.ipynb")
        expected.append(sum(scores.values()))
    theirs, _ = measure([*nbgrader, "autograde", "cuda"], root)
    ours, _ = measure([*COMMAND, "grade", "submitted", "--out", "out"], root)
    query = """select sum(auto_score) from grade join submitted_notebook n on n.id = grade.notebook_id
        join submitted_assignment a on a.id = n.assignment_id group by student_id order by student_id + 0"""
    scored = [total for (total,) in sqlite3.connect(root / "gradebook.db").execute(query)]
    agree = scored == expected == totals(root / "out" / "grades.csv")
    print(
        f"{size} students: nbgrader {theirs:.0f} s, ours {ours:.1f} s, ratio {theirs / ours:.1f}; same scores: {agree}",
        flush=True,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if shutil.which("nbgrader"):
            for size in (24, 100):
                beside_nbgrader(Path(tempfile.mkdtemp(dir=folder)), size)
        messy_class(folder, 300, [exercise.id for exercise in LESSON.exercises], 200 * 10**6)
        for size in (300, 3000):
            messy_class(folder, size, ["tiled-padding"])
