"""Swapped axes are named where a launch shows them, and nowhere else."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.authoring import ceil_div, simple_exercise
from course.checking.check import check
from course.cuda.source import Source
from course.simulator.axes import advice_on_axes
from course.simulator.host import programs
from course.system.child import Settings

FILL = """__global__ void fill(float* c, int m, int n, int ld) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < m && col < n) c[row * ld + col] = 1;
}"""
SIDES = st.integers(1, 40)
BLOCKS = st.sampled_from([(4, 4), (8, 2), (2, 8)])


def advice(grid, block, m, n, gap=0, text=FILL, make=course.unwritten):
    launcher, c = course.compile(text).fill[grid, block], make((m, n + gap), np.float32)
    launcher.simulate(c, m, n, n + gap)
    before = c.tobytes()
    told = advice_on_axes(launcher.launch(), [c, m, n, n + gap], {})
    assert c.tobytes() == before
    return told


@settings(max_examples=40, derandomize=True, deadline=None)
@given(SIDES, SIDES, st.integers(0, 2), BLOCKS, st.booleans())
def test_a_swap_is_named_just_when_it_leaves_elements_out(m, n, gap, block, whole_terms):
    x, y = block
    assert not advice((ceil_div(n, x), ceil_div(m, y)), block, m, n, gap)
    grid = (ceil_div(m, y), ceil_div(n, x)) if whole_terms else (ceil_div(m, x), ceil_div(n, y))
    is_short = grid[0] * x < n or grid[1] * y < m
    assert ("x and y look swapped" in advice(grid, block, m, n, gap)) == is_short


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(9, 40), st.integers(9, 40), st.integers(0, 2), BLOCKS)
def test_other_short_grids_are_not_called_swapped(m, n, gap, block):
    x, y = block
    exact = (ceil_div(n, x), ceil_div(m, y))
    assert not advice((n // x, m // y), block, m, n, gap)
    assert not advice((exact[0], 1), block, m, n, gap)
    for index in ("0", "blockIdx.x"):
        assert not advice(exact, block, m, n, gap, FILL.replace("blockIdx.y", index))


def test_an_output_of_zeros_and_a_kernel_with_no_guard():
    unguarded = FILL.replace("if (row < m && col < n)", "")
    assert "with a grid of (4, 2, 1)" in advice((2, 4), (4, 4), 8, 16, 0, unguarded, np.zeros)


@pytest.mark.parametrize("prepare", ["", "cudaMemset(c, 0, sizeof h);"])
@pytest.mark.parametrize(("grid", "times"), [("2, 5", 1), ("5, 2", 0), ("4, 1", 0)])
def test_a_whole_program_says_it_once(prepare, grid, times):
    text = f"""{FILL}
int main() {{ float *c, h[7 * 19]; cudaMalloc(&c, sizeof h); {prepare}
fill<<<dim3({grid}), dim3(4, 4)>>>(c, 7, 19, 19);
cudaMemcpy(h, c, sizeof h, cudaMemcpyDeviceToHost); printf("%g", h[7 * 19 - 1]); }}"""
    outcome, _ = programs.run(Source(text), Settings())
    told = " ".join([*outcome.notes, *(finding.advice for finding in outcome.findings)])
    assert told.count("x and y look swapped") == times
    assert outcome.stdout == ("1" if grid == "5, 2" else "0")
    assert bool(outcome.findings) == (not prepare and grid != "5, 2")


@pytest.mark.parametrize(
    ("axes", "diagnosis"), [("zyx", None), ("zxy", "axes-swapped"), ("xyz", "z-swapped")]
)
def test_a_simple_exercise_names_them(axes, diagnosis):
    signature = "__global__ void twice(const float* a, float* b, int count, int m, int n)"
    exercise = simple_exercise(
        "twice",
        "Double a batch",
        signature,
        sizes={"count": (2, 5), "m": (1, 9), "n": (1, 9)},
        inputs=lambda count, m, n: {"a": (count, m, n)},
        reference=lambda a: 2 * a,
        launch=lambda count, m, n: ((n, m, count), 1),
    )
    entry, row, col = (f"blockIdx.{axis}" for axis in axes)
    body = f"int i = ({entry} * m + {row}) * n + {col}; if ({entry} < count && {row} < m && {col} < n) b[i] = 2 * a[i];"
    verdict = check(exercise, Source(f"{signature} {{ {body} }}"), strict=True)
    assert (verdict.diagnosis and verdict.diagnosis.name) == diagnosis
    assert bool(verdict.earned) == (diagnosis is None)
