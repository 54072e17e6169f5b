"""What every built-in lesson's text must have."""

import re

import pytest

from course.checking.notebook import exercise_of
from course.views import drawings
from tests.built_in import COURSE

LESSONS = pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.id)
CHOICE = r'<details class="choice"><summary>([^\n]+)</summary>\n\n\*\*(Yes|No)\b.+?\n\n</details>'


def cells_of(lesson):
    return COURSE.book(lesson.id)["cells"]


def test_the_notebooks_have_the_current_drawings():
    """`python -m course.views.drawings` brings them up to date."""
    cells = [cell for lesson in COURSE.lessons for cell in cells_of(lesson)]
    stored = {cell["id"]: cell["source"] for cell in cells if "data:image" in cell["source"]}
    made = {name: make().as_markdown() for name, make in drawings.makers().items()}
    assert [name for name in stored | made if stored.get(name) != made.get(name)] == []


def test_two_drawings_cannot_share_a_name(monkeypatch):
    def twin() -> drawings.Drawing: ...

    first, *_, last = drawings.makers().values()
    monkeypatch.setattr(f"{last.__module__}.{first.__name__}", twin, raising=False)
    with pytest.raises(ValueError, match=f"named {first.__name__}"):
        drawings.makers()


@LESSONS
def test_a_drawing_comes_before_the_first_exercise(lesson):
    kinds = [
        "exercise" if exercise_of(cell) else cell["id"].partition("-")[0]
        for cell in cells_of(lesson)
    ]
    assert "drawing" in kinds[: kinds.index("exercise")]


@LESSONS
def test_a_prediction_is_answered_by_a_click(lesson):
    questions = [cell["source"] for cell in cells_of(lesson) if "**Predict" in cell["source"]]
    assert questions
    for text in questions:
        verdicts = [verdict for _, verdict in re.findall(CHOICE, text, re.DOTALL)]
        assert verdicts.count("Yes") == 1 and "No" in verdicts, text
        assert text.endswith("</details>") and len(verdicts) == text.count("<details"), text


@LESSONS
def test_every_learner_runs_the_same_cells(lesson):
    assert not any("has_gpu" in text for text in COURSE.cells_of(lesson))


@LESSONS
def test_it_ends_with_the_way_to_the_next(lesson):
    for following in COURSE.lessons[COURSE.lessons.index(lesson) + 1 :][:1]:
        assert f"({following.id}.ipynb)" in cells_of(lesson)[-1]["source"]
