"""The compiler's and the linker's output becomes typed diagnostics."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.cuda.toolchain import compile_error, parse_diagnostics
from course.errors import Diagnostic

WARNING = """a.cu:1:9: warning: expression result unused
    1 | puts("b.cu:7:1: error: not a real one");
      | ^~~~
"""


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (r"C:\my work\a.cu:3:1: error: expected ';'", Diagnostic("expected ';'", r"C:\my work\a.cu", 3)),
        ("a.cu:2:9: fatal error: 'x.h' file not found", Diagnostic("'x.h' file not found", "a.cu", 2)),
        ("a.cu:2:2: error: b.cu:9:9: error: mine", Diagnostic("b.cu:9:9: error: mine", "a.cu", 2)),
        ("zig: error: unknown argument", Diagnostic("unknown argument")),
        ("error: ld.lld: undefined symbol: f(int)", Diagnostic("ld.lld: undefined symbol: f(int)", symbol="f(int)")),
        ("error: lld-link: duplicate symbol: g", Diagnostic("lld-link: duplicate symbol: g", symbol="g")),
    ],
)  # fmt: skip
def test_one_error_after_a_warning(output, expected):
    assert parse_diagnostics(WARNING + output) == [expected]


@given(st.lists(st.tuples(st.text("ab :'", min_size=1), st.integers(1, 10**6)), min_size=1))
def test_error_has_the_place_of_the_first_diagnostic(errors):
    output = "\n".join(f"a.cu:{line}:1: error: {reason}\n{WARNING}" for reason, line in errors)
    error = compile_error(output)
    assert [(each.reason, each.line) for each in error.diagnostics] == errors
    assert ((error.reason, error.line), str(error)) == (errors[0], output.rstrip())


def test_output_with_no_error_line_is_the_reason():
    assert compile_error("Stack dump").reason == "Stack dump"
