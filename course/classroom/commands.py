"""`course release` and `course grade`."""

import argparse
from typing import Any

from filelock import FileLock, Timeout

from course.classroom import (
    release,
    sandbox,
)
from course.classroom.run import Run
from course.errors import CourseError
from course.lessons import catalogue
from course.lessons.assignment import choose, read_settings


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    settings: dict[str, Any] = read_settings(options.settings) if options.settings else {}
    if options.lessons:
        settings["lessons"] = [name for names in options.lessons for name in names.split(",")]
    return settings


def release_command(options: argparse.Namespace) -> int:
    assignment = choose(catalogue.LESSONS, given_settings(options))
    if options.solved and options.format != "student":
        raise CourseError("--solved writes plain notebooks, and takes no --format.")
    written = release.release(
        options.out, assignment, "solved" if options.solved else options.format
    )
    print(f"Wrote {written}: {len(assignment.exercises)} exercises, {assignment.points:g} points.")
    return 0


def grade_command(options: argparse.Namespace) -> int:
    # These refuse before any work is done.
    sandbox.method()
    choose(catalogue.LESSONS, given_settings(options))
    submissions, out = options.submissions, options.out
    if submissions and not submissions.exists():
        raise CourseError(f"There is no {submissions}.")
    if submissions and out.resolve().is_relative_to(submissions.resolve()):
        raise CourseError("--out must be outside the submissions, or it would be graded next time.")
    try:
        (out / ".kept").mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".kept" / "lock", timeout=0):
            return Run(options, given_settings(options)).grade()
    except Timeout:
        raise CourseError(f"Another `course grade` is writing to {out}.") from None
    except OSError as error:
        raise CourseError(f"Cannot write to {out}: {error}") from None
