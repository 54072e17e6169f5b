import json

import nbformat
import pytest

from course.cli import main
from course.jupyter import workspace
from tests import notebooks
from tests.built_in import COURSE

RIGHT = (
    "%%exercise tiled-count\ndef step_count(m, n, k, tile):  # déjà vu\n    return -(-k // tile)"
)
WRONG = RIGHT.replace("-(-k // tile)", "k // tile + 1")


@pytest.fixture
def run(capsys):
    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


def statuses(output):
    return {
        row["id"]: row["status"] for row in json.loads(output) if row["status"] != "not attempted"
    }


def test_list(run):
    row = {"lesson": "05-tiled-kernels", "id": "tiled-edges", "points": 4, "language": "cuda"}
    assert row in json.loads(run("list", "--json")[1])


def test_solved_notebook_passes(run, tmp_path):
    lesson = COURSE.lesson_of["tiled-edges"]
    nbformat.write(notebooks.lesson_notebook(lesson, solved=True), tmp_path / "a.ipynb")
    status, output, _ = run("check", tmp_path / "a.ipynb")
    assert status == 0 and output.count("PASSED") == len(lesson.exercises)


def test_check_and_status_give_the_cell_its_verdict(run, tmp_path):
    path = notebooks.save(tmp_path / "a.ipynb", WRONG)
    in_cell = notebooks.run_cell(WRONG)[1].partition("For a hint")[0].strip()
    status, output, _ = run("check", path, "--hints", 1)
    assert status == 1 and in_cell in output and "Hint 1 of 2" in output and "Hint 2" not in output
    assert statuses(run("status", tmp_path, "--json")[1]) == {"tiled-count": "failed"}
    assert "There is a spare step" in run("status", tmp_path)[1]


@pytest.mark.parametrize(
    "cells", [[WRONG, RIGHT, WRONG], ["\n# mine\n" + RIGHT], [RIGHT.replace("\n", "\r\n")]]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_notebooks_as_people_save_them(run, tmp_path, cells, encoding):
    bare = [
        {"cell_type": "code", "source": cell.splitlines(True), "metadata": {}} for cell in cells
    ]
    text = json.dumps(
        {"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": bare},
        indent=1,
        ensure_ascii=False,
    )
    (tmp_path / "é b.ipynb").write_text(text, encoding=encoding, newline="\r\n")
    assert statuses(run("check", tmp_path / "é b.ipynb", "--json")[1]) == {"tiled-count": "passed"}


@pytest.mark.parametrize(
    "content", [b"", b"{", b"[]", b"\xff\xfe{\0", b'{"nbformat": 4}', b'{"nbformat": 9}']
)
def test_damaged_notebook_is_named_and_spoils_no_other(run, tmp_path, content):
    (tmp_path / "bad.ipynb").write_bytes(content)
    notebooks.save(tmp_path / "good.ipynb", RIGHT)
    status, output, errors = run("status", tmp_path, "--json")
    assert status == 2 and "bad.ipynb is not a notebook" in errors
    assert statuses(output) == {"tiled-count": "passed"}


def test_missing_things_are_named(run, tmp_path):
    assert "Cannot read" in run("check", tmp_path / "none.ipynb")[2]
    assert "no folder" in run("status", tmp_path / "none")[2]
    assert "no %%exercise" in run("check", notebooks.save(tmp_path / "a.ipynb", "1"))[2]
    assert (
        "no exercise named 'zzz'"
        in run("check", notebooks.save(tmp_path / "a.ipynb", "%%exercise zzz"))[2]
    )


def test_first_page_shows_the_next_step(tmp_path, monkeypatch):
    first, second = COURSE.lessons[:2]
    workspace.copy_lessons(tmp_path, COURSE)
    monkeypatch.chdir(tmp_path)
    assert f"Next: {first.exercises[0].id}," in notebooks.run_cell("course.show_progress()")[1]
    nbformat.write(notebooks.lesson_notebook(first, solved=True), f"{first.id}.ipynb")
    for _ in ("checked", "remembered"):
        assert f"Next: {second.exercises[0].id}," in notebooks.run_cell("course.show_progress()")[1]


def test_lessons_are_never_overwritten(tmp_path):
    mine, *_ = workspace.copy_lessons(tmp_path / "work", COURSE)
    mine.write_text("my answers")
    assert workspace.copy_lessons(tmp_path / "work", COURSE) == []
    assert mine.read_text() == "my answers"


def test_doctor(run):
    status, output, _ = run("doctor")
    assert status == 0 and "Simulator  works" in output and "Device" in output
