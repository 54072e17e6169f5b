import urllib.error
import urllib.request

import pytest

from course.system import material
from tests.built_in import COURSE

browser = pytest.importorskip("tests.jupyter.browser")
pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")
WITH_WIDGETS = [lesson.id for lesson in COURSE.lessons if lesson.id != "10-bug-hunt"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with browser.lab(tmp_path_factory.mktemp("work")) as found:
        yield found


def test_lab_asks_for_its_token(address):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(address.partition("/lab")[0] + "/api/contents")


def test_first_page_leads_to_the_first_lesson(address):
    with browser.open_notebook(address, material.FIRST_PAGE) as notebook:
        notebook.run("show_progress").get_by_role("link").first.click()
        browser.expect(notebook.page.locator(".lm-DockPanel-tabBar")).to_contain_text(
            COURSE.lessons[0].id
        )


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


@pytest.mark.parametrize("lesson", WITH_WIDGETS)
def test_every_control_of_every_widget_changes_its_picture(address, lesson):
    with browser.open_notebook(address, lesson, height=20_000) as notebook:
        notebook.command("notebook:run-all-cells")
        widgets = notebook.page.locator(".course-explorer")
        browser.expect(widgets.first).to_be_visible()
        for widget in widgets.all():
            picture = widget.locator(".widget-html-content")
            browser.expect(picture.locator("[aria-label]").first).to_be_attached()
            for control in widget.locator(".noUi-handle, select").all():
                before = picture.element_handle(), picture.inner_html()
                browser.nudge(control)
                notebook.page.wait_for_function(
                    "([picture, html]) => picture.innerHTML != html", arg=list(before)
                )
