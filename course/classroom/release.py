"""Writes what students, Gradescope or nbgrader get. Only the answer key holds solutions."""

import shutil
import tempfile
import zipfile
from pathlib import Path

import nbformat

from course.authoring import verify
from course.authoring.checks_file import write_checks
from course.authoring.withholding import frozen_for_students
from course.checking.check import check
from course.checking.exercise import Exercise
from course.checking.verdict import CREDIT
from course.classroom import handouts
from course.classroom.assignment import SETTINGS, Assignment
from course.classroom.wheels import write_wheel
from course.cuda.source import Source
from course.errors import CourseError, PackError
from course.rendering import render
from course.system import material
from course.system.material import files_in


def refuse_faults(assignment: Assignment) -> None:
    """Only those that cannot be undone once students have the files. `course verify` finds the rest."""
    pack = assignment.pack
    for lesson in () if pack.is_built_in else assignment.lessons:
        for place, problem in verify.notebook_faults(pack, lesson):
            raise PackError(f"{place}: {problem}.")
        for exercise in lesson.exercises:
            if check(exercise, Source(pack.starter(exercise))).status in CREDIT:
                raise PackError(
                    f"{pack.notebooks[lesson.id]}: the cell for {exercise.id} holds an answer that earns "
                    "points. Put the starter back, and save."
                )


def frozen(exercise: Exercise, assignment: Assignment, is_graders: bool) -> bytes:
    if is_graders:
        return handouts.frozen_for_a_grader(exercise)
    released = [each.id for lesson in assignment.lessons for each in lesson.exercises]
    return frozen_for_students(exercise, assignment.pack, released)


def write_lessons(folder: Path, assignment: Assignment, is_graders: bool, form: str = "") -> None:
    """Each lesson's .checks file and kernels, and its notebook if a `form` is given."""
    pack, pages = assignment.pack, {}
    folder.mkdir(parents=True, exist_ok=True)
    if material.FIRST_PAGE in pack.notebooks:
        pages[material.FIRST_PAGE] = nbformat.writes(
            handouts.clean_notebook(pack, material.FIRST_PAGE)
        )
    released = [lesson.id for lesson in assignment.lessons]
    for lesson in assignment.lessons:
        book = handouts.notebook(pack, lesson, "student", released)
        exercises = [frozen(exercise, assignment, is_graders) for exercise in lesson.exercises]
        write_checks(
            folder, lesson, exercises, pages | {lesson.id: nbformat.writes(book)}, is_graders
        )
        for name, path in handouts.kernels_named_in(pack, book).items():
            (folder / "kernels" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / "kernels" / name)
        if form:
            book = handouts.notebook(pack, lesson, form, released)
            nbformat.write(book, folder / f"{lesson.id}.ipynb")


def write_text(path: Path, view: str, **data: object) -> None:
    path.write_text(render.text(view, **data) + "\n", encoding="utf-8")


def write_for_students(folder: Path, assignment: Assignment) -> None:
    write_lessons(folder, assignment, is_graders=False, form="student")
    wheel = write_wheel(folder, assignment.is_exam)
    write_text(folder / "README.md", "handout", assignment=assignment, wheel=wheel.name)


def write_key(folder: Path, assignment: Assignment) -> None:
    write_lessons(folder, assignment, is_graders=True, form="solved")


def write_for_nbgrader(folder: Path, assignment: Assignment) -> None:
    write_lessons(folder / "source" / "cuda", assignment, is_graders=False, form="nbgrader")
    write_lessons(folder / "grader", assignment, is_graders=True)
    wheel = write_wheel(folder, assignment.is_exam)
    write_text(folder / "nbgrader_config.py", "nbgrader_config")
    write_text(folder / "README.md", "nbgrader", assignment=assignment, wheel=wheel.name)


def write_autograder(folder: Path, assignment: Assignment) -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        zipfile.ZipFile(folder / "autograder.zip", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        write_lessons(source := Path(name), assignment, is_graders=True)
        write_wheel(source, is_exam=False)
        (source / SETTINGS).write_text(assignment.as_toml(), encoding="utf-8")
        for path in files_in(source):
            archive.write(path, path.relative_to(source))
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, (Path(__file__).with_name("autograder") / name).read_text())


WRITERS = {
    "student": write_for_students,
    "solved": write_key,
    "nbgrader": write_for_nbgrader,
    "gradescope": write_autograder,
}


def release(out: Path, assignment: Assignment, form: str) -> Path:
    """`out` must be new or empty: an old answer key there would be handed out with the rest."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise CourseError(f"{out} already has something in it. Choose a new or empty folder.")
    refuse_faults(assignment)
    try:
        with tempfile.TemporaryDirectory() as name:  # so that a mistake leaves no half of a release
            WRITERS[form](Path(name), assignment)
            is_zip = form == "gradescope" and out.suffix == ".zip"
            (out.parent if is_zip else out).mkdir(parents=True, exist_ok=True)
            for part in Path(name).iterdir():
                shutil.move(part, out if is_zip else out / part.name)
    except OSError as error:
        raise CourseError(f"Cannot write to {out}: {error}") from None
    return out / "autograder.zip" if form == "gradescope" and not is_zip else out
