import pytest

from course.authoring import catalogue
from course.cli import main
from course.gpu import device as gpu
from tests import notebooks

LESSONS = pytest.mark.parametrize("lesson", catalogue.LESSONS, ids=lambda lesson: lesson.id)


@LESSONS
def test_course_verify(lesson, capsys):
    assert main(["verify", lesson.id]) == 0, capsys.readouterr().out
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
    elif solved and any(exercise.is_kernel for exercise in lesson.exercises):
        assert "On your" in shown
