import json
import os
import signal
import subprocess
import time
import zipfile
from concurrent import futures

import pytest

from course.classroom import collect, layout, pools
from course.classroom.assignment import choose
from course.classroom.moodle import Worksheet
from course.classroom.tables import read_number
from course.cli import main
from course.errors import CourseError
from tests.built_in import COURSE
from tests.classroom import classes
from tests.classroom.classes import table
from tests.classroom.grader import COUNT, EXERCISES, IDS, command, grade, needs_sandbox

pytestmark = needs_sandbox


def test_messy_moodle_class(tmp_path):
    expected, out = classes.write_class(tmp_path / "class.zip", 32, EXERCISES), tmp_path / "out"
    sheet = ["Identifiant;Nom complet;Statut;Note;Note maximale;Dernière modification (note)"]
    sheet += [f"Participant {each.id};{each.name};Remis;;20,00;-" for each in expected]
    sheet += ["Participant 999;Absent;Pas de travail remis;;20,00;-"]
    (tmp_path / "sheet.csv").write_text("\r\n".join(sheet), encoding="utf-8-sig")
    rows = grade(tmp_path, tmp_path / "class.zip", "--worksheet", tmp_path / "sheet.csv")

    assert list(rows[0]) == ["student", "total", *IDS, "notes"]
    assert classes.surprises(out, expected) == []
    by_habit = {e.habit: row for e in expected for row in rows if f"({e.id})" in row["student"]}
    for habit, words in {
        "duplicated": "best of 3 copies",
        "corrupt": "broken.ipynb",
        "under %%cuda": "a %%cuda cell",
        "raw cell": "would pass tiled-loads",
        "no first line": "would pass tiled-loads",
        "untouched": "is untouched",
        "wrong lesson": "answers to 01-storage-order",
    }.items():
        assert words in by_habit[habit]["notes"]
    assert {"'=1+1 (106)", "Zoë Müller (100)"} < {row["student"] for row in rows}

    most = sum(exercise.points for exercise in EXERCISES)
    filled = [row["Note"] for row in table(out / "moodle.csv", delimiter=";")]
    assert filled == [
        "" if each.total is None else f"{each.total / most * 20:.2f}".replace(".", ",")
        for each in expected
    ] + [""]
    assert "Absent" in classes.section(out, "Missing")

    pages = [path.read_text() for path in [out / "report.html", *(out / "feedback").iterdir()]]
    assert len(pages) == 33 and "broken.zip" in pages[0]
    assert not any("Neil <b>" in p or "Worked solution" in p or "Hint 1" in p for p in pages)
    unreadable = [page for page in pages if "could not be read" in page]
    assert len(unreadable) == 2 and not any("Not attempted" in page for page in unreadable)
    with zipfile.ZipFile(out / "moodle-feedback.zip") as upload:
        assert len(upload.namelist()) == 32
        page = upload.read("Ana María_101_assignsubmission_file_/feedback.html").decode()
        assert f"Ana María (101):\n{expected[1].total:g} of {most} points" in page


def test_canvas_class_resumes_after_a_kill_and_regrades_only_changes(tmp_path):
    expected = classes.write_class(tmp_path / "class.zip", 28, EXERCISES[1:], "canvas")
    (tmp_path / "settings.toml").write_text(f"exercises = {json.dumps(IDS[1:])}")
    marks = tmp_path / "out" / ".marks"

    def saved():
        return {path: path.stat().st_mtime_ns for path in marks.glob("?" * 64)}

    with subprocess.Popen(
        command(
            "grade",
            tmp_path / "class.zip",
            "--out",
            tmp_path / "out",
            "--settings",
            tmp_path / "settings.toml",
        )
    ) as first:
        while len(saved()) < 3 and first.poll() is None:
            time.sleep(0.02)
        first.kill()
    early = saved()
    grade(tmp_path, tmp_path / "class.zip", ids=IDS[1:])
    assert early.items() < (before := saved()).items()
    possible, *rows = table(tmp_path / "out" / "canvas.csv")
    assert possible["Student"] == "Points Possible"
    assert {int(row["ID"]): read_number([*row.values()][3]) for row in rows} == {
        each.id: each.total for each in expected
    }

    with zipfile.ZipFile(tmp_path / "class.zip", "a") as archive:
        archive.writestr("late_999_1_a.ipynb", classes.notebook([COUNT + "return -(-k // tile)"]))
    grade(tmp_path, tmp_path / "class.zip", ids=IDS[1:])
    assert len(saved().items() - before.items()) == 1


def die_on_three(number):
    return os.kill(os.getpid(), signal.SIGKILL) if number == 3 else number


