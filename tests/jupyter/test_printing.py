"""However much code prints, its findings come first and its cell stays short."""

import pytest

from course.system import waiting
from tests.notebooks import run_cell

LOOP = 'for (int i = 0; i < {count}; i++) printf("line %d\\n", i);'
KERNEL = f"__global__ void chatty(float* x) {{{{ {LOOP} x[9] = 1; }}}}"
PROGRAM = f"%%cuda\nint main() {{{{ {LOOP} cudaFree((void*)8); }}}}"
LAUNCH = "import numpy as np; course.compile({text!r}).chatty[1, 1](np.zeros(1, 'f4'));"


def launch(count):
    return LAUNCH.format(text=KERNEL.format(count=count))


@pytest.mark.parametrize("cell", [launch(5000), PROGRAM.format(count=5000)], ids=["kernel", "main"])
def test_a_printing_loop_is_bounded_and_follows_its_finding(cell, monkeypatch):
    monkeypatch.setattr(waiting, "notebook_shell", object)
    monkeypatch.setattr(waiting, "PATIENCE", 10**6)
    error, plain, html = run_cell(cell)
    assert not error and plain.count("\n") < 100 and "line 4999" in plain
    assert html.index("1 finding") < html.index("max-height: 24em") < html.index("line 0\n")


def test_a_table_of_some_pages_shows_whole():
    _, plain, html = run_cell(PROGRAM.format(count=150))
    assert "max-height: 24em" not in html and "line 75\n" in plain


def test_a_script_gets_all_that_a_kernel_prints():
    _, plain, _ = run_cell(launch(5000))
    assert "line 2500\n" in plain
