"""Types into the editor extension. With `notebook` installed, some tests also run in Notebook 7."""

import contextlib
import importlib.util
import itertools
import json
import random
import re
import urllib.error
import urllib.request

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.checking.cells import read_cell
from tests import packs
from tests.built_in import COURSE
from tests.notebooks import save

browser = pytest.importorskip("tests.jupyter.browser")
expect = browser.expect
pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")
needs_7 = pytest.mark.skipif(not importlib.util.find_spec("notebook"), reason="needs Notebook 7")

LOAD = "%load_ext course\nimport numpy as np"
RACY = """%%cuda
__global__ void flip(float* x) {
    __shared__ float tile[32];
    tile[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = tile[31 - threadIdx.x];
}"""
LAUNCH = "flip[1, 32](np.zeros(32, np.float32));"
TYPO = (
    "%%cuda\n__global__ void one(float* x) {\n    x[0] = oops;\n    x[1] = 1;\n    x[2] = also;\n}"
)
WIDGET = """from course.views import widgets
widgets.explorer(lambda size: f"<p>size is {size}</p>", {"size": widgets.slider(3, 1, 9)})"""
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def address(folder):
    with browser.lab(folder) as found:
        yield found


@pytest.fixture(scope="module")
def opened(address, folder):
    """Opens a new notebook of these cells, and stops its kernel afterwards."""

    @contextlib.contextmanager
    def open_new(*cells, inside="", **options):
        name = f"{inside}scratch-{next(NUMBERS)}"
        book = nbformat.read(save(folder / f"{name}.ipynb", *cells), 4)
        book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(book, path := folder / f"{name}.ipynb")
        with browser.open_notebook(address, name, **options) as notebook:
            notebook.path = path
            yield notebook
            stop_kernel(notebook)

    return open_new


def stop_kernel(notebook):
    notebook.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")


def cell_at(notebook, index):
    return notebook.page.locator(".jp-Notebook .jp-Cell").nth(index)


def text_of(notebook):
    return notebook.page.evaluate(
        "() => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.getSource()"
    )


def retype(notebook, keys, index=0):
    """Empty a cell, and type into it a key at a time."""
    cell_at(notebook, index).locator(".cm-content").click()
    notebook.page.keyboard.press("ControlOrMeta+a")
    notebook.page.keyboard.press("Delete")
    notebook.page.keyboard.type(keys)
    return cell_at(notebook, index)


def expect_language(cell, language):
    expect(cell.locator(".cm-content")).to_have_attribute("data-language", language)


def expect_marks(cell, *lines):
    expect(cell.locator(".course-mark")).to_have_text(list(lines))


def expect_cursor(notebook, index, line):
    expect(cell_at(notebook, index).locator(".cm-content")).to_be_focused()
    place = notebook.page.evaluate(
        "() => jupyterapp.shell.currentWidget.content.activeCell.editor.getCursorPosition()"
    )
    assert place["line"] + 1 == line


def hover(notebook, line):
    notebook.page.mouse.move(0, 0)
    expect(notebook.page.locator(".course-message")).to_have_count(0)
    line.hover()
    expect(message := notebook.page.locator(".course-message")).to_be_visible()
    return message


def reopen(notebook):
    notebook.page.reload()
    browser.Notebook(notebook.page)


def call(notebook, module, function, argument):
    """Runs a JavaScript `function` of one of the extension's modules and of `argument`."""
    return notebook.page.evaluate(
        f"""async argument => {{
            const entry = document.querySelector('script[src$="cuda-matmul-course/entry.js"]').src;
            return ({function})(await import(new URL("{module}", entry)), argument);
        }}""",
        argument,
    )


PROGRAM = """%%cuda
#define TWICE(x) (2 * (x))
template <int N>
__global__ void sum(const float* a,
                    float* b) {
    // don't {
    for (int i = 0; i < N; i++)
        if (a[i] > '{')
            b[i] = 1 +
                a[i];
    if (N > 1 &&
        N < 9) {
        printf("} %d", N);
    } else {
        switch (N) {
            case 1:
                break;
            default:
                b[0] = 0;
        }
    }
    while (b[0])
    {
        b[0]--;
    }
}
int last;"""


