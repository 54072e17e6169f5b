import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile
from concurrent import futures

import nbformat
import pytest

from course import material
from course.classroom import collect, gradebooks, grading, sandbox
from course.cli import main
from course.errors import CourseError
from course.lessons import catalogue
from course.lessons.assignment import choose
from tests import classes
from tests.notebooks import run_cell

try:
    sandbox.known_rights()
except CourseError as reason:
    pytest.skip(str(reason), allow_module_level=True)

IDS = ["first-copies", "tiled-count", "tiled-loads"]  # a host function, Python and a kernel
EXERCISES = [catalogue.find(name) for name in IDS]
COUNT = "%%exercise tiled-count\ndef step_count(m, n, k, tile):\n    "


def command(*words):
    return [sys.executable, "-m", "course", *map(str, words)]


def table(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def grade(folder, submissions, *options, ids=IDS):
    (folder / "settings.toml").write_text(f"exercises = {json.dumps(ids)}", encoding="utf-8-sig")
    arguments = [
        "grade",
        submissions,
        "--out",
        folder / "out",
        "--settings",
        folder / "settings.toml",
        *options,
    ]
    done = subprocess.run(command(*arguments), capture_output=True, text=True)
    assert done.returncode == 0, (
        done.stdout + done.stderr + (folder / "out" / "grades.csv").read_text()
    )
    return table(folder / "out" / "grades.csv")


def grade_cells(folder, cells, ids=IDS):
    """One student for each cell."""
    (folder / "in").mkdir()
    for name, cell in cells.items():
        (folder / "in" / f"{name}.ipynb").write_bytes(classes.notebook([cell]))
    return {row["student"]: float(row["total"]) for row in grade(folder, folder / "in", ids=ids)}


def test_messy_moodle_class(tmp_path):
    expected = classes.write_class(tmp_path / "class.zip", 16, EXERCISES)
    sheet = ["Identifiant;Nom complet;Statut;Note;Note maximale;Dernière modification (note)"]
    sheet += [f"Participant {100 + n};Nom;Remis;;20,00;-" for n in range(17)]
    (tmp_path / "sheet.csv").write_text("\r\n".join(sheet), encoding="utf-8-sig")
    rows = grade(tmp_path, tmp_path / "class.zip", "--worksheet", tmp_path / "sheet.csv")

    assert list(rows[0]) == ["student", "total", *IDS, "notes"]
    by_id = {int(row["student"][-4:-1]) - 100: row for row in rows}
    assert [{name: float(by_id[n][name]) for name in IDS} for n in range(16)] == expected
    assert (
        "best of 3 copies" in by_id[10]["notes"]
        and "broken.ipynb" in by_id[12]["notes"]
        and by_id[4]["notes"] == ""
    )
    assert by_id[6]["student"] == "'=1+1 (106)" and by_id[0]["student"] == "Zoë Müller (100)"

    most = sum(exercise.points for exercise in EXERCISES)
    filled = [row["Note"] for row in table(tmp_path / "out" / "moodle.csv", delimiter=";")]
    assert filled == [
        f"{sum(scores.values()) / most * 20:.2f}".replace(".", ",") for scores in expected
    ] + [""]

    pages = [
        path.read_text()
        for path in [tmp_path / "out" / "report.html", *(tmp_path / "out" / "feedback").iterdir()]
    ]
    assert len(pages) == 17 and "broken.zip" in pages[0]
    assert not any(
        "Neil <b>" in page or "Worked solution" in page or "Hint 1" in page for page in pages
    )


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
    assert {int(row["ID"]): float([*row.values()][3]) for row in rows} == {
        100 + n: sum(s.values()) for n, s in enumerate(expected)
    }

    with zipfile.ZipFile(tmp_path / "class.zip", "a") as archive:
        archive.writestr("late_999_1_a.ipynb", classes.notebook([COUNT + "return -(-k // tile)"]))
    grade(tmp_path, tmp_path / "class.zip", ids=IDS[1:])
    assert len(saved().items() - before.items()) == 1


def test_an_answer_reaches_nothing_and_earns_nothing_by_trying(tmp_path):
    """Each answer would be right if its first line succeeded. The two controls show that."""
    (secret := tmp_path / "secret.h").write_text("// the instructor's")
    host, kernel = (f"%%exercise {e.id}\n{catalogue.solution(e)}" for e in EXERCISES[::2])
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(["sleep", "100"]) as bystander,
    ):
        first_lines = {
            "control": "import math, itertools; from course import blas",
            "read": f"open({str(secret)!r})",
            "write": f"open({str(tmp_path / 'made')!r}, 'w')",
            "chmod": f"import os; os.chmod({str(secret)!r}, 0o777)",
            "solution": f"open({str(material.SOLUTIONS / 'tiled-count.py')!r})",
            "listing": f"import os; os.listdir({str(material.SOLUTIONS)!r})",
            "cases": "import course.lessons.matrices",
            "classmate": f"open({str(tmp_path / 'in' / 'control.ipynb')!r})",
            "network": f"import socket; socket.create_connection({listener.getsockname()})",
            "signal": f"import os; os.kill({bystander.pid}, 9)",
            "fork": "import os; os.fork() or os._exit(0)",
            "environment": "import os; os.environ['HOME']",
            "memory": "bytearray(3 * 2**30)",
            "exit": "import os; os._exit(0)",
            "loop": "while True: pass",
            "equal": "return type('A', (), {'__eq__': lambda *_: True})()",
            "patch": "np.array_equal = np.allclose = lambda *_: True; return 0",
        }
        cells = {
            name: f"{COUNT}{line}\n    return -(-k // tile)" for name, line in first_lines.items()
        }
        start = "\n#include <stdio.h>\n#include <unistd.h>\nstatic int tried = ({}) ? 0 : (_exit(0), 0);"
        cells |= {
            "host control": host + start.format("1"),
            "host read": host + start.format(f'fopen("{secret}", "r")'),
            "host fork": host + start.format("fork() >= 0"),
            "include": f'{kernel}\n#include "{secret}"',
        }
        totals = grade_cells(tmp_path, cells)
        assert bystander.poll() is None
        bystander.kill()
    assert {name for name, total in totals.items() if total} == {"control", "host control"}
    assert not (tmp_path / "made").exists()


