"""What a site holds, and what it must not."""

import json
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from course.site import markup, paths, personal, slides
from course.site.pages import Part
from course.system import material
from tests.packs import everything_in
from tests.site.conftest import STARTER, TITLE


def read(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@pytest.fixture(scope="module")
def page(built):
    return read(built.out / "lessons" / "07-tour.html")


def test_cells_show_their_outputs(page):
    assert "2 <em>as typed</em>" in page.select_one("#cell-id-sum details.answer .output").text
    assert page.select_one("#cell-id-widget .output img")["alt"] == "A bar of 3"
    assert page.select_one("#cell-id-figure .output img")["src"].startswith("data:image/png")
    assert "ZeroDivisionError" in page.select_one("#cell-id-error .output").text
    assert page.select("math mtable") and len(page.select("details.choice")) == 2


def test_cuda_is_highlighted(built, page):
    assert page.select_one(".text .highlight .line span").text == "__shared__"
    vectors = read(built.out / "lessons" / "01-vectors.html")
    for where in (".exercise", ".output"):  # the second is a file that a cell loaded
        assert "__global__" in [each.text for each in vectors.select(f"{where} .kr")]


def test_an_exercise_has_its_hints_and_no_verdict(built, page):
    assert "plus itself" in page.select_one("#cell-id-exercise details:not([open])").text
    assert b"plus" not in (built.out / "searchindex.js").read_bytes()
    for name in ("exercise", "answer", "follows"):
        assert not page.select(f"#cell-id-{name} .output")
    assert "double-it" in page.select_one("#cell-id-follows .aside").text


def test_nothing_private_is_anywhere(built):
    everything = everything_in(built.out).lower()
    assert b"walrus" in everything
    for secret in (
        "quinc",
        "marmalad",
        "737373",
        "ipykernel_",
        built.pack,
        material.ROOT,
        sys.prefix,
    ):
        assert str(secret).lower().encode() not in everything, secret
    assert tempfile.gettempdir() not in (built.out / "lessons" / "07-tour.html").read_text("utf-8")


def test_the_download_is_clean(built):
    cells = json.loads((built.out / "notebooks" / "07-tour.ipynb").read_bytes())["cells"]
    assert STARTER in ["".join(cell["source"]) for cell in cells]
    assert not any(cell.get("outputs") for cell in cells)


def test_words_stay_words(built, page):
    words = page.article.text
    for typed in ("A vector<float> costs $5 or $6", "<script>", "{{ 7 * 7 }}", "Double <i>it</i>"):
        assert typed in words
    assert not page.article.select("script, mtext b")
    assert page.select_one(".sidebar-brand-text").text == TITLE
    assert read(built.out / "index.html").title.text == TITLE
    assert "vector<float>" in page.title.text


def test_lessons_are_in_the_order_of_study(built):
    index = read(built.out / "index.html")
    for where in (".sidebar-tree a", "article li a"):
        assert [link.text for link in index.select(where)] == ["7. A <tour>", "1. Vectors"]


def test_every_link_and_picture_leads_somewhere(built, page):
    assert len(page.select(".text img[src^='../files/']")) == 2
    assert [link.text for link in page.select(".text a")] == ["Far away", "the blocks", "a kernel"]
    for path in built.out.rglob("*.html"):
        for tag in read(path).select("a[href], link[href], [src]"):
            address = urlsplit(tag.get("href") or tag["src"])
            if address.scheme:
                assert tag.name == "a" or address.scheme == "data"
                continue
            target = path.parent / unquote(address.path) if address.path else path
            assert target.is_file(), (path, address)
            if address.fragment and address.path:
                assert read(target).find(id=address.fragment)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["def f(): return course.answer('e')()", "x = 1", "f()"], [[], [], ["e"]]),
        (["c = course.answer('e')()", "print(c)", "c = 2", "c"], [["e"], ["e"], [], []]),
        (["for n in ['e']: course.answer(n)", "[n for n in 'ab']"], [["e"], []]),
        (
            ["%time course.debug('e')", "course.debug(k[1, 1], x)", "course.hint('e')"],
            [["e"], [], []],
        ),
        (["%load_ext course\ncourse.show_progress()"], [[personal.PROGRESS]]),
    ],
)
def test_cells_that_use_a_learners_work_are_found(cells, expected):
    assert [sorted(each) for each in personal.work_used(cells, {"e"})] == expected


def test_folders_are_hidden_but_not_inside_words_or_pictures():
    hide = paths.hider([folder := Path("/srv/pack").absolute()])
    assert hide(f"{folder / 'a.cu'}:3 in {folder}") == "a.cu:3 in ."
    assert hide(same := f"base64,AA+{folder.as_posix()}/A {folder}et") == same


def test_maths_that_cannot_be_read_is_shown_as_typed():
    assert markup.markdown(r"$\left( x^$").code.text == r"\left( x^"
    assert len(markup.markdown(r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$").select("mtr")) == 2


def test_headings_start_slides_where_the_author_marked_none():
    parts = [Part("a", 1), Part("b", 2), Part("c", 3), Part("d"), Part("e", 4), Part("f", 2)]
    made = ["".join(part.html for part in each.parts) for each in slides.slides_of(parts)]
    assert made == ["a", "bcde", "f"]
