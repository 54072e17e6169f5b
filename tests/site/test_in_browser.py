"""A reader with a phone and no network."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.jupyter.browser import CHROMIUM, PATIENCE, QUIET

FITS = "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight"


def swipe_left(page):
    touch = page.context.new_cdp_session(page)
    for kind, places in (("Start", [300]), ("Move", [200]), ("Move", [100]), ("End", [])):
        points = [{"x": x, "y": 370} for x in places]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def read_the_page(page):
    page.locator("details.choice summary").last.click()
    expect(page.get_by_text("Yes.")).to_be_visible()
    expect(page.get_by_text("No.")).to_be_hidden()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every(each => each.naturalWidth)")


def project_the_slides(page):
    page.wait_for_selector(".reveal.ready")
    slide = page.locator("section.present:not(.stack) > .sheet")
    assert "%load_ext" not in page.locator(".slides").text_content()
    page.keyboard.press("ArrowRight")
    slide.get_by_text("Two").click()
    expect(slide.get_by_text("Yes.")).to_be_visible()
    assert "as typed" not in slide.text_content()  # the answer is on the next slide
    page.mouse.click(340, 100)
    expect(slide).to_contain_text("as typed")
    swipe_left(page)
    expect(slide).to_contain_text("%%exercise")
    page.keyboard.press("ArrowDown")
    expect(slide.get_by_text("Appears later.")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(slide.get_by_text("Appears later.")).to_be_visible()
    assert "Say this aloud." in page.evaluate("Reveal.getSlideNotes()")
    page.keyboard.press("Home")
    seen = ""
    while True:
        assert slide.evaluate(FITS) and slide.evaluate("e => e.firstChild.style.zoom") > "0.7"
        seen += slide.text_content()
        if page.evaluate("Reveal.isLastSlide()"):
            break
        page.keyboard.press("ArrowRight")
    assert seen.count("long_" * 16) == 25 and all(f"{n}\n" in seen for n in range(70))


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_search_page_and_slides_work_offline_on_a_phone(built):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = chromium.new_page(
            viewport={"width": 360, "height": 740}, offline=True, has_touch=True
        )
        requests, faults = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("requestfailed", faults.append)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto((built.out / "search.html").as_uri() + "?q=walrus")
        page.locator("ul.search a").click()
        page.wait_for_url("**/07-tour.html*")
        read_the_page(page)
        page.get_by_role("link", name="Slides").click()
        project_the_slides(page)
    assert not faults and all(each.startswith(("file:", "data:")) for each in requests)