def test_a_worker_that_dies_costs_only_its_own_task():
    results = dict(pools.run_all(pools.local_pool, die_on_three, {n: (n,) for n in range(8)}, ""))
    assert isinstance(results.pop(3), Exception) and results == {n: n for n in range(8) if n != 3}


def test_a_failure_of_the_grader_is_not_a_zero(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "ann.ipynb").write_bytes(classes.notebook([COUNT + "return -(-k // tile)"]))
    arguments = ["grade", str(tmp_path / "in"), "--out", str(tmp_path / "out")]
    with monkeypatch.context() as broken:
        broken.setattr("course.classroom.marks.course_version", lambda: b"not the workers' version")
        assert main(arguments) == 1
    (row,) = table(tmp_path / "out" / "grades.csv")
    assert row["total"] == row["tiled-count"] == "" and "The grader failed" in row["notes"]
    assert main(arguments) == 0 and table(tmp_path / "out" / "grades.csv")[0]["total"] == "1"


def test_a_lost_scheduler_gives_a_message():
    class Cancelling(futures.Executor):
        def submit(self, *_):
            (future := futures.Future()).cancel()
            future.set_running_or_notify_cancel()
            return future

    with pytest.raises(CourseError, match="marks so far are saved"):
        list(pools.run_all(Cancelling, print, {1: ()}, ""))


def test_dask_cluster_with_a_worker_killed_midway(tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = classes.write_class(tmp_path / "class.zip", 40, EXERCISES[1:2])
    (tmp_path / "settings.toml").write_text('exercises = ["tiled-count"]')
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        arguments = [
            "--out",
            tmp_path / "out",
            "--settings",
            tmp_path / "settings.toml",
            "--scheduler",
            cluster.scheduler_address,
        ]
        with subprocess.Popen(command("grade", tmp_path / "class.zip", *arguments)) as grader:
            while (
                len(list((tmp_path / "out" / ".marks").glob("?" * 64))) < 3
                and grader.poll() is None
            ):
                time.sleep(0.02)
            assert grader.poll() is None
            os.kill(victim, signal.SIGKILL)
    assert classes.surprises(tmp_path / "out", expected) == []


def test_links_and_deep_archives_are_not_followed(tmp_path):
    data = classes.notebook([COUNT + "return 1"])
    (tmp_path / "key.ipynb").write_bytes(data)
    for _ in range(4):
        data = classes.zipped({"a.zip": data})
    (tmp_path / "in" / "empty").mkdir(parents=True)
    (tmp_path / "in" / "deep.zip").write_bytes(data)
    (tmp_path / "in" / "link.ipynb").symlink_to(tmp_path / "key.ipynb")
    deep, empty, link = (
        collect.read_student(tmp_path / "in", s, COURSE)
        for s in layout.find_layout(tmp_path / "in", COURSE).students
    )
    assert (
        "nested 3 deep" in deep.problems[0]
        and "no notebook" in empty.problems[0]
        and "is a link" in link.problems[0]
    )
    assert not deep.answers and not link.answers


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lessons": ["nine"]}, "no lesson nine"),
        ({"exercises": ["x"]}, "no exercise"),
        ({"points": {"tiled-grid": "2"}}, "must be a number"),
        ({"exercises": []}, "nothing to grade"),
        ({"credit": {"no-barrier": 0.5}}, "nearest are no-barrier"),
        ({"credit": {"no-barrier-*": 50}}, "from 0 to 1"),
        ({"late_penalty": 0.1}, "percentage"),
    ],
)
def test_bad_settings(settings, words):
    with pytest.raises(CourseError, match=words):
        choose(COURSE, settings)


def test_a_table_that_is_not_a_worksheet_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("name,mark\nAnn,3\n")
    with pytest.raises(CourseError, match="not a Moodle"):
        Worksheet(tmp_path / "a.csv")


@pytest.mark.parametrize("credited", ["axes-swapped", "edges-unwritten"])
def test_a_closer_diagnosis_also_earns_the_credit_of_the_broader_one(tmp_path, credited):
    right = COURSE.solution(COURSE.find("shape-guard"))
    swapped = right.replace("blockIdx.x", "@").replace("blockIdx.y", "blockIdx.x").replace("@", "blockIdx.y")  # fmt: skip
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "ada.ipynb").write_bytes(classes.notebook([f"%%exercise shape-guard\n{swapped}"]))  # fmt: skip
    settings = (
        f'exercises = ["shape-guard"]\n[points]\nshape-guard = 4\n[credit]\n{credited} = 0.25'
    )
    (tmp_path / "a.toml").write_text(settings)
    words = ["grade", tmp_path / "in", "--out", tmp_path / "out", "--settings", tmp_path / "a.toml"]
    assert main(list(map(str, words))) == 0
    assert table(tmp_path / "out" / "grades.csv")[0]["total"] == "1"
