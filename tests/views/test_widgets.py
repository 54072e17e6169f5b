"""What a widget leaves in a saved notebook."""

import ipywidgets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.display import display
from IPython.utils.capture import capture_output
from markupsafe import escape

from course.rendering.plain import text_of
from course.views.banks import explore_banks
from course.views.widgets import WIDGET_VIEW, choice, explorer
from tests.notebooks import run_cell


def displayed(widget):
    run_cell("pass")  # makes the shell
    with capture_output() as captured:
        display(widget)
    (output,) = captured.outputs
    return output.data


def test_the_output_holds_the_widget_and_its_first_picture():
    widget = explore_banks()
    data = displayed(widget)
    assert data[WIDGET_VIEW]["model_id"] == widget.model_id
    assert text_of(data["text/html"]).endswith(text_of(widget.children[1].value))
    assert "<img" in data["text/html"] and "<svg" not in data["text/html"]
    assert data["text/plain"].startswith("A still picture, with stride = 8; padding = 0.")
    assert "8 passes: 7 bank conflicts" in data["text/plain"] and "<" not in data["text/plain"]


def test_the_view_is_the_one_that_ipywidgets_sends():
    ours, theirs = displayed(explore_banks()), displayed(ipywidgets.VBox())
    assert ours[WIDGET_VIEW] | {"model_id": ""} == theirs[WIDGET_VIEW] | {"model_id": ""}


def test_a_choice_is_named_by_its_label_which_stays_text():
    data = displayed(explorer(lambda way: f"<p>{way}</p>", {"way": choice([("<b>one", 1)])}))
    assert "way = &lt;b&gt;one." in data["text/html"] and "way = <b>one." in data["text/plain"]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>p {}</style><p>One\n <b>two</b></p><p>three</p>", "One two\nthree"),
        ('<svg aria-label="A map"><text>0</text></svg>after', "[Picture: A map]\nafter"),
        ("<table><tr><td>1</td> <td>2</td></tr><tr><td>3</td></tr></table>", "1\t2\n3"),
        ("<pre>if (i)\n    j++;</pre>  <p>a  b</p>", "if (i)\n    j++;\na b"),
    ],
)
def test_html_as_text(html, text):
    assert text_of(html) == text


@given(st.text("ab <>&\"'é\n"))
def test_no_word_is_lost_or_changed(words):
    assert text_of(f"<p>{escape(words)}</p>") == " ".join(words.split())
