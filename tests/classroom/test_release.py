"""What each kind of release holds, and that it works with nothing but its own wheel."""

import json
import os
import re
import runpy
import zipfile

import nbformat
import pytest

from course.jupyter import lessons
from tests import packs
from tests.built_in import COURSE
from tests.classroom import classes
from tests.classroom.grader import COUNT, NO_LANDLOCK, needs_sandbox
from tests.notebooks import run_cell, save
from tests.packs import course, everything_in, install

RIGHT_COUNT = COUNT + "return -(-k // tile)"
RUN_NOTEBOOK = """
import sys, matplotlib, nbformat, IPython
matplotlib.use("agg")
shell = IPython.InteractiveShell.instance()
for cell in nbformat.read(sys.argv[1], 4).cells:
    if cell.cell_type == "code":
        shell.run_cell(cell.source).raise_error()
"""


def release(out, settings="", *options):
    (path := out.with_suffix(".toml")).write_text(settings)
    assert course("release", out, "--settings", path, *options) == 0
    return out


def teaching(exercises):
    return [
        text for each in exercises for text in (*each.hints, each.explanation) if len(text) > 60
    ]


def test_a_release_holds_only_what_was_assigned(tmp_path):
    out = release(tmp_path / "week5", "lessons = [5]")
    held = everything_in(out)
    assigned = COURSE.find_lesson(5).exercises
    others = [each for each in COURSE.exercises.values() if each not in assigned]
    assert all(text.encode() in held for text in teaching(assigned))
    assert [text for text in teaching(others) if text.encode() in held] == []
    bare = re.sub(rb"\s", b"", held)
    assert [
        e.id
        for e in COURSE.exercises.values()
        if "".join(COURSE.solution(e).split()).encode() in bare
    ] == []
    assert [path.name for path in (out / "kernels").iterdir()] == ["tiled_square.cu"]
    assert b"first_dgemm" not in held and os.fsencode(COURSE.folder) not in held


@pytest.mark.slow
def test_one_installation_serves_every_week(tmp_path):
    pack = packs.sums_pack(tmp_path / "pack")
    weeks = [
        release(tmp_path / "exam", "lessons = [2]\nexam = true", "--pack", pack),
        release(
            tmp_path / "week5",
            'exercises = ["tiled-count", "tiled-edges"]\n[points]\ntiled-count = 2.5',
        ),
        release(tmp_path / "week9", "lessons = [9]"),
    ]
    python = install(next(weeks[0].glob("*.whl")), tmp_path / "site")
    save(weeks[0] / "02-sums.ipynb", packs.RIGHT, RIGHT_COUNT)
    save(weeks[1] / "05-tiled-kernels.ipynb", RIGHT_COUNT)
    shown = python("-m", "course", "check", "--solutions", *tmp_path.glob("*/0[25]*.ipynb")).stdout
    assert "8.5 of 12.5 points" in shown and "Worked solution" not in shown
    rows = json.loads(python("-m", "course", "list", "--json", cwd=weeks[1]).stdout)
    assert {r["id"]: r["points"] for r in rows if r["points"]} == {
        "tiled-count": 2.5,
        "tiled-edges": 4,
    }

    key = release(tmp_path / "key", "lessons = [9]", "--solved") / "09-tensor-cores.ipynb"
    done = python("-c", RUN_NOTEBOOK, key, cwd=weeks[2])
    assert done.stdout.count("PASSED") == 8, done.stdout[-2000:] + done.stderr
    assert ".checks file" in python("-m", "course", "list", cwd=tmp_path).stderr
    assert "whole course" in python("-m", "course", "new", "x", cwd=tmp_path).stderr


def test_an_exam_withholds_help_from_files_and_screen(tmp_path, monkeypatch):
    pack = packs.sums_pack(tmp_path / "pack")
    book = nbformat.read(path := pack / "notebooks" / "02-sums.ipynb", 4)
    book.cells[1].outputs = [nbformat.v4.new_output("stream", text="what the author saw")]
    nbformat.write(book, path)
    secrets = [
        "Which half",
        "seven rounds",
        "never reach thread",
        "Only one element",
        "Threads run in no fixed",
    ]
    secrets += teaching([COURSE.find("tiled-count")])
    never = [
        "7777",
        "next year",
        "remark about halving",
        "part[t + half]",
        "author saw",
        "vector-scale",
        "ceil_div(k, tile)",
    ]
    homework = everything_in(release(tmp_path / "homework", "lessons = [2]", "--pack", pack))
    exam = everything_in(
        out := release(tmp_path / "exam", "lessons = [2]\nexam = true", "--pack", pack)
    )
    assert [text for text in secrets if text.encode() not in homework] == []
    assert [text for text in never[1:] if text.encode() in homework] == []
    assert [text for text in secrets + never[1:] if text.encode() in exam] == []
    assert (7777).to_bytes(2, "little") not in packs.all_bytes(out / "02-sums.checks")

    monkeypatch.setattr(lessons, "NOTEBOOKS_FOLDER", out)
    _, text, html = run_cell(packs.RACY)
    assert "FAILED" in text and "no barrier between" in " ".join(text.split())
    assert not re.search(r"(?i)hint|likely cause|syncthreads", text + html)
    assert "no hints" in run_cell('course.hint("block-sums")')[1]
    assert "solution" not in run_cell(RIGHT_COUNT)[1]


