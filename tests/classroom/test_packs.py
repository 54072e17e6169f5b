"""Grading an instructor's own lessons."""

import shutil
import subprocess

import pytest

from tests import packs
from tests.classroom.classes import table
from tests.classroom.grader import command, needs_sandbox
from tests.notebooks import save

pytestmark = needs_sandbox
CELLS = {"ann": packs.RIGHT, "bob": packs.RIGHT_AT_HOME, "cy": packs.RACY}


@pytest.fixture
def folder(tmp_path):
    """Each student hands in the whole release."""
    pack = packs.sums_pack(tmp_path / "pack")
    assert packs.course("release", tmp_path / "week", "--pack", pack, "--lessons", 2) == 0
    for name, cell in CELLS.items():
        shutil.copytree(tmp_path / "week", tmp_path / "in" / name)
        save(tmp_path / "in" / name / "02-sums.ipynb", cell, packs.STARTERS[1])
    return tmp_path


def grade(folder, *words):
    return subprocess.run(
        command("grade", "--out", "out", *words), cwd=folder, capture_output=True, text=True
    )


def totals(folder, *words):
    done = grade(folder, *words)
    assert not done.returncode, done.stdout + done.stderr
    return [float(row["total"]) for row in table(folder / "out" / "grades.csv")]


def test_marks_last_until_their_exercise_changes(folder):
    def marks():
        return {
            path: path.stat().st_mtime_ns for path in (folder / "out" / ".marks").glob("?" * 64)
        }

    assert totals(folder, "in", "--pack", "pack") == [4, 0, 0]
    assert "n = 7777" in (folder / "out" / "feedback" / "bob.html").read_text()
    before = marks()
    packs.edit(folder / "pack" / "lessons" / "vectors.py", "Count the", "Number the")
    assert totals(folder) == [4, 0, 0] and marks() == before
    packs.edit(folder / "pack" / "lessons" / "sums.py", "7777", "3777")
    assert totals(folder) == [4, 4, 0] and not marks().keys() & before.keys()

    packs.edit(folder / "pack" / "lessons" / "sums.py", "len(x)", "len(y)")
    assert "sums.py, line 16" in grade(folder).stderr
    (folder / "pack").rename(folder / "moved")
    assert "no longer at" in grade(folder).stderr
    assert float(table(folder / "out" / "grades.csv")[1]["total"]) == 4


def test_no_pack_is_taken_from_a_submission(folder):
    planted = folder / "in" / "bob" / "pack"
    shutil.copytree(folder / "pack", planted)
    shutil.rmtree(planted / "solutions")
    packs.write(planted / "lessons" / "mine.py", f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "in" / "bob" / ".course-pack").write_text(str(planted))
    assert "--pack" in grade(folder, "in").stderr
    assert "among the submissions" in grade(folder, "in", "--pack", planted).stderr
    assert "release cannot stand in" in grade(folder, "in", "--pack", "week").stderr
    assert totals(folder, "in", "--pack", "pack", "--lessons", 2) == [4, 0, 0]
    assert not (folder / "ran").exists()


def test_an_exams_causes_go_to_the_instructor_alone(folder):
    packs.write(folder / "exam.toml", 'exam = true\n[credit]\n"no-barrier-*" = 0.25')
    assert totals(folder, "in", "--pack", "pack", "--settings", "exam.toml") == [4, 0, 1]
    pages = "".join(path.read_text() for path in (folder / "out" / "feedback").iterdir())
    assert "Likely cause" not in pages and "seven rounds" not in pages
    assert "no-barrier-after-load" in (folder / "out" / "report.html").read_text()


def test_a_dask_worker_needs_no_copy_of_the_pack(folder):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        assert totals(folder, "in", "--pack", "pack", "--scheduler", cluster.scheduler_address) == [
            4,
            0,
            0,
        ]