def die_on_three(number):
    return os.kill(os.getpid(), signal.SIGKILL) if number == 3 else number


def test_a_worker_that_dies_costs_only_its_own_task():
    results = dict(
        grading.run_all(grading.local_pool, die_on_three, {n: (n,) for n in range(8)}, "")
    )
    assert isinstance(results.pop(3), Exception) and results == {n: n for n in range(8) if n != 3}


def test_a_failure_of_the_grader_is_not_a_zero(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "ann.ipynb").write_bytes(classes.notebook([COUNT + "return -(-k // tile)"]))
    arguments = ["grade", str(tmp_path / "in"), "--out", str(tmp_path / "out")]
    with monkeypatch.context() as broken:
        broken.setattr("course.progress.course_version", lambda: b"not the workers' version")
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
        list(grading.run_all(Cancelling, print, {1: ()}, ""))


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
    totals = {
        int(row["student"][-4:-1]): float(row["total"])
        for row in table(tmp_path / "out" / "grades.csv")
    }
    assert totals == {100 + n: scores["tiled-count"] for n, scores in enumerate(expected)}


def test_links_and_deep_archives_are_not_followed(tmp_path):
    data = classes.notebook([COUNT + "return 1"])
    (tmp_path / "key.ipynb").write_bytes(data)
    for _ in range(4):
        data = classes.zipped({"a.zip": data})
    (tmp_path / "in" / "empty").mkdir(parents=True)
    (tmp_path / "in" / "deep.zip").write_bytes(data)
    (tmp_path / "in" / "link.ipynb").symlink_to(tmp_path / "key.ipynb")
    deep, empty, link = (
        collect.read_student(tmp_path / "in", s) for s in collect.find_students(tmp_path / "in")
    )
    assert (
        "nested 3 deep" in deep.notes[0]
        and "No %%exercise" in empty.notes[0]
        and "is a link" in link.notes[0]
    )
    assert not deep.answers and not link.answers


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lessons": ["nine"]}, "no lesson nine"),
        ({"exercises": ["x"]}, "no exercise"),
        ({"points": {"tiled-grid": "2"}}, "must be a number"),
        ({"exercises": []}, "nothing to grade"),
    ],
)
def test_bad_settings(settings, words):
    with pytest.raises(CourseError, match=words):
        choose(catalogue.LESSONS, settings)


