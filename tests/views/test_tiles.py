import re

import pytest

import course
from course.errors import CourseError
from course.rendering import plain

TILED = """__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float as[8][8], bs[8][8];
    int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 8 + ty, col = blockIdx.x * 8 + tx;
    float sum = 0;
    for (int t = 0; t < k; t += 8) {
        as[ty][tx] = row < m && t + tx < k ? a[row * k + t + tx] : 0;
        bs[ty][tx] = t + ty < k && col < n ? b[(t + ty) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < 8; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();  // again
    }
    if (row < m && col < n) c[row * n + col] = sum;
}"""
HEADING = TILED[TILED.index("const") : TILED.index(")")]


def renamed(text, **names):
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def last_step(text, grid=(2, 2)):
    """Of the last block, for a 10 by 11 A and an 11 by 13 B."""
    sliders, picture = course.step_through_tiles(course.compile(text).matmul, 10, 13, 11, grid, (8, 8)).children  # fmt: skip
    for slider in sliders.children:
        slider.value = slider.max
    return plain.text_of(picture.value)


RIGHT = {
    "usual": TILED,
    "double": renamed(TILED, float="double"),
    "int": renamed(TILED, float="int"),
    "M, K, N": renamed(TILED.replace("int n, int k", "int k, int n"), m="M", n="N", k="K"),
    "C first": TILED.replace(HEADING, "float* c, float* a, float* b, size_t m, size_t n, size_t k"),
    "other names": renamed(
        TILED.replace(HEADING, "int k, float* b, int n, float* c, int m, float* a"),
        a="left", b="right", c="out", m="height", n="width", k="inner",
    ),
    "names that mislead": renamed(TILED.replace("int n, int k", "int k, int n"), n="k", k="n"),
    "column-major": TILED.replace("row * k + t + tx", "row + (t + tx) * m")
    .replace("(t + ty) * n + col", "t + ty + col * k")
    .replace("row * n + col", "row + col * m"),
}  # fmt: skip


@pytest.mark.parametrize("name", RIGHT)
def test_every_right_kernel_gets_the_same_picture(name):
    shown = last_step(RIGHT[name])
    assert re.findall(r"(?m)^\w+: (\d+) elements read", shown) == ["6", "15"]
    assert "as: 6 a value; 58 zero" in shown and "bs: 15 a value; 49 zero" in shown
    assert "step 1" in shown and "The result is right" in shown


def test_an_extern_array_gets_room_and_is_shown_as_far_as_it_is_used():
    declaration = "extern __shared__ float both[]; auto as = (float(*)[8])both, bs = as + 8;"
    shown = last_step(TILED.replace("__shared__ float as[8][8], bs[8][8];", declaration))
    assert "both: 21 a value; 107 zero" in shown and "The result is right" in shown


def test_a_race_is_shown_though_the_numbers_are_right():
    assert "with no barrier between" in last_step(TILED.replace("__syncthreads();  // again", ""))


def test_garbage_is_shown():
    shown = last_step(TILED.replace("row < m && t + tx < k ?", "t + tx < k ?"))
    assert "18 reads past the end" in shown and "18 garbage" in shown


def test_a_long_run_says_that_it_is_cut_short():
    text = TILED.replace(
        "float sum = 0;", "float sum = 0; for (int i = 0; i < 99999; i++) sum *= sum;"
    )
    assert "recording is full" in last_step(text, grid=1)


@pytest.mark.parametrize(
    ("text", "size", "grid", "block", "words"),
    [
        (TILED, 8, (0, 1), (8, 8), "no size may be below 1"),
        (TILED, 8, 1, (64, 64), "4,096 threads"),
        (TILED, 0, 1, (8, 8), "needs from 1"),
        (TILED, 8.5, 1, (8, 8), "whole numbers"),
        (TILED.replace("int k)", "int k, float alpha)"), 8, 1, (8, 8), "course.debug"),
    ],
)
def test_what_cannot_be_drawn_is_explained(text, size, grid, block, words):
    with pytest.raises(CourseError, match=words):
        course.step_through_tiles(course.compile(text).matmul, size, 8, 8, grid, block)
