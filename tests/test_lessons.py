import pytest

from course.gpu import device as gpu
from course.lessons import catalogue, verify
from tests import notebooks

LESSONS = pytest.mark.parametrize("lesson", catalogue.LESSONS, ids=lambda lesson: lesson.id)


@pytest.mark.parametrize("name", catalogue.EXERCISES)
def test_exercise_verifies(name):
    assert list(verify.exercise_faults(catalogue.find(name))) == []


@LESSONS
def test_notebook_agrees_with_its_lesson(lesson):
    assert [*verify.lesson_faults(lesson), *verify.stray_files()] == []
    assert not any(cell.get("outputs") for cell in notebooks.lesson_notebook(lesson, False).cells)


@LESSONS
@pytest.mark.parametrize("solved", [False, True])
def test_notebook_runs_from_top_to_bottom(lesson, solved):
    shown = ""
    for cell in notebooks.lesson_notebook(lesson, solved).cells:
        if cell.cell_type == "code":
            error, text, _ = notebooks.run_cell(cell.source)
            assert not error, cell.source
            shown += text + "\n"
    status = "PASSED" if solved else "NOT ATTEMPTED"
    assert [e.id for e in lesson.exercises if f"{status}  {e.id}:" not in shown] == []
    assert "different result" not in shown and "could not be timed" not in shown
    if not gpu.status().name:
        assert "On your" not in shown
    elif solved:
        assert "On your" in shown
