"""Rebuilds, mistakes, and the care of the folder."""

import shutil
import sys
from unittest import mock

import pytest

from course.site.running import Run
from tests.packs import course, edit, everything_in, write
from tests.site.conftest import code, save, text


@pytest.fixture
def pack(built, tmp_path):
    return shutil.copytree(built.pack, tmp_path / "pack")


@pytest.fixture
def out(built, tmp_path):
    return shutil.copytree(built.out, tmp_path / "out")


def test_a_rebuild_runs_nothing_and_keeps_only_what_it_should(pack, out):
    write(out / ".git" / "HEAD", "mine")
    write(out / "lessons" / "extra.txt", "mine")
    edit(pack / "notebooks" / "07-tour.ipynb", "a walrus", "a narwhal")
    save(pack / "notebooks" / "0-start-here.ipynb", [text("# Hello\n\n[Gone](01-vectors.ipynb)")])
    with mock.patch.object(Run, "execute", side_effect=AssertionError):
        assert course("site", out, "--pack", pack, "--lessons", 7) == 0
    everything = everything_in(out)
    assert b"narwhal" in everything and b"walrus" not in everything
    assert b"Hello" in (out / "index.html").read_bytes() and b"01-vectors" not in everything
    assert not list(out.rglob("01-*")) and not list(out.parent.glob(".site*"))
    assert (out / ".git" / "HEAD").exists() and (out / "lessons" / "extra.txt").exists()


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (code("{}['lost']"), "KeyError: 'lost'"),
        (code("%%exercise double-it\ndef double(n):\n    return 2 * n"), "earns points"),
        (text("![x](missing.png)"), "no picture missing.png"),
        (text("![x](../solutions/07-tour/double-it.py)"), "no picture"),
        (text("![x](attachment:none.png)"), "no attachment"),
    ],
)
def test_a_mistake_names_its_cell_and_leaves_the_site_as_it_was(pack, out, capsys, cell, words):
    save(pack / "notebooks" / "07-tour.ipynb", [text("# Tour"), cell])
    before = everything_in(out)
    assert course("site", out, "--pack", pack, "--lessons", 7) == 2
    said = capsys.readouterr().err
    assert "07-tour, cell 2" in said and words in said
    assert everything_in(out) == before and not list(out.parent.glob(".site*"))


def test_other_folders_are_refused(pack, out, tmp_path, monkeypatch):
    write(essay := tmp_path / "mine" / "index.html", "an essay")
    monkeypatch.chdir(out)
    for place in (essay.parent, essay, essay / "below", pack, pack / "notebooks" / "new", "."):
        assert course("site", place, "--pack", pack) == 2
    assert [path.read_text() for path in essay.parent.iterdir()] == ["an essay"]


def test_a_damaged_notebook_is_named(pack, out, capsys):
    write(pack / "notebooks" / "07-tour.ipynb", '{"cells": [')
    assert course("site", out, "--pack", pack) == 2
    assert "07-tour.ipynb" in capsys.readouterr().err


def test_a_missing_extra_is_explained(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "furo", None)
    assert course("site", tmp_path / "out") == 2
    assert "[site]" in capsys.readouterr().err
