import json
import os
import subprocess
import sys
import zipfile

import nbformat
import pytest

from course.authoring import catalogue
from course.cli import main
from tests.classroom import classes
from tests.classroom.grader import COUNT, NO_LANDLOCK, command, needs_sandbox
from tests.notebooks import run_cell

pytestmark = needs_sandbox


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


@pytest.mark.parametrize("kernel", [pytest.param(None, id="as it is"), NO_LANDLOCK])
def test_gradescope_autograder(tmp_path, kernel):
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
        preexec_fn=kernel,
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
    monkeypatch.setattr("course.jupyter.magics.BEST", {})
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
