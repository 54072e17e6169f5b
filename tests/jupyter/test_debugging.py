import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import course
from course.checking.check import check
from course.cuda.source import Source
from course.errors import CourseError
from course.jupyter import debugging
from tests.built_in import COURSE, right_and_wrong
from tests.jupyter import browser, clipping

EDGES = COURSE.find("tiled-edges")
RIGHT = COURSE.solution(EDGES)
RACY = RIGHT.replace("__syncthreads();  // we have", "//")
ONE_WRONG = RIGHT.replace("c[row * n + col] = sum", "c[row * n + col] = col == 18 ? 0 : sum")
KERNELS = [each for lesson in COURSE.lessons for each in lesson.exercises if each.is_kernel]


def opened(exercise, text):
    source = Source(text, first_line=2)
    verdict = check(exercise, source)
    return verdict, None if verdict.problem else debugging.debug_verdict(exercise, source, verdict)


@pytest.mark.parametrize("exercise", KERNELS, ids=lambda exercise: exercise.id)
@pytest.mark.one_in(5)
def test_it_finds_what_the_verdict_found(exercise):
    for answer in right_and_wrong(exercise)[1::3]:
        verdict, debugger = opened(exercise, answer.text)
        if not debugger or not verdict.failure:
            continue
        wanted = {finding.kind for finding in verdict.failure.findings} - {"input-changed"}
        assert {finding.kind for finding in debugger.findings} == wanted
        if debugger.findings:
            assert debugger.findings[0].message.replace("`", "")[:20] in repr(debugger).replace(
                "`", ""
            )
        elif verdict.failure.mismatch:
            assert re.search("wrote|updated|No thread", debugger.note)
        assert all(debugger.finding(at + 1).rival for at, each in enumerate(debugger.findings) if each.kind == "race")  # fmt: skip
        assert "After line" in debugger.go_to(debugger.steps // 2).html()


def test_it_opens_at_the_writer_of_a_wrong_element_whatever_the_output_is_called():
    _, debugger = opened(EDGES, ONE_WRONG.replace("* c,", "* out,").replace(" c[", " out["))
    assert debugger["col"] == 18 and re.search(r"wrote `out.18.`.*should be -?\d", debugger.note)
    assert np.flatnonzero(debugger.wrong["out"].cells[0]).tolist() == [18]


def test_an_exam_gets_no_advice():
    assert "Put __syncthreads" in opened(EDGES, RACY)[1].html()
    _, debugger = opened(replace(EDGES, is_exam=True), RACY)
    assert "no barrier between" in debugger.html()
    assert "Put __syncthreads" not in debugger.html() + repr(debugger)


def test_a_copy_of_a_struct_is_told_member_by_member():
    text = "struct __align__(8) P { float x; int id; };\n__global__ void k(P* p) { if (!threadIdx.x) p[0] = p[1]; }"  # fmt: skip
    points = np.array([(0, 0), (2, -2)], [("x", "f4"), ("id", "i4")])
    shown = repr(course.debug(course.compile(text).k[1, 32], points))
    assert "writes `p.x[0]`: 2.0\n  writes `p.id[0]`: -2\n" in shown
    assert "32 of 32 threads ran it, and 1 used an array" in shown


def test_a_kernels_own_text_stays_text():
    kernel = course.compile('__global__ void k() { printf("<img src=x>"); }').k
    html = course.debug(kernel[1, 1]).html()
    assert "<img" not in html and html.count("&lt;img") == 2


def test_a_click_on_a_shrunken_map_finds_the_one_wrong_element():
    text = "__global__ void k(float* x) { int i = blockIdx.x * 500 + threadIdx.x; if (i != 70321) x[i] = 1; }"  # fmt: skip
    debugger = course.debug(course.compile(text).k[300, 500], course.unwritten((300, 500)))
    (result,) = debugger.results
    ((row, column),) = np.argwhere(result.codes)
    debugger.act([*result.action, column / result.codes.shape[1] + 1e-4, row / result.codes.shape[0] + 1e-4])  # fmt: skip
    assert debugger.note == "No thread of any block writes `x[70321]` (row 140, column 321)."


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((None,), "Give a kernel with its grid"),
        (("tiled-grid",), "is not one"),
        (("tiled-edgs",), "tiled-edges"),
    ],
)
def test_what_cannot_be_debugged_is_explained(arguments, words):
    with pytest.raises(CourseError, match=words):
        course.debug(*arguments)


def test_the_manual_names_every_move_and_only_those():
    manual = (Path(__file__).parents[2] / "docs" / "debugger.md").read_text("utf-8")
    named = set(re.findall(r"(?:`|d\.)(\w+)\(", manual))
    assert len(named) > 12 and all(hasattr(debugging.Debugger, name) for name in named)


@pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")
def test_in_a_browser(tmp_path):
    with (
        browser.lab(tmp_path) as address,
        browser.open_notebook(address, "05-tiled-kernels", height=2400) as notebook,
    ):
        notebook.page.set_viewport_size({"width": clipping.WIDTH, "height": 2400})
        notebook.run("%load_ext course")

        def debug(text):
            output = notebook.run("%%exercise tiled-edges", f"%%exercise tiled-edges\n{text}")
            output.get_by_text("Debug this case").click()
            return output

        def shows(words):
            browser.expect(output.locator(".debug")).to_contain_text(words)

        output = debug(RACY)
        shows("Thread (1, 0) of block 0 is the other one. At line 15")
        assert clipping.clipped(notebook.page) == []
        output.get_by_role("button", name="Go there").click()
        shows("After line 15")
        output.get_by_role("button", name="« Barrier").click()
        shows("After line 14")
        for _ in range(2):
            output.get_by_role("button", name="‹ Line").click()  # noqa: RUF001
        shows("After line 12")
        output.get_by_label("blockIdx.x").fill("1")
        output.get_by_label("threadIdx.x").fill("3")
        shows("col = 19")
        output.get_by_label("step").press("End")
        shows("After line 18")
        output.get_by_text("float sum = 0;").click()
        shows("After line 9")
        output.get_by_role("button", name="First NaN").click()
        shows("No thread meets a NaN")

        output = debug(ONE_WRONG)
        shows("Thread (2, 0) of block 1 wrote c[18]")
        output.get_by_role("img", name="c at the end").click(position={"x": 1, "y": 1})
        shows("Thread (0, 0) of block 0 wrote c[0]")
        output.get_by_role("button", name="col = 0").click()
        shows("col in each thread")
        output.locator("td").nth(16 + 5).click()
        shows("Thread (5, 1) of block 0")
        browser.expect(output.get_by_label("threadIdx.y")).to_have_value("1")
