"""One run of `course grade`: update the folder's class, grade it, and write everything again."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course.authoring.pack import Pack
from course.classroom import adjustments, gradebooks, grading, intake, pools, reports
from course.classroom import roster as rosters
from course.classroom.assignment import Assignment, choose
from course.classroom.folder import GradeFolder
from course.classroom.grading import Graded
from course.classroom.marks import Marks
from course.classroom.moodle import Worksheet
from course.classroom.roster import Roster
from course.classroom.student import ANONYMOUS, Student, give_labels, some
from course.classroom.tables import write_whole
from course.errors import CourseError


def counted(count: int, what: str) -> str:
    return f"{count:,} {what}" if count == 1 else f"{count:,} {what}s"


class Run:
    """One `course grade`, with what its folder remembers."""

    def __init__(self, options: argparse.Namespace, settings: dict[str, Any]) -> None:
        self.options, self.settings, self.out = options, settings, options.out
        self.folder = GradeFolder(options.out)
        self.memory = self.folder.memory
        self.pack = self.settle_pack()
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

    def settle_pack(self) -> Pack:
        folder, submissions = self.options.pack or self.memory.pack, self.options.submissions
        if not self.options.pack and folder and not Path(folder).is_dir():
            raise CourseError(f"The pack for {self.out} is no longer at {folder}. Give --pack.")
        if folder and submissions and Path(folder).resolve().is_relative_to(submissions.resolve()):
            raise CourseError(
                f"{folder} is among the submissions, where a student could have changed it. "
                "Give your own copy as --pack."
            )
        pack = intake.pack_in(folder)
        self.memory.pack = str(pack.folder) if folder else ""
        choose(pack, self.settings)  # which refuses a mistake before any work is done
        return pack

    def take_in(self, submissions: Path) -> list[Student]:
        found = intake.read_class(
            submissions, self.pack, self.roster, self.memory.students(self.roster)
        )
        if self.sheet:
            self.sheet.find_teams(found.students)
        what = "team" if self.sheet and self.sheet.team_column else "student"
        labels = some(sorted(student.label for student in found.students), 3)
        print(f"Layout: {found.description}, with {counted(len(found.students), what)} ({labels}).")
        if found.left_out:
            print(f"Left out, as no student's: {some(found.left_out)}.")
        return found.students

    def settle_assignment(self, arrivals: Sequence[Student]) -> Assignment:
        memory, before, file = self.memory, self.memory.settings, self.options.settings
        memory.settings = intake.settle(self.settings, bool(file), before, arrivals, self.pack)
        if memory.entries and before.get("lessons") == memory.settings["lessons"]:
            intake.refuse_another_assignment(arrivals, before["lessons"], self.out, self.pack)
        memory.settings_file = file.name if file else memory.settings_file
        assignment = choose(self.pack, memory.settings)
        lessons = some(memory.settings["lessons"])
        print(f"Assignment: {assignment.title}, out of {assignment.points:g} ({lessons}).")
        if memory.settings_file and not file:
            print(
                f"The settings are as {memory.settings_file} was last given. To change them, give --settings."
            )
        return assignment

    def update_class(self, arrivals: Sequence[Student]) -> list[Student]:
        submissions = self.options.submissions
        if arrivals and (gone := self.memory.admit(arrivals, submissions)):
            print(f"Removed, as no longer in {submissions}: {some([s.label for s in gone], 20)}.")
        students = self.memory.students(self.roster)
        if arrivals and len(students) > len(arrivals):
            print(f"Kept from earlier runs: {counted(len(students) - len(arrivals), 'student')}.")
        if self.sheet:
            self.sheet.find_teams(students)
        return students

    def open_pools(self) -> contextlib.AbstractContextManager[pools.Pools]:
        address = self.options.scheduler
        return pools.cluster_pools(address) if address else contextlib.nullcontext(pools.local_pool)

    def grade(self) -> int:
        if not self.options.submissions and not self.memory.entries:
            raise CourseError(f"Nothing has been graded into {self.out} yet. Name the submissions.")
        arrivals = self.take_in(self.options.submissions) if self.options.submissions else []
        assignment = self.settle_assignment(arrivals)
        students = self.update_class(arrivals)
        missing = rosters.missing(self.roster, students, self.sheet)
        give_labels([*students, *missing])
        if edits := self.folder.adopt_edits(assignment.points):
            print(f"Moved {counted(edits, 'score')}, typed into the tables, to adjustments.csv.")
        rows = adjustments.read_adjustments(self.folder.adjustments, assignment)
        changes = adjustments.whose(rows, [*students, *missing], self.roster, self.memory.removed)
        if self.new_roster:
            write_whole(self.folder.roster, self.new_roster.read_bytes())
        self.folder.save()  # nothing is refused from here on

        students = [each for each in students if not adjustments.is_dropped(changes[each.key])]
        missing = [each for each in missing if not adjustments.is_dropped(changes[each.key])]
        with self.open_pools() as pool:
            marks = Marks(self.out / ".marks", assignment, pool, self.options.seed)
            everyone = grading.grade(students, assignment, marks)
        if self.has_roster_file:
            rosters.review(everyone, self.roster)
        for graded in everyone:
            graded.is_late |= bool(self.sheet and self.sheet.is_late(graded.student))
        # A worksheet lists the missing itself.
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
        if self.roster.columns and not self.roster.canvas_column(assignment.title)[1]:
            print(f'The roster has no column "{assignment.title}", so Canvas would add one.')
        if self.sheet:
            tables["moodle.csv"] = gradebooks.moodle_table(
                everyone, assignment, self.sheet, memory.exported
            )
        tables["grades.csv"] = gradebooks.grades_table(everyone, assignment)
        self.folder.remove_pages_but(list(reports.page_names(everyone).values()))
        before, memory.totals = memory.totals, {each.student.key: each.total for each in everyone}
        if aside := self.folder.write_tables(tables):
            print(f"The tables as you left them are in {aside[0].parent}.")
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
    blank = sum(graded.total is None and not graded.is_excused for graded in handed_in)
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
