"""What a release holds of one lesson: its notebook, the kernels that it names, and its exercises."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat

from course.authoring import copies
from course.authoring.freezing import freeze_exercise
from course.authoring.pack import Pack
from course.checking.exercise import Exercise, Lesson
from course.checking.notebook import exercise_of
from course.errors import CourseError
from course.system import material
from course.system.material import files_in

OPTIONAL = "*The next exercise is optional, and earns no points.*"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
TRACES_OF_A_RUN = ("execution", "executionInfo", "outputId", "colab", "ExecuteTime")


def clean_notebook(pack: Pack, name: str) -> Any:
    """Without outputs, which may show a solution, or anything else of its author's computer."""
    book = nbformat.reads(pack.notebooks[name].read_bytes().decode("utf-8-sig"), 4)
    nbformat.v4.upgrade(book, 4, book.nbformat_minor)
    book.metadata = nbformat.from_dict({"kernelspec": KERNEL, "language_info": {"name": "python"}})
    for cell in book.cells:
        for key in TRACES_OF_A_RUN:
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return book


def scoring_cell(exercise: Exercise) -> Any:
    """The answer's own cell is left unmarked, because nbgrader would replace its starter with a stub."""
    marks = {"schema_version": 3, "grade": True, "locked": True, "solution": False}
    return nbformat.v4.new_code_cell(
        f'course.points("{exercise.id}", out_of={exercise.points})',
        id=f"points-{exercise.id}"[:64],
        metadata={"nbgrader": marks | {"grade_id": exercise.id, "points": exercise.points}},
    )


def students_notebook(pack: Pack, lesson: Lesson, beside: Collection[str]) -> Any:
    book, cells = clean_notebook(pack, lesson.id), []
    optional = [exercise.id for exercise in lesson.exercises if not exercise.points]
    for cell in book.cells:
        if (name := exercise_of(cell)) in optional:
            cells.append(nbformat.v4.new_markdown_cell(OPTIONAL, id=f"optional-{name}"[:64]))
        cells.append(cell)
    book.cells = cells
    return nbformat.from_dict(copies.handed_out(book, beside))


def notebook(pack: Pack, lesson: Lesson, form: str, beside: Collection[str] | None = None) -> Any:
    """`beside` names the notebooks that go out with it, where that is not all of them."""
    book, cells = students_notebook(pack, lesson, beside or pack.notebooks), []
    exercises = {exercise.id: exercise for exercise in lesson.exercises}
    for cell in book.cells:
        exercise = exercises[name] if (name := exercise_of(cell)) else None
        if exercise and form == "solved":
            if not (solution := pack.solution(exercise)):
                raise CourseError(f"There is no solution in {pack.solution_path(exercise)}.")
            cell.source = f"%%exercise {exercise.id}\n{solution.rstrip()}"
        cells.append(cell)
        if exercise and exercise.points and form == "nbgrader":
            cells.append(scoring_cell(exercise))
    book.cells = cells
    return book


def with_headers(path: Path, home: Path, seen: frozenset[Path] = frozenset()) -> Iterator[Path]:
    yield path
    for name in re.findall(r'#\s*include\s*"([^"]+)"', path.read_text("utf-8", "replace")):
        header = (path.parent / name).resolve()
        if header.is_file() and header.is_relative_to(home) and header not in seen:
            yield from with_headers(header, home, seen | {path})


def kernels_named_in(pack: Pack, book: Any) -> dict[Path, Path]:
    """Each file, by its place in kernels/. Others may belong to a later week, or to an exam."""
    named = set(re.findall(r"[\w./+-]*\w", "\n".join(cell.source for cell in book.cells)))
    named |= {name.removeprefix("kernels/") for name in named}
    found: dict[Path, Path] = {}
    for home in (material.KERNELS.resolve(), (pack.folder / "kernels").resolve()):
        for path in files_in(home):
            if path.relative_to(home).as_posix() in named:
                found |= {each.relative_to(home): each for each in with_headers(path, home)}
    return found


def frozen_for_a_grader(exercise: Exercise) -> bytes:
    hints = [] if exercise.is_exam else exercise.hints
    return freeze_exercise(replace(exercise, hints=hints, is_borrowed=False))
