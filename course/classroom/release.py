"""Writes what students, Gradescope or nbgrader get. Only the answer key holds solutions."""

import importlib.metadata
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import nbformat
from wheel.wheelfile import WheelFile

from course.authoring import catalogue
from course.checking.cells import parse_cell
from course.checking.exercise import Lesson
from course.classroom.assignment import Assignment
from course.errors import CourseError
from course.rendering import render
from course.system import material

DISTRIBUTION = "cuda-matmul-course"
OPTIONAL = "*The next exercise is optional, and earns no points.*"


def notebook(lesson: Lesson, form: str) -> Any:
    book, cells = nbformat.read(catalogue.notebook_of(lesson), 4), []
    exercises = {exercise.id: exercise for exercise in lesson.exercises}
    for cell in book.cells:
        answer = parse_cell(cell.source) if cell.cell_type == "code" else None
        exercise = exercises[answer.exercise] if answer else None
        if exercise and not exercise.points:
            cells.append(nbformat.v4.new_markdown_cell(OPTIONAL, id=f"optional-{exercise.id}"))
        if exercise and form == "solved":
            if not (solution := catalogue.solution(exercise)):
                raise CourseError("This copy of the course was handed out without its solutions.")
            cell.source = f"%%exercise {exercise.id}\n{solution.rstrip()}"
        cells.append(cell)
        # The answer cell is left unmarked, because nbgrader would replace its starter with a stub.
        if exercise and exercise.points and form == "nbgrader":
            marks: dict[str, Any] = {
                "schema_version": 3,
                "grade": True,
                "locked": True,
                "solution": False,
            }
            marks |= {"grade_id": exercise.id, "points": exercise.points}
            score = f'course.points("{exercise.id}", out_of={exercise.points})'
            cells.append(
                nbformat.v4.new_code_cell(
                    score, id=f"points-{exercise.id}", metadata={"nbgrader": marks}
                )
            )
    book.cells = cells
    return book


def write_wheel(folder: Path, assignment: Assignment) -> Path:
    """This very package, with the chosen lessons' notebooks and no solutions."""
    installed = importlib.metadata.distribution(DISTRIBUTION)
    stem = f"{DISTRIBUTION.replace('-', '_')}-{installed.version}"
    path = folder / f"{stem}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        for file in sorted(material.PACKAGE.rglob("*")):
            name = file.relative_to(material.PACKAGE)
            if file.is_file() and name.parts[0] != "bundled" and "__pycache__" not in name.parts:
                wheel.writestr(f"course/{name.as_posix()}", file.read_bytes())
        for file in [
            *sorted(material.KERNELS.rglob("*.*")),
            material.NOTEBOOKS / f"{material.FIRST_PAGE}.ipynb",
        ]:
            name = file.relative_to(material.ROOT)
            wheel.writestr(f"course/bundled/{name.as_posix()}", file.read_bytes())
        for lesson in assignment.lessons:
            wheel.writestr(
                f"course/bundled/notebooks/{lesson.id}.ipynb",
                nbformat.writes(notebook(lesson, "student")),
            )
        wheel.writestr(f"course/bundled/{material.ASSIGNMENT.name}", assignment.as_toml())
        for part in ("METADATA", "entry_points.txt"):
            wheel.writestr(f"{stem}.dist-info/{part}", installed.read_text(part))
        wheel.writestr(
            f"{stem}.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
    return path


def write_autograder(path: Path, assignment: Assignment) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        wheel = write_wheel(Path(folder), assignment)
        archive.write(wheel, wheel.name)
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, (Path(__file__).with_name("autograder") / name).read_text())


def release(out: Path, assignment: Assignment, form: str) -> Path:
    """`out` must be new or empty: an old answer key there would be handed out with the rest."""
    is_zip = form == "gradescope" and out.suffix == ".zip"
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise CourseError(f"{out} already has something in it. Choose a new or empty folder.")
    try:
        (out.parent if is_zip else out).mkdir(parents=True, exist_ok=True)
        if form == "gradescope":
            write_autograder(path := out if is_zip else out / "autograder.zip", assignment)
            return path
        folder = out / "source" / "cuda" if form == "nbgrader" else out
        books = {lesson.id: notebook(lesson, form) for lesson in assignment.lessons}
        folder.mkdir(parents=True, exist_ok=True)
        for name, book in books.items():
            nbformat.write(book, folder / f"{name}.ipynb")
        if form != "solved":
            wheel = write_wheel(out, assignment)
            readme = render.text(
                "handout", assignment=assignment, wheel=wheel.name, nbgrader=form == "nbgrader"
            )
            (out / "README.md").write_text(readme + "\n", encoding="utf-8")
    except OSError as error:
        raise CourseError(f"Cannot write to {out}: {error}") from None
    return out
