"""What the kernel and the server tell the editor extension."""

import pickle
import tomllib
import zipfile
from pathlib import Path

import nbclient
import nbformat
import pytest

from course.authoring.loading import load_pack
from course.authoring.locating import POINTER, open_pack
from course.classroom.wheels import write_wheel
from course.jupyter.server import languages_in
from course.system import material
from tests import packs
from tests.built_in import COURSE
from tests.notebooks import save

RECORDED = Path(__file__).parents[1] / "recorded" / "checks-format-1.zip"
PAST_THE_END = "__global__ void past(float* x) {\n    x[9] = 1;\n}\n"


def assert_knows(folder, pack):
    languages = languages_in(folder)
    assert pack.exercises
    assert {name: languages[name] for name in pack.exercises} == {
        name: exercise.language for name, exercise in pack.exercises.items()
    }


def test_languages_of_the_built_in_course(tmp_path):
    assert_knows(tmp_path, COURSE)


def test_languages_of_an_authors_pack_and_of_its_release(tmp_path):
    pack = load_pack(packs.sums_pack(tmp_path / "pack"))
    packs.write(tmp_path / "work" / POINTER, str(pack.folder))
    assert packs.course("release", tmp_path / "out", "--pack", pack.folder) == 0
    for folder in ("pack/notebooks", "work", "out"):
        assert_knows(tmp_path / folder, pack)


def test_languages_of_an_old_release(tmp_path):
    zipfile.ZipFile(RECORDED).extractall(tmp_path)
    folder = next(tmp_path.rglob("*.checks")).parent
    assert_knows(folder, open_pack(folder))


def test_finding_languages_runs_none_of_a_folders_code(tmp_path):
    class Cases:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with zipfile.ZipFile(tmp_path / "a.checks", "w") as archive:
        fields = {"cases": Cases(), "signature": "def f()"}
        archive.writestr("exercises/new.pickle", pickle.dumps(fields))
    packs.write(tmp_path / "pack.toml", "")
    packs.write(tmp_path / "lessons" / "a.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert languages_in(tmp_path)["new"] == "python"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["a.checks", POINTER])
@pytest.mark.parametrize("data", [b"/nowhere", b"\xff\0", RECORDED.read_bytes()[:-99]], ids=len)
def test_a_damaged_folder_still_gives_the_built_in_languages(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert_knows(tmp_path, COURSE)


def test_outputs_carry_their_places(tmp_path):
    (tmp_path / "header.h").write_text("\n\nint x = oops;\n")
    (tmp_path / "file.cu").write_text(PAST_THE_END)
    launch = "past[1, 1](np.zeros(2, np.float32));"
    cells = {
        "%load_ext course\nimport numpy as np": [],
        "%reload_ext course": [],
        "\n// mine\n%%cuda\nint a;\nint b = oops;": [(5, True)],
        "%%time\n%%exercise tiled-grid\ndef grid_for(:": [(3, True)],
        f"%%cuda\n{PAST_THE_END}": [],
        launch: [(3, False)],
        # These lines are not a cell's.
        '%%cuda\n#include "header.h"': [],
        f"course.compile({PAST_THE_END!r}).{launch}": [],
        f"course.load('file.cu').{launch}": [],
    }
    book = nbformat.read(save(tmp_path / "book.ipynb", *cells), 4)
    nbclient.execute(book, cwd=tmp_path, allow_errors=True)
    nbformat.validate(book)
    for cell, expected in zip(book.cells, cells.values(), strict=True):
        notes = [
            each.metadata.course for each in cell.outputs if "course" in each.get("metadata", {})
        ]
        assert [(place.line, note.is_own) for note in notes for place in note.places] == expected, (
            cell
        )
    assert all(
        "past" in str(cell.outputs) or "x[9]" in str(cell.outputs) for cell in book.cells[-2:]
    )


def test_the_students_wheel_installs_what_pyproject_does(tmp_path):
    settings = tomllib.loads((material.ROOT / "pyproject.toml").read_text("utf-8"))
    wheel = zipfile.ZipFile(write_wheel(tmp_path, is_exam=True))
    held = {name.partition(".data/data/")[2]: wheel.read(name) for name in wheel.namelist()}
    for name, place in settings["tool"]["hatch"]["build"]["targets"]["wheel"][
        "shared-data"
    ].items():
        for file in material.files_in(path := material.ROOT / name) or [path]:
            assert held[(place / file.relative_to(path)).as_posix()] == file.read_bytes()
