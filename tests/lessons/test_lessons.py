import pytest

from course.authoring.diagnoses import general
from course.authoring.known_answers import DODGE, WRONG, known_answers
from course.cli import main
from course.gpu import device as gpu
from tests import notebooks
from tests.built_in import COURSE

LESSONS = pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.id)


@LESSONS
@pytest.mark.one_in(3)
def test_course_verify(lesson, capsys):
    assert main(["verify", str(lesson.number)]) == 0, capsys.readouterr().out
    assert not any(cell.get("outputs") for cell in notebooks.lesson_notebook(lesson, False).cells)


@LESSONS
@pytest.mark.parametrize("solved", [False, True])
def test_notebook_runs_from_top_to_bottom(lesson, solved):
    cells = [
        x.source for x in notebooks.lesson_notebook(lesson, solved).cells if x.cell_type == "code"
    ]
    outputs = []
    for cell in cells:
        error, text, _ = notebooks.run_cell(cell)
        assert not error, cell
        outputs.append(text)
    # A learner may go back to any cell, and must see the same kind of thing there.
    for cell, before in reversed([*zip(cells, outputs, strict=True)] if solved else []):
        if not cell.startswith("%%") and "course.run(" not in cell:
            error, text, _ = notebooks.run_cell(cell)
            assert not error and ("finding" in text) == ("finding" in before), cell
    shown = "\n".join(outputs)
    status = "PASSED" if solved else "NOT ATTEMPTED"
    assert [e.id for e in lesson.exercises if f"{status}  {e.id}:" not in shown] == []
    assert "different result" not in shown and "could not be timed" not in shown
    if not gpu.status().name:
        assert "On your" not in shown
    elif solved and any(exercise.is_kernel for exercise in lesson.exercises):
        assert "On your" in shown


@pytest.mark.parametrize("exercise", COURSE.exercises.values(), ids=lambda each: each.id)
def test_built_in_exercises_have_more_than_a_pack_needs(exercise):
    answers = known_answers(COURSE, exercise)
    assert len(exercise.hints) >= 2 and exercise.explanation
    assert len({each.label for each in answers if each.sort == WRONG}) >= 2
    if exercise.language == "python":
        dodges = set()
    elif exercise.is_kernel:
        dodges = {"one-thread"}
    else:
        dodges = (
            {"cpu", "one-thread", "fixed-grid"} if "<<<" in COURSE.solution(exercise) else {"cpu"}
        )
    assert dodges <= {each.label for each in answers if each.sort == DODGE}


def test_each_shared_diagnosis_has_a_known_answer():
    shared, tried = set(), set()
    for exercise in COURSE.exercises.values():
        labels = {each.label for each in known_answers(COURSE, exercise) if each.sort == WRONG}
        by_default = general.suited_to(exercise)  # tests/authoring/test_simple.py tries these
        for idea in exercise.misconceptions:
            if idea.declared_at or idea in by_default:
                continue
            shared.add((idea.name, idea.title))
            if idea.name in labels:
                tried.add((idea.name, idea.title))
    assert len(shared) > 20 and shared == tried
