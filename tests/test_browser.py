import urllib.error
import urllib.request

import pytest

from course.lessons import catalogue

browser = pytest.importorskip("tests.browser")
pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")


def test_a_learner_in_jupyterlab(tmp_path):
    right = "%%exercise tiled-edges\n" + catalogue.solution(catalogue.find("tiled-edges"))
    wrong = right.replace("__syncthreads();  // we have", "//")
    with browser.lab(tmp_path, "05-tiled-kernels") as address:
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(address.partition("/lab")[0] + "/api/contents")
        with browser.open_notebook(address) as notebook:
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
