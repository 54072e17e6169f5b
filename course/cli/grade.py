"""`course grade`: grades a class into a folder."""

import argparse

from filelock import FileLock, Timeout

from course.classroom import sandbox
from course.classroom.run import Run
from course.cli.release import given_settings
from course.errors import CourseError


def main(options: argparse.Namespace) -> int:
    sandbox.method()  # which refuses before any work is done
    settings = given_settings(options)
    submissions, out = options.submissions, options.out
    if submissions and not submissions.exists():
        raise CourseError(f"There is no {submissions}.")
    if submissions and out.resolve().is_relative_to(submissions.resolve()):
        raise CourseError("--out must be outside the submissions, or it would be graded next time.")
    try:
        (out / ".kept").mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".kept" / "lock", timeout=0):
            return Run(options, settings).grade()
    except Timeout:
        raise CourseError(f"Another `course grade` is writing to {out}.") from None
    except OSError as error:
        raise CourseError(f"Cannot write to {out}: {error}") from None
