import urllib.error
import urllib.request

import nbformat
import pytest

from course.jupyter import resetting
from course.system import material
from tests.built_in import COURSE

browser = pytest.importorskip("tests.jupyter.browser")
pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def address(folder):
    with browser.lab(folder) as found:
        yield found


def test_lab_asks_for_its_token(address):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(address.partition("/lab")[0] + "/api/contents")


def test_links_lead_from_the_first_page_through_the_lessons(address):
    with browser.open_notebook(address, material.FIRST_PAGE) as notebook:
        page, tab = notebook.page, notebook.page.locator(".lm-DockPanel-tabBar .jp-mod-current")
        page.get_by_role("link", name="0. Your first kernel").click()  # before anything has run
        browser.expect(tab).to_contain_text(COURSE.lessons[0].id)
        page.wait_for_function("jupyterapp.shell.currentWidget.content.widgets.length > 1")
        page.evaluate("jupyterapp.shell.currentWidget.content.setFragment('#cell-id=next')")
        page.get_by_role("link", name="Next lesson").click()
        browser.expect(tab).to_contain_text(COURSE.lessons[1].id)


def test_progress_leads_to_the_exercise_itself(address, folder):
    path = folder / "05-tiled-kernels.ipynb"
    book = nbformat.read(path, 4)
    for name in ("tiled-grid", "tiled-count"):  # so that the guards come next
        [cell] = (each for each in book.cells if each.source.startswith(f"%%exercise {name}\n"))
        cell.source = f"%%exercise {name}\n{COURSE.solution(COURSE.find(name))}"
    nbformat.write(book, path)
    with browser.open_notebook(address, material.FIRST_PAGE, height=700) as notebook:
        notebook.run("show_progress").get_by_role("link", name="3. The guards").click()
        browser.expect(notebook.page.get_by_text("%%exercise tiled-guards")).to_be_in_viewport()
        browser.expect(notebook.page.locator("h2", has_text="3. The guards")).to_be_in_viewport()


def test_after_a_restart_any_cell_runs_and_a_starter_comes_back(address, folder):
    starter = resetting.starter_cell("shape-guard", COURSE)["source"]
    right = "%%exercise shape-guard\n" + COURSE.solution(COURSE.find("shape-guard"))
    source = "jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.source"

    def restart():
        notebook.command("docmanager:save")
        notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")

    with browser.open_notebook(address, "04-any-shape") as notebook:
        browser.expect(notebook.run("%%exercise shape-guard", right)).to_contain_text("Passed")
        restart()
        output = notebook.run('course.answer("shape-guard")')
        browser.expect(output).to_contain_text("your saved answer")
        browser.expect(output).to_contain_text("global loads")
        restart()
        notebook.run("%%exercise shape-guard", right.replace("\n", " --reset\n", 1))
        notebook.page.wait_for_function(f"starter => {source} == starter", arg=starter)
        notebook.command("docmanager:save")  # which would wait on a dialog if the file had changed
    assert starter in [
        cell.source for cell in nbformat.read(folder / "04-any-shape.ipynb", 4).cells
    ]
    assert [path.read_text().strip() for path in folder.glob("*/shape-guard.*")] == [right.strip()]


def test_a_wrong_answer_then_a_right_one(address):
    right = "%%exercise tiled-edges\n" + COURSE.solution(COURSE.find("tiled-edges"))
    wrong = right.replace("__syncthreads();  // we have", "//")
    with browser.open_notebook(address, "05-tiled-kernels") as notebook:
        notebook.run("%load_ext course")
        output = notebook.run("%%exercise tiled-edges", wrong)
        browser.expect(output).to_contain_text("overwritten while it is still in use")
        browser.expect(output.get_by_text("Hint 2 of 3")).to_be_hidden()
        output.get_by_text("Hint 1 of 3").click()
        browser.expect(output.get_by_text("Hint 2 of 3")).to_be_visible()
        browser.expect(notebook.run("%%exercise tiled-edges", right)).to_contain_text("Passed")

        output = notebook.run('step_through_tiles(course.answer("tiled-edges")')
        browser.expect(output).to_contain_text("Block (0, 0), step 0")
        output.locator(".noUi-handle").last.press("End")
        browser.expect(output).to_contain_text("Block (0, 0), step 6")
        browser.expect(output).to_contain_text("a: 64 elements read")
