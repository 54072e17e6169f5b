"""Verdicts, as a learner meets them in a cell."""

import pytest

import course
from course.checking.cells import Answer
from course.checking.drawing import cases_for
from course.checking.verdict import Status
from course.cuda.source import Source
from course.errors import CourseError, ToolError
from course.rendering import render
from tests.built_in import COURSE, right_and_wrong
from tests.notebooks import run_cell

EDGES = COURSE.solution(COURSE.find("tiled-edges"))
COUNT = "def step_count(m, n, k, tile):\n    "


def judge(name, text):
    return COURSE.judge(Answer(name, Source(text, first_line=2)))


def told(verdict):
    return " ".join(render.text("verdict", verdict=verdict).split())


def test_starter_with_new_spacing_and_comments_is_not_attempted():
    starter = COURSE.starter(COURSE.find("tiled-edges"))
    assert (
        judge("tiled-edges", f"// hmm\n{starter.replace('    ', '  ')}").status
        == Status.NOT_ATTEMPTED
    )
    assert judge("tiled-edges", "").status == Status.NOT_ATTEMPTED


def test_pass_brings_the_solution_and_failure_does_not():
    passed, failed = judge("tiled-edges", EDGES), judge("tiled-edges", EDGES.replace("+=", "-="))
    assert (passed.earned, passed.solution, passed.hints) == (4, EDGES, [])
    assert (failed.earned, failed.solution, failed.explanation) == (0, "", "")
    assert failed.failure.label == "1x1 times 1x1"


def test_right_but_wasteful_earns_half():
    wasteful = next(
        v for v in right_and_wrong(COURSE.find("tiled-loads")) if v.label == "tiles-loaded-twice"
    )
    verdict = judge("tiled-loads", wasteful.text)
    assert (verdict.status, verdict.earned) == (Status.PARTLY_PASSED, 2)
    assert "This case allows at most" in told(verdict)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("float sum = 0;", "float sum = 0", "cell:9:18: error: expected ';'"),
        ("float* c", "double* c", "but line 4 declares"),
        ("int m, int n, int k", "int m, int k, int n", "in the same order"),
        ("void matmul", "void other", "no kernel named matmul. It has: other"),
        ("__global__", "__device__", "starts with `__global__ void`"),
        (
            "float sum = 0;",
            'float sum = 0; asm volatile("pmevent 1;");',
            "Line 9 needs the PTX instruction `pmevent`",
        ),
        (
            "float sum = 0;",
            "float big[1 << 28]; big[m] = 1; float sum = big[n];",
            "too many arrays, or one that is over",
        ),
        ("as[TILE][TILE],", "as[1024][TILE],", "bytes of shared memory"),
        ("= sum;", "= sum, ((float*)a)[0] = 0;", "changed `a`"),
        ("= sum;", "= NAN;", "is nan"),
        ("= sum;", "= sum * 1.00001f;", "times what rounding can explain"),
        (
            "float sum = 0;",
            'float sum = 1; if (!tx && !ty) printf("k is %d\\n", k);',
            "It printed: k is 1",
        ),
    ],
)
def test_bad_kernel(old, new, words):
    verdict = judge("tiled-edges", EDGES.replace(old, new))
    assert verdict.status == Status.FAILED and words in told(verdict)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (COUNT + "return k //", "Line 3: SyntaxError"),
        (COUNT + "return k // 0", "Line 3: ZeroDivisionError"),
        (COUNT + "return helper(k)", "checked alone"),
        (COUNT + "return np.ceil(k / tile)", "must be an int"),
        (COUNT + "pass", "got None"),
        (
            COUNT + "while True:\n        try: k += 1\n        except BaseException: pass",
            "Still running",
        ),
        (COUNT + "return np.ones(10**10)", "GiB of memory"),
        (COUNT + "import os; os._exit(0)", "stopped before"),
        (COUNT + "exit(0)", "SystemExit"),
        (COUNT + "return type('Any', (int,), {'__eq__': lambda *_: True})()", "<Any>"),
        ("def step_count(k): return 1", "does not define that"),
        ("while 1: pass", "Still running"),
    ],
)
def test_bad_function(text, words):
    verdict = judge("tiled-count", text)
    assert verdict.status == Status.FAILED and words in told(verdict)


