"""Decides which lessons a learner's folder is checked against. A grader never asks this of a submission."""

import os
from pathlib import Path

from course.authoring.checks_file import checks_in, load_release
from course.authoring.loading import PACK_FILE, built_in_pack, load_pack
from course.authoring.pack import Pack
from course.errors import CourseError

VARIABLE = "COURSE_PACK"  # it overrides whatever a folder holds
POINTER = ".course-pack"  # in a work folder that `course lab --pack` made: the pack's path


def open_pack(folder: Path) -> Pack:
    """An author's pack, or a release."""
    is_release = checks_in(folder) and not (folder / PACK_FILE).exists()
    return load_release(folder) if is_release else load_pack(folder)


def pack_named_in(folder: Path) -> Path | None:
    """None where the folder leaves it to the built-in course."""
    folder = folder.resolve()
    if checks_in(folder) or (folder / PACK_FILE).exists():
        return folder
    if folder.name == "notebooks" and (folder.parent / PACK_FILE).exists():
        return folder.parent
    if not (folder / POINTER).exists():
        return None
    path = Path((folder / POINTER).read_text(encoding="utf-8").strip())
    if not path.is_dir():
        raise CourseError(
            f"The pack for {folder} is no longer at {path}. Run `course lab --pack DIR` on it again."
        )
    return path


def chosen_for(folder: Path) -> Path | None:
    return Path(os.environ[VARIABLE]) if os.environ.get(VARIABLE) else pack_named_in(folder)


def pack_for(folder: Path, given: Path | None = None) -> Pack:
    chosen = given or chosen_for(folder)
    return open_pack(chosen) if chosen else built_in_pack()


def authors_pack(given: Path | None) -> Pack:
    """For commands that need all of a pack: the one given, or the one that we are in."""
    if given:
        return load_pack(given)
    here = Path.cwd()
    top = here.parent if here.name in ("lessons", "notebooks", "solutions", "kernels") else here
    return load_pack(top) if (top / PACK_FILE).exists() else built_in_pack()
