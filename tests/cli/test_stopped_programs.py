"""The status of a program that the simulator stopped is not the program's own."""

import json

from course.cli import main
from course.cuda.source import Source
from course.device.report import Outcome
from course.rendering import render

FLOOD = """#include <cstdio>
__global__ void flood() { while (true) printf("%4000d", 1); }
int main(int count, char**) { if (count > 1) return 137; flood<<<1, 1>>>(); }"""


def test_it_is_said_to_be_stopped(tmp_path, capfd):
    file = tmp_path / "main.cu"
    file.write_text(FLOOD)
    assert main(["run", str(file)]) == 1
    error = capfd.readouterr().err
    assert "stopped before its end" in error and "Exit status" not in error
    main(["run", str(file), "--", "leave"])
    assert "Exit status 137" in capfd.readouterr().err
    main(["run", str(file), "--json"])
    assert json.loads(capfd.readouterr().out)["exit_status"]


def test_a_page_says_so_too():
    outcome = Outcome(137, "", [], was_stopped=True)
    html = render.html("outcome", outcome=outcome, source=Source(""), checked=False, warnings="")
    assert "stopped before its end" in html and "137" not in html
