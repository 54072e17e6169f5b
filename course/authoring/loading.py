"""Loads a pack from its author's folder. The built-in course is loaded in the same way."""

import functools
import hashlib
import importlib
import sys
import tomllib
import types
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from course.authoring.pack import Pack
from course.checking.blame import BUILT_IN_PACKAGE, PACK_PREFIX, Place, authors_code, authors_line
from course.checking.exercise import Exercise, Lesson
from course.errors import CourseError, PackError
from course.system import material
from course.system.material import files_in

PACK_FILE = "pack.toml"
BUILT_IN_TITLE = "CUDA matrix multiplication"


def fingerprint_of(files: Sequence[Path]) -> bytes:
    digests = (hashlib.sha256(path.read_bytes()).digest() + bytes(path) for path in files)
    return hashlib.sha256(b"".join(digests)).digest()


def declared_lessons(folder: Path, package: str) -> list[Lesson]:
    """Imports each module in `folder`, as part of `package`, and gives the lessons that they name."""
    found: dict[int, Lesson] = {}
    for path in (each for each in files_in(folder) if each.suffix == ".py"):
        parts = [
            each for each in path.relative_to(folder).with_suffix("").parts if each != "__init__"
        ]
        with authors_code("The pack cannot be loaded", Place(str(path))):
            module = importlib.import_module(".".join([package, *parts]))
        found |= {id(each): each for each in vars(module).values() if isinstance(each, Lesson)}
    return sorted(found.values(), key=lambda each: each.position)


def refuse_namesakes(what: str, declared: Sequence[Lesson] | Sequence[Exercise]) -> None:
    seen: dict[str, Place | None] = {}
    for each in declared:
        if each.id.lower() in seen:  # files are named after ids, and some systems ignore case
            problem = f"The {what} id {each.id} is used twice. See also {seen[each.id.lower()]}."
            raise PackError(each.declared_at.quote(problem) if each.declared_at else problem)
        seen[each.id.lower()] = each.declared_at


def notebooks_for(lessons: Sequence[Lesson], folder: Path) -> Iterator[tuple[str, Path]]:
    if (first_page := folder / f"{material.FIRST_PAGE}.ipynb").exists():
        yield material.FIRST_PAGE, first_page
    for lesson in lessons:
        path = folder / f"{lesson.id}.ipynb"
        if lesson.is_borrowed and not path.exists():
            path = material.NOTEBOOKS / path.name
        if not path.exists():
            problem = f"The lesson {lesson.id} needs a notebook, {path}."
            raise PackError(lesson.declared_at.quote(problem) if lesson.declared_at else problem)
        yield lesson.id, path


def assemble(
    title: str, folder: Path, declarations: Path, package: str, fingerprint: bytes
) -> Pack:
    lessons = declared_lessons(declarations, package)
    if not lessons:
        raise PackError(f"No file in {declarations} has a lesson, as `LESSON = Lesson(...)`.")
    refuse_namesakes("lesson", lessons)
    refuse_namesakes("exercise", [each for lesson in lessons for each in lesson.exercises])
    notebooks = dict(notebooks_for(lessons, folder / "notebooks"))
    return Pack(title, folder, lessons, notebooks, fingerprint)


@functools.cache
def built_in_pack() -> Pack:
    declarations = material.DECLARATIONS
    if not declarations.is_dir():
        raise CourseError(
            "No lessons were found. This installation is from a class's release, and takes them from the "
            ".checks file that came with each notebook. Keep the two in one folder, and work there."
        )
    fingerprint = fingerprint_of([*files_in(declarations), *files_in(material.NOTEBOOKS)])
    return assemble(BUILT_IN_TITLE, material.ROOT, declarations, BUILT_IN_PACKAGE, fingerprint)


def read_title(folder: Path) -> str:
    path = folder / PACK_FILE
    try:
        settings: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise PackError(f"Cannot read {path} as UTF-8 TOML: {error}") from None
    title = settings.pop("title", folder.name)
    if settings or not isinstance(title, str):
        raise PackError(f"{path} may have only a title. An assignment's settings go in --settings.")
    return title


@functools.lru_cache(maxsize=8)
def load_version(folder: Path, fingerprint: bytes) -> Pack:
    """Each version of a pack is a package of its own, so that an edit needs no restart."""
    package = types.ModuleType(PACK_PREFIX + fingerprint.hex())
    package.__path__ = [str(folder / "lessons")]
    sys.modules[package.__name__] = package
    importlib.invalidate_caches()
    # Python would take cached bytecode to be current after an edit within the same second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return assemble(
            read_title(folder), folder, folder / "lessons", package.__name__, fingerprint
        )
    finally:
        sys.dont_write_bytecode = before


def load_pack(folder: Path) -> Pack:
    """This runs the pack's code."""
    if not (folder / PACK_FILE).is_file():
        raise CourseError(
            f"{folder} is not an author's pack: it has no {PACK_FILE}. `course new DIR` writes a pack. "
            "A release cannot stand in for one, since it lacks the solutions and the grader's cases."
        )
    if not material.DIAGNOSES.is_dir():
        raise CourseError(f"A pack needs the shared diagnoses. {material.LEFT_OUT}")
    folder = folder.resolve()
    files = [folder / PACK_FILE, *files_in(folder / "lessons"), *files_in(folder / "notebooks")]
    return load_version(folder, fingerprint_of(files))


def course_to_borrow_from() -> Pack:
    if not material.DECLARATIONS.is_dir():
        raise CourseError(f"This needs the built-in course. {material.LEFT_OUT}")
    return built_in_pack()


def built_in_exercise(name: str, **changes: Any) -> Exercise:
    """It brings its solution and known answers. `changes` replace its fields, such as `points`."""
    exercise = course_to_borrow_from().find(name)
    if {"id", "signature"} & changes.keys():
        raise CourseError("A built-in exercise keeps its id and its signature.")
    return replace(exercise, is_borrowed=True, declared_at=authors_line(), **changes)


def built_in_lesson(name: str | int) -> Lesson:
    """By id or number. It brings its notebook too."""
    lesson = course_to_borrow_from().find_lesson(name)
    exercises = [built_in_exercise(each.id) for each in lesson.exercises]
    return Lesson(lesson.id, lesson.title, exercises, is_borrowed=True, taken_at=lesson.taken_at)
