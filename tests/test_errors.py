"""An error has its place and its reason as fields, in whichever process it ends up."""

import json
import os
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import course
from course.checking.check import check
from course.classroom.worker import cause_of
from course.cli import main
from course.cuda.source import Source
from course.errors import CompileError, CourseError, Diagnostic, UnsupportedError
from course.gpu.device import Worker
from tests.built_in import COURSE
from tests.simulator.test_findings import launch
from tests.simulator.test_programs import run


@given(
    st.sampled_from([CourseError, *CourseError.__subclasses__()]),
    st.text(),
    st.fixed_dictionaries({"file": st.text(), "line": st.integers(0, 999), "text": st.text()}),
)
def test_every_error_survives_pickle(error_class, reason, fields):
    error = error_class(reason, **fields)
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), vars(copy), str(copy)) == (error_class, vars(error), str(error))


def test_compile_error_keeps_its_diagnostics_through_pickle():
    with pytest.raises(CompileError) as caught:
        course.compile("__global__ void k() {\n first = 1;\n second = 2; }")
    error = pickle.loads(pickle.dumps(caught.value))
    first, second = (f"use of undeclared identifier '{name}'" for name in ("first", "second"))
    assert error.diagnostics == (Diagnostic(first, "cell", 2), Diagnostic(second, "cell", 3))
    assert (error.reason, error.file, error.line) == (first, "cell", 2)
    assert str(error).startswith(f"cell:2:2: error: {first}\n")


def test_error_from_the_gpu_worker_keeps_its_fields(tmp_path, monkeypatch):
    """A stand-in for CuPy raises the error, so that this needs no GPU."""
    (tmp_path / "cupy.py").write_text(
        "from course.errors import CompileError\nraise CompileError('no', file='a.cu', line=3)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(CompileError) as caught:
        Worker().ask("card_name")
    assert (caught.value.reason, caught.value.file, caught.value.line) == ("no", "a.cu", 3)


def test_linker_names_the_missing_symbol():
    with pytest.raises(CompileError) as caught:
        run("void elsewhere(); elsewhere();")
    assert any("elsewhere" in each.symbol for each in caught.value.diagnostics)


def test_unsupported_instruction_has_its_line():
    with pytest.raises(UnsupportedError, match=r"^Line 3 needs the PTX instruction") as caught:
        launch('\nasm volatile("pmevent 1;");')
    assert caught.value.line == 3 and "3 " not in caught.value.reason


def test_unsupported_call_gets_the_line_of_the_call():
    with pytest.raises(UnsupportedError) as caught:
        run("\ncudaMalloc(&A, 1u << 31);")
    assert caught.value.line == 7 and str(caught.value) == f"Line 7: {caught.value.reason}"


@pytest.mark.parametrize(
    ("exercise", "text", "title"),
    [
        ("tiled-count", "raise ValueError('an error: this')", "ValueError: an error: this"),
        ("tiled-edges", "oops x;", "unknown type name 'oops'"),
        ("tiled-edges", "__global__ void {}(int n) {{}}", "The check calls __global__ void"),
    ],
)
def test_one_mistake_on_different_lines_has_one_cause(exercise, text, title):
    exercise = COURSE.find(exercise)
    text = text.format(exercise.function)
    first, second = (check(exercise, Source(margin + text)) for margin in ("", "\n\n"))
    assert first.problem != second.problem
    assert cause_of(first) == cause_of(second) and cause_of(first)[1].startswith(title)


@pytest.mark.parametrize(
    ("text", "kind", "cause", "line"),
    [
        ("int main() {\n oops; }", "compile", "not-compiled", 2),
        (
            "int main() { void* p;\n\n cudaMalloc(&p, 1u << 31); }",
            "unsupported",
            "not-simulated",
            3,
        ),
        ("\0", "input", "not-run", 0),
    ],
)
def test_json_gives_the_place_of_an_error(tmp_path, capsys, text, kind, cause, line):
    (path := tmp_path / "a.cu").write_text(text)
    assert main(["run", "--json", str(path)]) == 2
    (finding,) = json.loads(capsys.readouterr().out)["findings"]
    assert (finding["kind"], finding["cause"], finding["line"]) == (kind, cause, line)
    assert path.samefile(finding["file"])