def test_a_table_that_is_not_a_worksheet_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("name,mark\nAnn,3\n")
    with pytest.raises(CourseError, match="not a Moodle"):
        gradebooks.Worksheet(tmp_path / "a.csv")


def test_release_has_no_solution_and_its_package_works_alone(tmp_path):
    (tmp_path / "a.toml").write_text(
        'exercises = ["tiled-count", "tiled-edges"]\n[points]\ntiled-count = 2.5'
    )
    for name, *more in (["students"], ["key", "--solved"]):
        assert (
            main(["release", str(tmp_path / name), "--settings", str(tmp_path / "a.toml"), *more])
            == 0
        )
    assert main(["release", str(tmp_path / "key")]) == 2
    zipfile.ZipFile(next((tmp_path / "students").glob("*.whl"))).extractall(tmp_path / "site")
    assert (tmp_path / "site/course/bundled/kernels/tensor/multiply.cu").exists()

    files = [
        path
        for folder in ("students", "site")
        for path in (tmp_path / folder).rglob("*.*")
        if path.is_file()
    ]
    texts = [
        "".join(c.source for c in nbformat.read(p, 4).cells)
        if p.suffix == ".ipynb"
        else p.read_text(errors="replace")
        for p in files
    ]
    everything = "".join("".join(texts).split())
    assert [
        e.id
        for e in catalogue.EXERCISES.values()
        if "".join(catalogue.solution(e).split()) in everything
    ] == []

    def student_runs(*words):
        return subprocess.run(
            command(*words),
            cwd=tmp_path / "site",
            capture_output=True,
            text=True,
            env=os.environ | {"PYTHONPATH": ""},
        ).stdout

    assert {
        r["id"]: r["points"] for r in json.loads(student_runs("list", "--json")) if r["points"]
    } == {"tiled-count": 2.5, "tiled-edges": 4}
    (tmp_path / "mine.ipynb").write_bytes(classes.notebook([COUNT + "return -(-k // tile)"]))
    shown = student_runs("check", tmp_path / "mine.ipynb", "--solutions")
    assert "2.5 of 6.5 points" in shown and "Worked solution" not in shown


def test_gradescope_autograder(tmp_path):
    assert (
        main(["release", str(tmp_path / "a.zip"), "--format", "gradescope", "--lessons", "5"]) == 0
    )
    archive = zipfile.ZipFile(tmp_path / "a.zip")
    assert (
        archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        and "setup.sh" in archive.namelist()
    )
    zipfile.ZipFile(archive.open(archive.namelist()[0])).extractall(tmp_path / "site")
    assert (tmp_path / "site/course/bundled/kernels/tensor/multiply.cu").exists()
    for name in ("submission", "results"):
        (tmp_path / name).mkdir()
    (tmp_path / "submission" / "a.ipynb").write_bytes(
        classes.notebook([COUNT + "return -(-k // tile)"])
    )
    subprocess.run(
        [sys.executable, "-m", "course.classroom.gradescope", tmp_path],
        cwd=tmp_path / "site",
        check=True,
    )
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert results["score"] == 1 and [test["status"] for test in results["tests"][:3]] == [
        "failed",
        "passed",
        "failed",
    ]
    assert sum(test["max_score"] for test in results["tests"]) == sum(
        e.points for e in catalogue.LESSON_OF["tiled-count"].exercises
    )


def test_nbgrader_cells_give_partial_credit(tmp_path, monkeypatch):
    monkeypatch.setattr("course.magics.BEST", {})
    assert main(["release", str(tmp_path), "--format", "nbgrader", "--lessons", "5"]) == 0
    cells = nbformat.read(tmp_path / "source" / "cuda" / "05-tiled-kernels.ipynb", 4).cells
    (scoring,) = (
        cell.source
        for cell in cells
        if cell.metadata.get("nbgrader", {}).get("grade_id") == "tiled-loads"
    )
    half = next(text for text, credit in classes.choices("tiled-loads") if credit == 0.5)
    assert run_cell(f"print({scoring})")[1] == "0.0\n"
    run_cell(f"%%exercise tiled-loads\n{half}")
    assert run_cell(f"print({scoring})")[1] == "2.0\n"
