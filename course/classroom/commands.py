"""`course release` and `course grade`."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from course.classroom import (
    adjustments,
    gradebooks,
    grading,
    intake,
    pools,
    release,
    reports,
    sandbox,
)
from course.classroom import roster as rosters
from course.classroom.folder import GradeFolder
from course.classroom.grading import Graded
from course.classroom.marks import Marks
from course.classroom.moodle import Worksheet
from course.classroom.roster import Roster
from course.classroom.student import ANONYMOUS, Student, give_labels, some
from course.classroom.tables import write_whole
from course.errors import CourseError
from course.lessons import catalogue
from course.lessons.assignment import Assignment, choose, read_settings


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
            return Run(options).grade()
    except Timeout:
        raise CourseError(f"Another `course grade` is writing to {out}.") from None
    except OSError as error:
        raise CourseError(f"Cannot write to {out}: {error}") from None


def counted(count: int, what: str) -> str:
    return f"{count:,} {what}" if count == 1 else f"{count:,} {what}s"


class Run:
    """One `course grade`, with what its folder remembers."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.out = options, options.out
        self.folder = GradeFolder(options.out)
        self.memory = self.folder.memory
        sheet, listed = options.worksheet, options.roster
        if listed and rosters.is_worksheet(listed):
            sheet, listed = sheet or listed, None
        self.new_roster: Path | None = listed
        sheet, listed = (
            sheet or existing(self.out / "moodle.csv"),
            listed or existing(self.folder.roster),
        )
        self.sheet = Worksheet(sheet) if sheet else None
        self.roster = rosters.read_roster(listed) if listed else Roster()
        self.has_roster_file = bool(listed)
        if self.sheet and not listed:
            self.roster = rosters.from_worksheet(self.sheet)

    def take_in(self, submissions: Path) -> list[Student]:
        found = intake.read_class(submissions, self.roster, self.memory.students)
        if self.sheet:
            self.sheet.find_teams(found.students)
        what = "team" if self.sheet and self.sheet.team_column else "student"
        labels = some(sorted(student.label for student in found.students), 3)
        print(f"Layout: {found.description}, with {counted(len(found.students), what)} ({labels}).")
        if found.left_out:
            print(f"Left out, as no student's: {some(found.left_out)}.")
        self.roster.identify(found.students)
        return found.students

    def update_class(self) -> Assignment:
        options, memory = self.options, self.memory
        if not options.submissions and not memory.entries:
            raise CourseError(f"Nothing has been graded into {self.out} yet. Name the submissions.")
        students = self.take_in(options.submissions) if options.submissions else []
        before = memory.settings
        memory.settings = intake.settle(
            given_settings(options), bool(options.settings), before, students
        )
        if before.get("lessons") == memory.settings["lessons"]:
            intake.refuse_another_assignment(students, memory.students, before["lessons"], self.out)
        assignment = choose(catalogue.LESSONS, memory.settings)
        print(
            f"Assignment: {assignment.title}, out of {assignment.points:g} "
            f"({some(memory.settings['lessons'])})."
        )
        memory.identify(self.roster)
        if students:
            if gone := memory.admit(students, options.submissions):
                print(
                    f"Removed, as no longer in {options.submissions}: {some([s.label for s in gone], 20)}."
                )
            if kept := len(memory.entries) - len(students):
                print(f"Kept from earlier runs: {counted(kept, 'student')}.")
        if self.sheet:
            self.sheet.find_teams(memory.students)
        give_labels(memory.students)
        return assignment

    def grade(self) -> int:
        assignment = self.update_class()
        students = self.memory.students
        missing = rosters.missing(self.roster, students, self.sheet)
        give_labels([*students, *missing])
        if edits := self.folder.adopt_edits():
            print(f"Moved {counted(edits, 'score')}, typed into the tables, to adjustments.csv.")
        rows = adjustments.read_adjustments(self.folder.adjustments, assignment)
        changes = adjustments.whose(rows, [*students, *missing], self.memory.removed)
        if self.new_roster:
            write_whole(self.folder.roster, self.new_roster.read_bytes())
        self.folder.save()

        students = [s for s in students if not adjustments.is_dropped(changes[s.key])]
        address = self.options.scheduler
        with (
            pools.cluster_pools(address)
            if address
            else contextlib.nullcontext(pools.local_pool) as pool
        ):
            marks = Marks(self.out / ".marks", pool, self.options.seed)
            everyone = grading.grade(students, assignment, marks)
        if self.has_roster_file:
            rosters.review(everyone, self.roster)
        for graded in everyone:
            graded.is_late |= bool(self.sheet and self.sheet.is_late(graded.student))
        missing = [each for each in missing if not adjustments.is_dropped(changes[each.key])]
        # A worksheet lists them itself.
        listed = [each for each in missing if self.has_roster_file or changes[each.key]]
        everyone += [Graded(each, notes=["Nothing was handed in."]) for each in listed]
        for graded in everyone:
            adjustments.apply(graded, changes[graded.student.key], assignment)
        everyone.sort(key=lambda graded: graded.student.label)
        self.write(everyone, assignment, marks, [each.label for each in missing])
        return int(any(graded.has_error for graded in everyone))

    def write(
        self, everyone: Sequence[Graded], assignment: Assignment, marks: Marks, missing: list[str]
    ) -> None:
        memory, tables = self.memory, {}
        if any(graded.student.system == ANONYMOUS for graded in everyone):
            print(
                "There is no canvas.csv: Canvas cannot import anonymous grades. Enter them from grades.csv."
            )
        else:
            tables["canvas.csv"] = gradebooks.canvas_table(
                everyone, assignment, self.roster, memory.exported
            )
        if self.sheet:
            tables["moodle.csv"] = gradebooks.moodle_table(
                everyone, assignment, self.sheet, memory.exported
            )
        tables["grades.csv"] = gradebooks.grades_table(everyone, assignment)
        self.folder.remove_pages_but(list(reports.page_names(everyone).values()))
        before, memory.totals = memory.totals, {each.student.key: each.total for each in everyone}
        if aside := self.folder.write_tables(tables):
            print(
                f"Tables that this version did not write, or that were edited, are now in {aside[0].parent}."
            )
        reports.write_feedback(self.out, everyone, assignment, marks)
        reports.write_report(self.out / "report.html", everyone, assignment, missing, before)
        marks.forget_the_rest()
        summarise(everyone, self.out, missing, before)


def existing(path: Path) -> Path | None:
    return path if path.exists() else None


def summarise(
    everyone: Sequence[Graded], out: Path, missing: list[str], before: dict[str, float | None]
) -> None:
    handed_in = [graded for graded in everyone if graded.results]
    blank = sum(graded.total is None for graded in handed_in)
    looks = sum(graded.needs_a_look for graded in everyone)
    print(
        f"Graded {counted(len(handed_in) - blank, 'submission')} into {out}. {looks} need a look: see report.html."
    )
    if failures := sum(graded.has_error for graded in everyone):
        print(f"The grader failed on {failures}, which have no total. Run it again to retry them.")
    if blank > failures:
        print(f"{blank - failures} could not be read, and have no total.")
    if missing:
        print(f"Nothing was handed in by {len(missing)}: {some(missing)}.")
    if changed := sum(before.get(each.student.key, each.total) != each.total for each in everyone):
        print(f"{counted(changed, 'total')} changed since the last run.")
