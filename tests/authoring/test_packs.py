"""A pack as its author meets it: written, verified, opened, and got wrong."""

import json
import re
from pathlib import Path

import nbformat
import pytest

from course import authoring
from course.authoring.diagnoses import common, general, products, sharing, tiles
from course.checking.exercise import COUNTERS
from course.device.findings import Cause
from course.jupyter import lessons, workspace
from tests import packs
from tests.notebooks import run_cell, save
from tests.packs import course, edit, write

MANUAL = (Path(__file__).parents[2] / "docs" / "authors.md").read_text(encoding="utf-8")


@pytest.fixture
def pack(tmp_path, capsys):
    folder = packs.sums_pack(tmp_path / "mön pack")
    capsys.readouterr()
    return folder


def test_a_new_pack_and_an_added_lesson_verify(pack, capsys):
    assert course("verify", "--pack", pack) == 0, capsys.readouterr().out
    assert "01-vectors: 3 exercises, 0 faults\n02-sums: 2" in capsys.readouterr().out
    assert course("list", "--json", "--pack", pack) == 0
    points = {row["id"]: row["points"] for row in json.loads(capsys.readouterr().out)}
    assert list(points.items())[3:] == [("block-sums", 4), ("tiled-count", 2)]
    assert course("new", pack) == 2
    assert not list(pack.rglob("__pycache__"))


def test_the_manuals_example_verifies(tmp_path, capsys):
    files = dict(
        re.findall(
            r"(?s)`([\w/.-]+)`[^\n`]*:\n\n```\w*\n(.*?)```",
            MANUAL.partition("## A complete")[2].partition("\n## ")[0],
        )
    )
    assert len(files) == 4
    write(tmp_path / "pack.toml", "")
    for name, text in files.items():
        write(tmp_path / name, text)
        if name.endswith(".ipynb"):
            save(tmp_path / name, "%load_ext course", text)
    assert course("verify", "--pack", tmp_path) == 0, capsys.readouterr().out


def test_the_manual_lists_every_finding_that_an_answer_can_have():
    lines = MANUAL.partition("## Findings")[2].partition("Ask for")[0].split("\n")
    rows = {line.split("`")[1]: line for line in lines if line.startswith("| `")}
    for cause in Cause:
        if cause.kind not in ("gpu-fault", "compile", "unsupported", "input"):
            assert cause in rows[cause.kind] and cause.kind.meaning in rows[cause.kind]


def test_the_manual_has_all_of_the_api():
    shared = [
        name
        for module in (common, products, sharing, tiles)
        for name in vars(module)
        if name.isupper()
    ]
    diagnoses = [each.name for each in general.IN_HOST_CODE + general.IN_A_KERNEL]
    names = [*authoring.__all__, *COUNTERS, *shared, *diagnoses]
    assert [name for name in names if not re.search(rf"`(\w+\.)?{name}\b", MANUAL)] == []


SLIPS = {
    "syntax": ('"Sum each block",', '"Sum each block" +,', "SyntaxError", '"Sum each block" +,'),
    "import": ("import numpy as np", "import numpie as np", "numpie", "import numpie"),
    "keyword": ("points=4", "point=4", "'point'", "SUMS = simple"),
    "signature": ("float *sums", "float sums[]", "is not a signature", "SUMS = simple"),
    "id": ('"block-sums"', '"block sums"', "cannot be an id", "SUMS = simple"),
    "hints": ("hints=ADVICE", "hints=ADVICE[0]", "list of str", "SUMS = simple"),
    "rule": ("(1, 3000)", "(3000, 1)", "The rule for `n`", "SUMS = simple"),
    "no launch": ("launch=", "budgets=", "needs `launch", "SUMS = simple"),
    "reference": ("len(x), 128", "len(y), 128", "NameError", "reference="),
    "its names": ("lambda x:", "lambda a:", "asks for `a`", "SUMS = simple"),
    "NaN": ("reduceat(x,", "reduceat(np.sqrt(x),", "gives NaN", "SUMS = simple"),
    "input": ('{"x": n}', '{"y": n}', "`y` is an input", "SUMS = simple"),
    "count": ("points=4", 'budgets=lambda: [Budget("loads", 1)]', "no count 'loads'", "Budget("),
    "grader's case": ('{"n": 7777}', '{"m": 7777}', "lacks n", "SUMS = simple"),
    "its input": ('{"n": 7777}', '{"n": 3, "x": [1, 2]}', "gives `x` 2 elements", "SUMS = simple"),
    "borrowed": ('"tiled-count"', '"tiled-cuont"', "Did you mean tiled-count", "LESSON ="),
    "twice": ('"block-sums"', '"vector-scale"', "used twice", "SUMS = simple"),
    "notebook": ('"02-sums"', '"02-sum"', "needs a notebook", "LESSON ="),
    "diagnosis": ('trial["x"][::128]', 'trial["y"][::128]', "first-only is broken", 'trial["y"]'),
    "untried": ('gives("first-only"', 'gives("first-alone"', "no known answer shows first-alone", "gives("),
    "a file": ("lambda x: np", "lambda x: 0 * len(__file__) + np", "pack's files", "SUMS = simple"),
}  # fmt: skip


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_explained_at_its_line(pack, capsys, slip):
    old, new, explanation, line = SLIPS[slip]
    edit(path := pack / "lessons" / "sums.py", old, new)
    assert course("verify", 2, "--pack", pack) in (1, 2)
    shown = "".join(capsys.readouterr())
    number = next(n for n, text in enumerate(path.read_text().split("\n"), 1) if line in text)
    assert explanation in shown and f"sums.py, line {number}" in shown, shown


