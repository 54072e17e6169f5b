"""What a failed verdict, and course.compare, say about a result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.checking.check import check
from course.checking.compare import Cell
from course.checking.drawing import usual_cases
from course.checking.exercise import Trial
from course.checking.mismatch import compare_output
from course.cuda.source import Source
from course.rendering import render
from course.views import figures
from tests.built_in import COURSE


def verdict_of(name, old, new):
    exercise = COURSE.find(name)
    assert old in COURSE.solution(exercise)
    return check(exercise, Source(COURSE.solution(exercise).replace(old, new)))


def told(verdict):
    return " ".join(render.text("verdict", verdict=verdict).split())


def spoilt(name, number, index):
    """The mismatch of a right result, in which one element of memory is changed."""
    case = usual_cases(COURSE.find(name).cases, 0)[number]
    ((output, expected),) = case.expected.items()
    result = np.asarray(case.arguments[output]).copy("K")
    np.copyto(result, np.ma.getdata(expected.value), where=~np.ma.getmaskarray(expected.value))
    result.ravel("K")[index] = 999
    return compare_output(Trial(case, {output: result}), output)


@pytest.mark.parametrize(
    ("name", "number", "index", "shape", "position", "words"),
    [
        ("shape-ld", 0, 9, (3, 5), [1, 2], "1 of 15. Row 1, column 2, which is `c[9]`,"),
        ("shape-either-order", 1, 11, (3, 5), [1, 2], "1 of 15. Row 1, column 2, which is `c[11]`,"),
        ("hunt-kernel", 0, 11, (2, 3), [1, 2], "1 of 6. Row 1, column 2, which is `c[11]`,"),
        ("batch-strides", 0, 17, (3, 4), [2, 1], "Entry 1, row 2, column 1, which is `d_c[17]`,"),
        ("shape-guard", 0, 7, (3, 5), [1, 2], "1 of 15. `c[1][2]` should be"),
    ],
)  # fmt: skip
def test_a_wrong_element_is_drawn_where_it_is_in_the_matrix(
    name, number, index, shape, position, words
):
    mismatch = spoilt(name, number, index)
    (picture,) = mismatch.pictures
    assert picture.cells.shape == shape and np.argwhere(picture.cells).tolist() == [position]
    assert picture.actual[tuple(position)] == 999 and words in mismatch.summary


@pytest.mark.parametrize(
    ("name", "number", "index", "position", "matrix"),
    [
        ("shape-ld", 0, 12, [1, 5], "rows 0 to 2 and columns 0 to 4"),
        ("shape-either-order", 1, 8, [3, 1], "rows 0 to 2 and columns 0 to 4"),
        ("hunt-kernel", 0, 7, [2, 1], "rows 0 to 1 and columns 0 to 2"),
        ("ld-blocks", 0, 7, [0, 1], "rows 1 to 2 and columns 2 to 4"),
    ],
)
def test_a_write_to_the_padding_is_drawn_beside_the_matrix(name, number, index, position, matrix):
    mismatch = spoilt(name, number, index)
    (picture,) = mismatch.pictures
    assert np.argwhere(picture.cells == Cell.OVERWRITTEN).tolist() == [position]
    assert picture.title.endswith(matrix)
    assert "`c` is right" in mismatch.summary and f"`c[{index}]`" in mismatch.summary


def test_a_kernels_launch_is_shown():
    verdict = verdict_of("tiled-rectangles", "+=", "-=")
    assert (verdict.failure.grid, verdict.failure.block) == ((1, 1, 1), (32, 8, 1))
    words = "launched with a grid of (1, 1, 1) and blocks of (32, 8, 1)"
    assert words in told(verdict) and words in render.html("verdict", verdict=verdict)


def test_a_host_functions_launch_is_shown_but_not_a_graders():
    verdict = verdict_of("shape-coalesce", "+=", "-=")
    assert verdict.failure.grid is None and "launched with a grid of (1, 1, 1)" in told(verdict)
    object.__setattr__(verdict.failure, "is_graders", True)
    assert "launched" not in told(verdict.without_graders_case())


@pytest.mark.parametrize(
    ("launch", "label", "rounds_up"),
    [("(n + 255) / 256, 256", "n = 0", False), ("n / 256, 256", "n = 1", True)],
)
def test_only_a_grid_that_rounds_down_is_told_to_round_up(launch, label, rounds_up):
    text = f"""__global__ void negate(float* x, int n) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = -x[i];
}}
void negate_on_gpu(float* d_x, int n) {{ negate<<<{launch}>>>(d_x, n); }}"""
    failure = check(COURSE.find("first-launch"), Source(text)).failure
    assert failure.label == label and ("round up" in failure.findings[0].advice) == rounds_up


def wrong_count(c, a, b):
    with pytest.MonkeyPatch.context() as patch:
        shown = {}
        patch.setattr(figures.render, "show", lambda view, **data: shown.update(data))
        course.compare(c, a, b)
    assert render.html("comparison", **shown) and render.text("comparison", **shown)
    return shown["wrong"]


TYPES = st.sampled_from(["f2", "f4", "f8"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(TYPES, TYPES, TYPES, st.integers(1, 30), st.sampled_from([1, 1e-3]))
def test_compare_allows_for_the_coarsest_type(c_type, a_type, b_type, k, scale):
    rng = np.random.default_rng(k)
    a, b = (
        (scale * rng.normal(size=(10, k))).astype(a_type),
        (scale * rng.normal(size=(k, 20))).astype(b_type),
    )
    coarsest = min(c_type, a_type, b_type)
    c = (a.astype("f8") @ b).astype(c_type)
    assert wrong_count(c, a, b) == 0
    if scale == 1:
        assert wrong_count((a.astype(coarsest) @ b.astype(coarsest)).astype(c_type), a, b) == 0
    c[3, 4] += 2 * scale
    assert wrong_count(c, a, b) == 1


def test_compare_still_sees_a_float_sum_among_doubles():
    a, b = np.random.default_rng(0).random((2, 10, 10))
    assert wrong_count((a @ b).astype("f4").astype("f8"), a, b) == 100
