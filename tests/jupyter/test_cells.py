"""A cell gets one verdict, whether it is run or read from a saved notebook."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.checking.cells import parse_cell
from course.cli import main
from course.jupyter.magics import LATEST
from tests.classroom import classes
from tests.notebooks import run_cell, save

HABITS = {
    "plain": lambda text: text,
    "timed": lambda text: f"%%time\n{text}",
    "comment above": lambda text: f"# mine\n\n// all mine\n{text}",
    "blank lines above": lambda text: f"\n \n{text}",
    "indented": lambda text: textwrap.indent(text, "    "),
    "prompts": lambda text: ">>> " + text.replace("\n", "\n... "),
    "prompts below": lambda text: text.replace("\n", "\n... ").replace("...", ">>>", 1),
    "IPython's prompts": lambda text: "In [3]: " + text.replace("\n", "\n   ...: "),
    "hard spaces": lambda text: "\ufeff" + text.replace(" ", "\xa0"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "split launch": lambda text: text.replace(">>>(", "\n>>> ("),
}


@pytest.mark.parametrize("name", ["first-blocks", "first-launch"])
@pytest.mark.parametrize("habit", HABITS)
def test_a_right_answer_passes_everywhere(name, habit, tmp_path, capsys):
    text = HABITS[habit](classes.cell_of(name))
    error, shown, _ = run_cell(text)
    assert not error and f"PASSED  {name}" in shown and ("Wall time" in shown) == (habit == "timed")
    assert LATEST[name] == parse_cell(text).source
    main(["check", str(save(tmp_path / "a.ipynb", text)), "--json"])
    statuses = {row["id"]: row["status"] for row in json.loads(capsys.readouterr().out)}
    assert statuses[name] == "passed"


@pytest.mark.parametrize("magic", ["exercise first-add", "cuda"])
def test_lines_are_numbered_as_in_the_cell(magic):
    assert "cell:5:" in run_cell(f"\n\n# note\n%%{magic}\n__global__ void add() {{ oops; }}")[1]


@given(st.sampled_from(sorted(set(HABITS) - {"prompts below"})), st.integers(0, 3))
def test_each_line_keeps_its_number(habit, blank_lines):
    text = "\n" * blank_lines + "%%exercise x\nfirst\n\nsecond"
    text = HABITS[habit](text)
    number = next(n for n, line in enumerate(text.split("\n"), 1) if "second" in line)
    assert parse_cell(text).source.line(number) == "second"


def test_python_that_mentions_the_magic_is_left_alone():
    assert run_cell('text = """\n%%exercise first-add\n"""\nprint(len(text))')[1] == "22\n"


def test_a_doctest_in_a_docstring_stays():
    body = 'def f():\n    """\n    >>> f()\n    """'
    assert parse_cell(f"%%exercise x\n{body}").source.text == body + "\n"
