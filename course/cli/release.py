"""`course release`: writes what students, Gradescope or nbgrader get."""

import argparse
from typing import Any

from course.authoring.locating import authors_pack
from course.classroom import release
from course.classroom.assignment import choose, read_settings
from course.errors import CourseError


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    settings: dict[str, Any] = read_settings(options.settings) if options.settings else {}
    if options.lessons:
        settings["lessons"] = [name for names in options.lessons for name in names.split(",")]
    return settings


def main(options: argparse.Namespace) -> int:
    assignment = choose(authors_pack(options.pack), given_settings(options))
    if options.solved and options.format != "student":
        raise CourseError("--solved writes plain notebooks, and takes no --format.")
    written = release.release(
        options.out, assignment, "solved" if options.solved else options.format
    )
    print(f"Wrote {written}: {len(assignment.exercises)} exercises, {assignment.points:g} points.")
    return 0