def test_cuda_is_indented_and_commented_as_it_is_typed(opened):
    with opened("") as notebook:
        keyboard = notebook.page.keyboard
        stop_kernel(notebook)
        retype(notebook, "\n".join(line.strip() for line in PROGRAM.split("\n")))
        assert text_of(notebook) == PROGRAM

        keyboard.press("ControlOrMeta+/")
        assert text_of(notebook).endswith("\n// int last;")
        keyboard.press("ControlOrMeta+/")
        for key in ("a", "/", "/"):  # the magic is commented out too, and comes back
            keyboard.press(f"ControlOrMeta+{key}")
        assert text_of(notebook) == PROGRAM

        retype(notebook, "%%cuda\nvoid f() {}")
        keyboard.press("ArrowLeft")
        keyboard.press("Enter")
        keyboard.press("Backspace")
        keyboard.type("  two();\nspaces();")
        assert text_of(notebook) == "%%cuda\nvoid f() {\n  two();\n  spaces();\n}"


def test_cuda_is_coloured_in_both_themes(opened):
    code = '%%cuda\n// don\'t\nplain __global__ float threadIdx dim3 k<<<1, 2>>>("text");\nA<B<C<D>>> e;'
    words = ["// don't", "__global__", "float", "threadIdx", "dim3", '"text"', "<<<", ">>>"]
    colours = """(cell, words) => words.map(word => {
        const span = [...cell.querySelectorAll(".cm-line span")].find(each => each.textContent == word);
        return span && getComputedStyle(span).color;
    })"""
    with opened("") as notebook:
        cell = retype(notebook, code)
        seen = []
        for theme in ("JupyterLab Dark", "JupyterLab Light"):
            notebook.command("apputils:change-theme", theme=theme)
            expect(notebook.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
            found = dict(zip(words, cell.evaluate(colours, words), strict=True))
            plain = cell.locator(".cm-content").evaluate("text => getComputedStyle(text).color")
            assert not {None, plain} & set(found.values()), found
            assert (
                len(
                    {
                        found[word]
                        for word in ("// don't", "__global__", "float", "threadIdx", '"text"')
                    }
                )
                == 5
            )
            seen.append(found)
        assert seen[0] != seen[1]
        style_of_last = (
            "line => [...line.children].findLast(each => each.textContent.includes('>')).className"
        )
        launch, template = (cell.locator(".cm-line").nth(n).evaluate(style_of_last) for n in (2, 3))
        assert launch != template


def test_the_first_line_decides_the_language(opened):
    with opened("", "print(1)") as notebook:
        stop_kernel(notebook)
        for first, language, comment in [
            ("%%exercise tiled-grid", "python", "#"),
            ("%%exercise tiled-edges", "cuda", "//"),
            ("\n# mine\n%%time\n%%exercise tiled-count", "python", "#"),
            ("%%cuda code", "cuda", "//"),
        ]:
            cell = retype(notebook, f"{first}\nx = 1")
            expect_language(cell, language)
            notebook.page.keyboard.press("ControlOrMeta+/")
            assert text_of(notebook) == f"{first}\n{comment} x = 1"
            expect(cell.locator(".cm-lineNumbers .cm-gutterElement").last).to_have_text(
                str(first.count("\n") + 2)
            )
        notebook.page.keyboard.press("ControlOrMeta+Home")
        notebook.page.keyboard.press("Delete")
        expect_language(cell, "python")
        expect(notebook.page.locator(".jp-Notebook .cm-lineNumbers")).to_have_count(0)
        notebook.page.keyboard.type("%")
        expect_language(cell, "cuda")
        notebook.command("notebook:move-cell-down")
        expect_language(cell_at(notebook, 1), "cuda")


def test_an_authors_exercises_have_their_own_languages(opened, folder):
    packs.sums_pack(folder / "pack")
    cells = [
        "%%exercise vector-blocks\n",
        "%%exercise block-sums\nimport x",
        "%%exercise unknown\ndef f():",
    ]
    with opened(*cells, "%%exercise unknown\nvoid f() {", inside="pack/notebooks/") as notebook:
        expect(notebook.page.locator(".jp-Notebook .cm-lineNumbers")).to_have_count(4)
        for index, language in [(1, "cuda"), (0, "python"), (2, "python"), (3, "cuda")]:
            expect_language(cell_at(notebook, index), language)


def test_the_extension_reads_cells_and_edits_rightly(opened):
    pieces = [
        "%%cuda",
        "%%cuda code",
        "%%exercise a b",
        " %%exercise\u00a0a",
        "\ufeff%%cuda",
        "%%exercise",
        "%%cudas",
    ]
    pieces += [
        "",
        " ",
        "# a",
        "// a",
        "/* a */",
        "%%time",
        "%%capture c",
        "%load_ext course",
        "%time",
        "x = 1",
    ]
    lines = st.lists(st.sampled_from(pieces), max_size=4)
    with opened("") as notebook:

        @given(
            st.lists(st.tuples(st.sampled_from(["\n", "\r\n"]), lines), min_size=50, max_size=50)
        )
        @settings(max_examples=8)
        def finds_the_magic_that_python_does(cells):
            texts = [end.join(each) for end, each in cells]
            expected = [
                cell and {"magic": cell.magic, "name": [*cell.options.split(), ""][0]}
                for cell in map(read_cell, texts)
            ]
            assert (
                call(notebook, "cells.js", "(m, texts) => texts.map(m.readMagic)", texts)
                == expected
            )

        finds_the_magic_that_python_does()

        rng, old = random.Random(0), [f"line{n};" for n in range(20)]
        for _ in range(20):
            new = list(old)
            for edit in range(rng.randrange(5)):
                at = rng.randrange(len(new))
                new[at : at + rng.randrange(3)] = [f"new{edit};"] * rng.randrange(3)
            texts = [{"code": "\n".join(old), "first_line": 1}, "\n  ".join(new)]
            moved = call(
                notebook,
                "lines.js",
                "(m, t) => [...Array(20).keys()].map(n => new m.Moves(...t).unchanged(n + 1))",
                texts,
            )
            assert moved == [new.index(line) + 1 if line in new else None for line in old]


@pytest.mark.parametrize("in_notebook_7", [False, pytest.param(True, marks=needs_7)])
def test_compile_errors_are_marked_until_they_are_stale(opened, in_notebook_7):
    with opened(LOAD, "", in_notebook_7=in_notebook_7) as notebook:
        keyboard = notebook.page.keyboard
        notebook.run("%load_ext")
        cell = retype(notebook, "\n\n" + TYPO.replace("    ", ""), 1)
        assert text_of(notebook) == "\n\n" + TYPO
        keyboard.press("ControlOrMeta+Enter")
        expect_marks(cell, "x[0] = oops;", "x[2] = also;")
        expect(hover(notebook, cell.locator(".course-mark").first)).to_contain_text("oops")

        cell.get_by_role("link", name="line 5").click()
        expect_cursor(notebook, 1, 5)
        keyboard.type("int above;\n")
        expect_marks(cell, "x[0] = oops;", "x[2] = also;")
        keyboard.type("//")
        expect_marks(cell, "x[2] = also;")
        cell.get_by_role("link", name="line 7").press("Enter")
        expect_cursor(notebook, 1, 8)
        assert text_of(notebook).count("\n") == TYPO.count("\n") + 3  # that Enter typed nothing

        for _ in range(2):
            keyboard.press("ArrowUp")
        keyboard.press("Home")
        keyboard.type("float also = 1; ")  # which mends the marked line without touching it
        expect_marks(cell, "x[2] = also;")
        keyboard.press("ControlOrMeta+Enter")
        expect(cell.locator(".jp-OutputArea")).to_contain_text("Compiled")
        expect_marks(cell)


def test_verdicts_and_programs_mark_their_lines(opened):
    right = "%%exercise tiled-edges\n" + COURSE.solution(COURSE.find("tiled-edges"))
    program = "%%cuda\nint main() {\n    float* p;\n    cudaMalloc(&p, 4);\n    p[0] = 1;\n}"
    python = "%%exercise tiled-grid\ndef grid_for(m, n, k, tile):\n    return m / 0"
    with opened(
        LOAD, python, program, right, 'course.compile("\\n oops")', height=2500
    ) as notebook:
        notebook.run("%load_ext")
        notebook.run("tiled-grid")
        expect_marks(cell_at(notebook, 1), "return m / 0")
        notebook.run("main()")
        expect_marks(cell_at(notebook, 2), "cudaMalloc(&p, 4);", "p[0] = 1;")

        cell = cell_at(notebook, 3)
        notebook.run("tiled-edges", "%%exercise tiled-edges\nint a;\nint <img src=x>;")
        expect_marks(cell, "int <img src=x>;")
        cell.get_by_role("link", name="line 3").click()
        expect_cursor(notebook, 3, 3)

        wrong = right.replace("__syncthreads();  // we have", "//")
        link = notebook.run("tiled-edges", wrong).locator("pre").get_by_role("link").last
        number, code = link.inner_text().split(maxsplit=1)
        expect(cell.locator(".course-mark", has_text=code)).to_have_count(1)
        link.click()
        expect_cursor(notebook, 3, int(number))
        assert wrong.split("\n")[int(number) - 1].strip() == code
        expect(notebook.run("tiled-edges", right)).to_contain_text("Passed")
        expect_marks(cell)

        expect(notebook.run("course.compile")).to_contain_text(
            "oops"
        )  # a line of the string, not of the cell
        expect_marks(cell_at(notebook, 4))


def test_a_launch_marks_the_cell_that_defined_its_kernel(opened):
    racing = ["tile[threadIdx.x] = x[threadIdx.x];", "x[threadIdx.x] = tile[31 - threadIdx.x];"]
    other = RACY.replace("flip", "other")
    with opened(LOAD, RACY, other, LAUNCH) as notebook:
        notebook.command("notebook:run-all-cells")
        kernel, launch = cell_at(notebook, 1), cell_at(notebook, 3)
        expect_marks(kernel, *racing)
        expect(notebook.page.locator(".course-mark")).to_have_count(2)
        expect(hover(notebook, kernel.locator(".course-mark").last)).to_contain_text("tile[")

        # The next day, on another computer, which does not trust it
        notebook.command("docmanager:save")
        stop_kernel(notebook)
        notebook.path.write_text(
            notebook.path.read_text("utf-8").replace("import numpy", "import  numpy"), "utf-8"
        )
        reopen(notebook)
        expect_marks(kernel, *racing)
        expect(launch.locator("style")).to_have_count(0)
        notebook.select("void flip")
        notebook.command("notebook:hide-cell-code")
        launch.get_by_role("link").first.focus()
        notebook.page.keyboard.press("Tab")
        notebook.page.keyboard.press("Tab")
        notebook.page.keyboard.press("Enter")
        expect_cursor(notebook, 1, 5)

        notebook.page.keyboard.type("__syncthreads();\n")
        expect_marks(kernel, *racing)
        notebook.run("%load_ext")
        expect(notebook.run("void flip")).to_contain_text("Compiled")
        expect_marks(kernel)
        expect(launch.get_by_role("link")).to_have_count(0)


def test_a_link_leads_far_up_a_lesson_and_under_a_folded_heading(address):
    with browser.open_notebook(address, "05-tiled-kernels", height=600) as notebook:
        notebook.run("%load_ext")
        notebook.run("%%cuda", RACY)
        notebook.page.evaluate(
            "() => { jupyterapp.shell.currentWidget.content.activeCellIndex -= 1 }"
        )
        notebook.command("notebook:toggle-heading-collapse")
        notebook.run("%%exercise tiled-transposed", LAUNCH).get_by_role("link").last.click()
        active = notebook.page.locator(".jp-Cell.jp-mod-active")
        expect(active.locator(".cm-content")).to_be_focused()
        expect(active.locator(".course-mark").last).to_be_in_viewport()
        notebook.page.keyboard.type("/* here */")
        assert text_of(notebook) == RACY.replace("    x[", "    /* here */x[")
        stop_kernel(notebook)


def test_a_widget_without_its_kernel_shows_its_still(opened):
    def expect_life(is_alive):
        expect(cell.locator(".noUi-handle")).to_be_visible(visible=is_alive)
        expect(cell.get_by_text("Run this cell")).to_have_count(0 if is_alive else 1)
        expect(cell.get_by_text("size is 3").filter(visible=True)).to_have_count(1)
        expect(cell).not_to_contain_text("model not found")

    without_still = "import ipywidgets\nipywidgets.Button()"  # as older lessons saved them
    with opened(WIDGET, without_still) as notebook:
        cell = cell_at(notebook, 0)
        notebook.command("notebook:run-all-cells")
        expect(cell_at(notebook, 1).locator(".jupyter-button")).to_be_visible()
        expect_life(True)
        notebook.command("docmanager:save")
        reopen(notebook)
        expect_life(True)

        notebook.page.evaluate(
            "() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
        )
        expect_life(False)
        reopen(notebook)
        expect_life(False)
        expect(cell_at(notebook, 1).locator(".jp-OutputArea-output:visible")).to_have_text(
            "Run this cell to bring the widget to life."
        )
        notebook.run("explorer")
        expect_life(True)


def test_the_server_gives_languages_only_with_its_token_and_for_its_own_folders(address):
    languages = re.sub("/lab[^?]*", "/course/languages", address)
    assert json.load(urllib.request.urlopen(languages))["tiled-grid"] == "python"
    for refused, status in [
        (languages.partition("?")[0], "403"),
        (f"{languages}&folder=..", "404"),
    ]:
        with pytest.raises(urllib.error.HTTPError, match=status):
            urllib.request.urlopen(refused)
