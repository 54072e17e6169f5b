"""A host answer that reads a variable before setting it fails, though zero would have been right."""

import pytest

from course.checking.check import check
from course.checking.verdict import Status
from course.cuda.source import Source
from course.rendering import render
from tests.built_in import COURSE

FOLD = COURSE.find("batch-fold")
COMPLEX_BETA = """cuDoubleComplex z; cuDoubleComplex* d_z; cudaMalloc(&d_z, 16); cudaMemset(d_z, 0, 16);
    cublasZscal(handle, 1, &z, d_z, 1); cudaFree(d_z); int rows = 0;"""


def verdict_with(old, new):
    solution = COURSE.solution(FOLD)
    assert old in solution
    return check(FOLD, Source(solution.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("int rows = 0;", "int rows;", "rows"),
        ("int rows = 0;", "size_t rows;", "rows"),
        ("int rows = 0;", "int rows = rows;", "rows"),
        ("int rows = 0;", "int rows; if (count < 0) rows = 0;", "rows"),
        ("int i = 0;", "int i;", "i"),
        ("int rows = 0;", "float start; int rows = start;", "start"),
        ("int rows = 0;", "bool skip; if (skip) return; int rows = 0;", "skip"),
        ("int rows = 0;", "double* spare; cudaFree(spare); int rows = 0;", "spare"),
        ("zero = 0;", "zero;", "zero"),
        ("int rows = 0;", COMPLEX_BETA, "z"),
    ],
)
def test_an_unset_variable_is_named(old, new, name):
    verdict = verdict_with(old, new)
    finding = verdict.failure.findings[0]
    assert verdict.status == Status.FAILED
    assert finding.cause == "unset-variable" and f"`{name}`" in finding.message
    assert "given a value" in render.text("verdict", verdict=verdict)


@pytest.mark.parametrize(
    "start",
    [
        "int rows; rows = 0;",
        "int unused, rows = 0;",
        "int rows; if (count > 0) rows = 0;",
        "int rows; memset(&rows, 0, sizeof rows);",
        "int rows; [&] { rows = 0; }();",
        "int never, rows = count < 0 ? never : 0;",
        "cudaStream_t s; cublasGetStream(handle, &s); cublasSetStream(handle, s); int rows = 0;",
        "cuComplex half; half.x = 0; cuComplex copy = half; int rows = copy.x;",
        "cuDoubleComplex z = make_cuDoubleComplex(0, 0); auto [x, y] = z; int rows = x + y;",
    ],
)
def test_a_variable_may_be_set_in_any_way(start):
    assert verdict_with("int rows = 0;", start).status == Status.PASSED


def test_the_compilers_warnings_are_shown_for_host_code():
    assert verdict_with("int rows = 0;", "int rows = 0; rows == 1;").warnings
    assert not verdict_with("", "").warnings