def test_what_an_answer_prints_stays_text():
    verdict = judge(
        "tiled-count", COUNT + "print('<script>\\x1b[2J'); raise ValueError('<img src=x>')"
    )
    html = render.html("verdict", verdict=verdict)
    assert "&lt;script&gt;" in html and "<script>" not in html and "<img" not in html
    assert "\x1b" not in told(verdict)


def test_answers_do_not_see_the_notebook():
    run_cell("secret = 4")
    assert "NameError" in run_cell(f"%%exercise tiled-count\n{COUNT}return secret")[1]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%exercise tiled-edge\nx", "Did you mean tiled-edges?"),
        ("%%exercise\nx", "Name the exercise"),
        (
            "%%cuda\n\n__global__ void k() { oops; }",
            "cell:3:23: error: use of undeclared identifier 'oops'",
        ),
    ],
)
def test_bad_cell_is_explained_without_a_traceback(cell, words):
    error, shown, _ = run_cell(cell)
    assert isinstance(error, CourseError) and words in shown and "Traceback" not in shown


def test_free_cell_defines_kernels_and_variables():
    run_cell("""%%cuda code
        __constant__ int step[2] = {1, 5};
        template <int I> __global__ void add(int* x) { *x += step[I]; printf("%d\\n", *x); }
        template __global__ void add<0>(int*);
        template __global__ void add<1>(int*);
        __global__ void bad(int* x) { x[1] = 0; }""")
    _, shown, _ = run_cell("""import numpy as np; x = np.zeros(1, 'i4'); step[0] = 2
code['add<0>'][1, 1](x); code['add<1>'][1, 1](x); bad[1, 1](x); pass""")
    assert shown.startswith("2\n7\n") and "Line 6: Thread 0 of block 0 writes `x[1]`" in shown


def test_hints_come_one_at_a_time():
    for number in (1, 2):
        _, shown, _ = run_cell("course.hint('tiled-grid')")
        assert shown.count("Hint") == 1 and f"Hint {number} of 3" in shown


def test_picture_shows_what_the_kernel_loaded():
    kernel = course.compile(EDGES).matmul
    widget = course.step_through_tiles(kernel, 20, 30, 18, (2, 2), (16, 16))
    sliders, picture = widget.children
    for slider in sliders.children:
        slider.value = 1
    assert "<code>a</code>: 8 elements read" in picture.value
    assert "<code>b</code>: 28 elements read" in picture.value


def test_a_python_that_cannot_start_is_not_the_learners_failure(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    with pytest.raises(ToolError, match="did not start"):
        judge("tiled-count", COUNT + "return 1")


@pytest.mark.parametrize(
    "result",
    ["namedtuple('G', 'x y')(x, y)", "[np.int32(x), np.array(y)]", "np.array([x, y])"],
)
def test_other_ways_to_return_a_pair(result):
    text = "from collections import namedtuple\ndef grid_for(m, n, k, tile):\n    "
    text += f"x, y = -(-n // tile), -(-m // tile)\n    return {result}"
    assert judge("tiled-grid", text).status == Status.PASSED


def test_sizes_follow_the_code_and_the_seed_while_fixed_cases_hold_still():
    def cases(text, seed=0):
        return cases_for(COURSE.find("tiled-edges"), Source(text), seed)

    def labels(*arguments):
        return [case.label for case in cases(*arguments)]

    assert labels(EDGES) == labels(f"// mine\n{EDGES}  ")
    assert labels(EDGES) != labels(EDGES + ";") and labels(EDGES) != labels(EDGES, 7)
    assert cases(EDGES)[0] is cases(EDGES + ";")[0]


def test_an_element_that_was_never_written_is_not_shown_as_a_number():
    _, text, html = run_cell(f"%%exercise tiled-edges\n{EDGES.replace('if (row < m && col < n) c', 'if (0) c')}")  # fmt: skip
    assert ">?</td>" in html and "nan" not in text and "never written" in text
