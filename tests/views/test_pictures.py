"""Maps and drawings as images, and the other parts that every view uses."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

import course
from course.rendering import durable, grids, images, render
from course.rendering.plain import text_of

PARTS = render.environment().get_template("parts.html").module
COLOURS = {
    "#0072b2": (0, 114, 178, 255),
    "rgba(128,128,128,.2)": (128, 128, 128, 51),
    "none": (0,) * 4,
}
MAPS = arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.integers(0, 2))


def content(html):
    return base64.b64decode(re.search(r'src="data:[^,]*,([^"]*)"', html)[1])


def pixels(html):
    return np.array(Image.open(io.BytesIO(content(html))).convert("RGBA"))


@given(MAPS, st.floats(4, 20), st.integers(0, 3))
def test_the_middle_of_each_cell_has_its_colour(codes, scale, lines):
    shown = pixels(PARTS.picture(codes, list(COLOURS), scale, "a map", lines))
    rows, columns = (
        ((np.arange(cells) + 0.5) * size / cells).astype(int)
        for cells, size in zip(codes.shape, shown.shape, strict=False)
    )
    assert np.array_equal(shown[np.ix_(rows, columns)], np.array([*COLOURS.values()])[codes])


@pytest.mark.parametrize("shape", [(1, 5001), (5001, 1), (401, 803)])
def test_a_shrunken_map_shows_one_wrong_element_and_its_true_size(shape):
    cells = np.zeros(shape, int)
    cells[-1, -1] = 2
    html = PARTS.cell_map(cells, 'one "wrong" <element>')
    shown = pixels(html)
    assert min(shown.shape[:2]) >= grids.MIN_SIDE and tuple(shown[-1, -1]) == (213, 94, 0, 255)
    labels, description = text_of(html).split("[Picture: ")
    assert {str(side - 1) for side in shape} | {"0"} == set(re.findall(r"\d+", labels))
    assert description.startswith('one "wrong" <element>]')


def test_a_feedback_page_lets_its_maps_load():
    assert "img-src data:" in render.document("note", "Title", text="")


def test_a_drawing_becomes_an_image_with_its_description():
    html = images.drawings_as_images(
        '<p>a</p><svg aria-label="x &lt; &#34;y&#34;" viewBox="0 0 9 9"><text>→ 7</text></svg>'
    )
    svg = ElementTree.fromstring(content(html))
    assert svg.get("viewBox") == "0 0 9 9"
    assert svg.findtext("{http://www.w3.org/2000/svg}text") == "→ 7"
    assert text_of(html) == 'a\n[Picture: x < "y"]'


def test_a_drawing_that_is_not_xml_is_left_alone():
    assert images.drawings_as_images("<svg width=9></svg>") == "<svg width=9></svg>"


def test_rules_are_copied_ahead_of_an_elements_own_style():
    sheet = "<style>\n.course.course pre { a: 1; }\n.course.course .wrong { b: 2; }\n</style>"
    body = '<pre class="x wrong" style="a: 3">&lt;pre&gt;</pre><pre></pre><p>1.5e-05</p>'
    assert durable.styled_in_place(sheet + body) == sheet + (
        '<pre class="x wrong" style="a: 1; b: 2; a: 3">&lt;pre&gt;</pre><pre style="a: 1;"></pre>'
        '<p><span style="white-space: nowrap">1.5e-05</span></p>'
    )


def test_the_table_of_lines_puts_counts_ahead_of_whole_lines():
    a = np.ones((32, 32), np.float32)
    loaded = course.load("tiled_square.cu")
    report = loaded.tiled_square[(2, 2), (16, 16)].simulate(a, a, course.unwritten((32, 32)), 32)
    html = render.html("report", report=report, source=loaded.module.source)
    rows = [line.split("\t") for line in text_of(html).split("\n")[1:]]
    assert rows[0] == ["line", "global loads", "requests", "sectors"]
    number, *counts, code = rows[1]
    assert counts == ["2,048", "64", "256"] and code == loaded.module.source.line(int(number))
    assert [row[1] for row in rows if row[0] == "line"][1:] == [
        "global stores",
        "shared requests",
        "barriers",
    ]