@pytest.mark.parametrize(("file", "old", "new", "explanation"), [
    ("solutions/02-sums/block-sums.cu", "i < n ?", "i < n && i < 4000 ?", "must pass, but it failed"),
    ("solutions/02-sums/block-sums.cu", "int t", "int t t", "does not run"),
    ("solutions/02-sums/block-sums.toml", "half > 0", "half>0", "line 1: the solution has no 'half>0'"),
    ("solutions/02-sums/block-sums.toml", "half < 0", "half >= 1", "line 1: this answer should be diagnosed"),
    ("solutions/02-sums/block-sums.toml", "edits", "edit", "needs `text` or `edits`"),
    ("solutions/02-sums/block-sums.toml", "[[wrong]]", "[wrong]", "line 1: each answer starts"),
    ("notebooks/02-sums.ipynb", "exercise block-sums", "exercise blocksums", "the line `%%exercise block-sums`"),
    ("notebooks/02-sums.ipynb", "return 0", "return -(-k // tile)", "must run and earn nothing"),
    ("notebooks/02-sums.ipynb", '"cells"', '"sells"', "is not a notebook"),
    ("pack.toml", "title", "exam = true\ntitle", "go in --settings"),
])  # fmt: skip
def test_other_files_are_named(pack, capsys, file, old, new, explanation):
    edit(pack / file, old, new)
    assert course("verify", "02", "--pack", pack) in (1, 2)
    shown = "".join(capsys.readouterr())
    assert explanation in shown and Path(file).name in shown, shown


def test_files_from_windows_verify(pack, capsys):
    for path in (each for each in pack.rglob("*") if each.is_file()):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert course("verify", 2, "--pack", pack) == 0, capsys.readouterr()
    assert course("release", pack.parent / "out", "--pack", pack) == 0


def test_a_whole_lesson_can_be_borrowed(pack, tmp_path, capsys):
    write(
        pack / "lessons" / "more" / "ours.py",
        "import course.authoring as a\nL = a.built_in_lesson(10)",
    )
    assert course("release", tmp_path / "key", "--pack", pack, "--lessons", 10, "--solved") == 0
    assert course("check", tmp_path / "key" / "10-bug-hunt.ipynb") == 0


def test_a_work_folder_follows_its_pack_without_a_restart(pack, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(workspace, "start_lab", lambda folder, page, options: print(page) or 0)
    work = tmp_path / "work"
    assert course("lab", work, "--pack", pack) == 0
    assert capsys.readouterr().out.endswith("02-sums.ipynb\n01-vectors\n")
    monkeypatch.setattr(lessons, "NOTEBOOKS_FOLDER", work)
    for cell in nbformat.read(work / "01-vectors.ipynb", 4).cells:
        assert cell.cell_type != "code" or not run_cell(cell.source)[0]
    assert "PASSED" in run_cell(packs.RIGHT_AT_HOME)[1]
    edit(pack / "lessons" / "sums.py", "(1, 3000)", "(1, 9000)")
    assert "FAILED" in run_cell(packs.RIGHT_AT_HOME)[1]
    save(work / "02-sums.ipynb", packs.RIGHT)
    assert course("status", work) == 0 and "4 of 6 points" in capsys.readouterr().out

    assert course("lab", tmp_path / "built-in") == 0
    assert course("lab", tmp_path / "built-in", "--pack", pack) == 2
    pack.rename(moved := tmp_path / "moved")
    assert course("status", work) == 2 and "no longer at" in capsys.readouterr().err
    assert course("lab", work, "--pack", moved) == 0 and course("status", work) == 0
