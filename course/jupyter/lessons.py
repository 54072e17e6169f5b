"""The lessons that this notebook's cells are checked against."""

from pathlib import Path

from course.authoring.locating import chosen_for, pack_for, pack_named_in
from course.authoring.pack import Pack
from course.system import material

NOTEBOOKS_FOLDER = Path.cwd()  # where Jupyter starts a kernel, before any %cd


def work_folder() -> Path:
    return NOTEBOOKS_FOLDER if pack_named_in(NOTEBOOKS_FOLDER) else Path()


def lessons_folder() -> Path:
    """It needs no pack to be loaded."""
    return chosen_for(work_folder()) or material.ROOT


def current_pack() -> Pack:
    """It is looked up for each cell, so a file that was uploaded or edited since needs no restart."""
    return pack_for(work_folder())