def test_what_would_give_an_answer_away_is_refused(tmp_path, capsys):
    pack = packs.sums_pack(tmp_path / "pack")
    packs.edit(
        pack / "lessons" / "sums.py",
        "ceil_div(n, 128), 128",
        "ceil_div(n, 128), 128 + 0 * len(ADVICE[0])",
    )
    (tmp_path / "exam.toml").write_text("exam = true")
    assert (
        course("release", tmp_path / "out", "--pack", pack, "--settings", tmp_path / "exam.toml")
        == 2
    )
    assert "Give the usual cases values of their own" in capsys.readouterr().err
    save(pack / "notebooks" / "02-sums.ipynb", "%load_ext course", packs.STARTERS[0], RIGHT_COUNT)
    assert course("release", tmp_path / "out", "--pack", pack) == 2
    assert "Put the starter back" in capsys.readouterr().err and not (tmp_path / "out").exists()
    assert course("release", pack, "--lessons", 5) == 2


@needs_sandbox
@pytest.mark.parametrize("kernel", [pytest.param(None, id="as it is"), NO_LANDLOCK])
@pytest.mark.one_in(2)
def test_gradescope_autograder(tmp_path, kernel):
    pack = packs.sums_pack(tmp_path / "pack")
    settings = 'lessons = [2]\n[points]\nblock-sums = 10\n[credit]\n"first-*" = 0.5'
    archive = zipfile.ZipFile(
        release(tmp_path / "a.zip", settings, "--format", "gradescope", "--pack", pack)
    )
    assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    archive.extractall(tmp_path / "source")
    python = install(next((tmp_path / "source").glob("*.whl")), tmp_path / "site")
    for name in ("submission", "results"):
        (tmp_path / name).mkdir()
    (tmp_path / "submission" / "02-sums.checks").write_text("never opened")

    def results_of(*cells):
        save(tmp_path / "submission" / "a.ipynb", *cells)
        done = python("-m", "course.classroom.gradescope", tmp_path, preexec_fn=kernel)
        assert not done.returncode, done.stderr
        return json.loads((tmp_path / "results" / "results.json").read_text())["tests"]

    sums, count = results_of(
        packs.RIGHT_AT_HOME.replace("int t", 'printf("n=%d", n); int t'), RIGHT_COUNT
    )
    assert [(each["score"], each["max_score"]) for each in (sums, count)] == [(0, 10), (2, 2)]
    assert "only the grader runs" in sums["output"] and "7777" not in sums["output"]
    assert results_of(packs.RIGHT.replace("half > 0", "half < 0"))[0]["score"] == 5


def test_nbgrader_cells_give_partial_credit(tmp_path, monkeypatch):
    monkeypatch.setattr("course.jupyter.magics.BEST", {})
    out = release(tmp_path / "nb", "lessons = [5]", "--format", "nbgrader")
    cells = nbformat.read(out / "source" / "cuda" / "05-tiled-kernels.ipynb", 4).cells
    (scoring,) = (
        cell.source
        for cell in cells
        if cell.metadata.get("nbgrader", {}).get("grade_id") == "tiled-loads"
    )
    half = next(text for text, credit in classes.choices("tiled-loads") if credit == 0.5)
    assert run_cell(f"print({scoring})")[1] == "0.0\n"
    run_cell(f"%%exercise tiled-loads\n{half}")
    assert run_cell(f"print({scoring})")[1] == "2.0\n"


def test_nbgrader_takes_its_checks_from_the_instructor(tmp_path, monkeypatch):
    out = release(
        tmp_path / "nb", "", "--format", "nbgrader", "--pack", packs.sums_pack(tmp_path / "pack")
    )
    monkeypatch.setattr(lessons, "NOTEBOOKS_FOLDER", out / "source" / "cuda")
    assert "PASSED" in run_cell(packs.RIGHT_AT_HOME)[1]
    (out / "source" / "cuda" / "02-sums.checks").write_text("a student's own")
    monkeypatch.setenv("COURSE_PACK", "")
    runpy.run_path(out / "nbgrader_config.py")
    _, text, html = run_cell(packs.RIGHT_AT_HOME)
    assert "FAILED" in text and "7777" not in text + html
