"""`course release` and `course grade`."""

import argparse
import contextlib
from collections.abc import Sequence
from typing import Any

from course.checking.exercise import Lesson
from course.classroom import collect, gradebooks, grading, release, reports, sandbox
from course.errors import CourseError
from course.lessons import catalogue
from course.lessons.assignment import Assignment, choose, read_settings


def chosen(options: argparse.Namespace, default: Sequence[Lesson] = ()) -> Assignment:
    settings: dict[str, Any] = read_settings(options.settings) if options.settings else {}
    if options.lessons:
        settings["lessons"] = [name for names in options.lessons for name in names.split(",")]
    return choose(catalogue.LESSONS, settings, default)


def release_command(options: argparse.Namespace) -> int:
    assignment = chosen(options)
    if options.solved and options.format != "student":
        raise CourseError("--solved writes plain notebooks, and takes no --format.")
    written = release.release(
        options.out, assignment, "solved" if options.solved else options.format
    )
    print(f"Wrote {written}: {len(assignment.exercises)} exercises, {assignment.points:g} points.")
    return 0


def grade_command(options: argparse.Namespace) -> int:
    # These three refuse before any work is done.
    sandbox.known_rights()
    sandbox.call_filter(False)
    chosen(options)
    submissions, out = options.submissions, options.out
    if out.resolve().is_relative_to(submissions.resolve()):
        raise CourseError("--out must be outside the submissions, or it would be graded next time.")
    worksheet = gradebooks.Worksheet(options.worksheet) if options.worksheet else None
    students = collect.find_students(submissions)
    tasks = {index: (submissions, student) for index, student in enumerate(students)}
    for index, result in grading.run_all(
        grading.local_pool, collect.read_student, tasks, "Reading"
    ):
        if isinstance(result, BaseException):
            students[index].flag(f"The grader failed to read this submission ({result!r}).")
            students[index].unread = True
        else:
            students[index] = result
    begun = {answer.exercise for student in students for answer in student.answers}
    assignment = chosen(
        options, [each for each in catalogue.LESSONS if any(e.id in begun for e in each.exercises)]
    )

    pools = (
        grading.cluster_pools(options.scheduler)
        if options.scheduler
        else contextlib.nullcontext(grading.local_pool)
    )
    try:
        with pools as make_pool:
            graded = grading.grade(
                students, assignment, grading.Marks(out / ".marks", options.seed), make_pool
            )
        if worksheet:
            worksheet.fill(out / "moodle.csv", graded, assignment)
        gradebooks.write_grades(out / "grades.csv", graded, assignment)
        gradebooks.write_canvas(out / "canvas.csv", graded, assignment)
        reports.write_feedback(out / "feedback", graded, assignment)
        reports.write_report(out / "report.html", graded, assignment)
    except OSError as error:
        raise CourseError(f"Cannot write to {out}: {error}") from None

    looks, failures = (
        sum(s.needs_a_look for s in students),
        sum(each.total is None for each in graded),
    )
    print(
        f"Graded {len(graded) - failures} submissions into {out}. {looks} need a look: see report.html."
    )
    if failures:
        print(f"The grader failed on {failures}, which have no total. Run it again to retry them.")
    return int(bool(failures))
