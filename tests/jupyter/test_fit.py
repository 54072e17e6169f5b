"""Nothing that a lesson shows is cut off in a small window, whether or not the notebook is trusted."""

import contextlib

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from course.authoring.known_answers import WRONG, known_answers
from course.checking.cells import parse_cell
from course.classroom.handouts import KERNEL
from course.rendering import render
from tests import notebooks
from tests.built_in import COURSE
from tests.jupyter import clipping

browser = pytest.importorskip("tests.jupyter.browser")
pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")
AT_THE_ENDS = """from tests.views.settings import show_every_widget_at_its_ends
show_every_widget_at_its_ends()"""
WITHOUT_CONTROLS = (
    "10-bug-hunt",
    "11-matrices-in-cupy",
    "12-inside-the-gpu",
    "13-long-k",
    "14-wmma",
)
END_KERNEL = "() => jupyterapp.shell.currentWidget.sessionContext.shutdown()"
DISTRUST = "() => jupyterapp.shell.currentWidget.content.widgets.forEach(cell => cell.model.trusted = false)"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("settings")
    tracker = settings / "@jupyterlab" / "notebook-extension" / "tracker.jupyterlab-settings"
    tracker.parent.mkdir(parents=True)
    # Otherwise the later cells are drawn only when the browser has time to spare.
    tracker.write_text('{"windowingMode": "none"}')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTERLAB_SETTINGS_DIR", str(settings))
        with browser.lab(folder) as address:
            yield folder, address


@pytest.fixture
def opened(server):
    """Opens a notebook of the given cells in a small window."""
    folder, address = server

    def open_cells(name, cells):
        book = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(book, folder / f"fit-{name}.ipynb")
        notebook = stack.enter_context(browser.open_notebook(address, f"fit-{name}"))
        stack.callback(notebook.page.evaluate, END_KERNEL)
        notebook.page.set_viewport_size({"width": clipping.WIDTH, "height": 800})
        browser.expect(notebook.page.locator(".jp-Cell .jp-InputArea")).to_have_count(len(cells))
        browser.expect(notebook.page.locator("#filebrowser")).to_be_visible()
        return notebook

    with contextlib.ExitStack() as stack:
        yield open_cells


def saved_output(title, html):
    return new_code_cell(f"# {title}", outputs=[new_output("display_data", {"text/html": html})])


def wrong_answers(lesson):
    for exercise in lesson.exercises[1::3]:
        wrong = next(each for each in known_answers(COURSE, exercise) if each.sort == WRONG)
        yield new_code_cell(f"%%exercise {exercise.id}\n{wrong.text}")


def try_every_control(page):
    """Each must change its widget's picture. Gives how many there were."""
    tried = 0
    for widget in page.locator(".course-explorer").all():
        picture = widget.locator(".widget-html-content")
        browser.expect(picture.locator("[aria-label]").first).to_be_attached()
        for control in widget.locator(".noUi-handle, select").all():
            before = [picture.element_handle(), picture.inner_html()]
            browser.nudge(control)
            page.wait_for_function("([picture, html]) => picture.innerHTML != html", arg=before)
            tried += 1
    return tried


@pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.id)
@pytest.mark.one_in(8)
def test_a_lessons_controls_work_and_nothing_is_clipped(opened, lesson):
    cells = notebooks.lesson_notebook(lesson, solved=True).cells
    cells += [new_code_cell(AT_THE_ENDS), *wrong_answers(lesson)]
    notebook = opened(lesson.id, cells)
    page = notebook.page
    notebook.command("notebook:run-all-cells")
    browser.expect(page.locator(".jp-Cell").last.locator(".card")).to_be_attached()
    browser.expect(page.get_by_text("Loading widget...")).to_have_count(0)
    assert clipping.clipped(page) == []
    assert try_every_control(page) or lesson.id in WITHOUT_CONTROLS
    page.evaluate(DISTRUST)
    browser.expect(page.locator(".jp-OutputArea style")).to_have_count(0)
    assert clipping.clipped(page) == []


def test_an_untrusted_verdict_keeps_its_map_and_its_colour(opened):
    exercise = COURSE.find("fast-alignment")
    verdicts = (
        COURSE.judge(parse_cell(f"%%exercise {exercise.id}\n{each.text}"))
        for each in known_answers(COURSE, exercise)
    )
    pages = (render.html("verdict", verdict=verdict) for verdict in verdicts)
    cell = saved_output("verdict", next(html for html in pages if 'class="map"' in html))
    notebook = opened("untrusted", [cell])
    output = notebook.page.locator(".jp-OutputArea")
    image = output.get_by_role("img")
    browser.expect(image).to_be_visible()
    assert output.locator("style").count() == 0
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") >= 12
    assert image.get_attribute("alt").replace("`", "") in output.inner_text()
    browser.expect(output.locator(".card")).to_have_css("border-left-color", "rgb(213, 94, 0)")
    browser.expect(output.locator(".key span").first).to_be_visible()


def test_the_widest_tables_of_numbers_fit(opened):
    numbers = render.environment().get_template("parts.html").module.numbers
    real = np.full((8, 8), -1.23456e-30)
    tables = [numbers("c", array) for array in (real, real * (1 + 1j))]
    cells = [new_code_cell(f"display({{'text/html': {str(html)!r}}}, raw=True)") for html in tables]
    notebook = opened("numbers", cells)
    notebook.command("notebook:run-all-cells")
    browser.expect(notebook.page.locator(".jp-OutputArea td")).to_have_count(2 * 64)
    assert clipping.clipped(notebook.page) == []


def test_each_sort_of_clipping_is_found(opened):
    faults = {
        "runs off the edge": '<div style="width: 900px">wide</div>',
        "is wider than its box": f'<pre style="white-space: pre; overflow: auto">{"a " * 99}</pre>',
        "is taller than its box": '<pre style="max-height: 1em; overflow: auto">a\nb\nc</pre>',
        "wraps inside 123,456": '<pre style="width: 3em">123,456</pre>',
        "wraps inside a row of a table": f'<pre style="word-break: normal">{"1.5  " * 30}</pre>',
        "has a part outside its frame": '<svg width="20"><text y="20">too long</text></svg>',
        "is shrunk too far": '<svg viewBox="0 0 2000 50"><text y="20">tiny</text></svg>',
    }
    cells = [
        new_code_cell(f"# {number}\ndisplay({{'text/html': {html!r}}}, raw=True)")
        for number, html in enumerate(faults.values())
    ]
    notebook = opened("faults", cells)
    notebook.command("notebook:run-all-cells")
    browser.expect(notebook.page.locator(".jp-OutputArea-output")).to_have_count(len(cells))
    found = clipping.clipped(notebook.page)
    for number, fault in enumerate(faults):
        assert any(f'"# {number}"' in each and fault in each for each in found), fault
