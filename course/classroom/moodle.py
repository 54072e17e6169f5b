"""Moodle: who a downloaded folder is from, and the instructor's offline grading worksheet."""

import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from course.classroom.student import MOODLE, TEAM, Student, some, squeezed, words_of
from course.classroom.tables import BOM, as_csv, read_number, read_table
from course.errors import CourseError

# The number is a participant's or a group's. The default group has none.
FOLDER = re.compile(r"(?P<prefix>(?P<name>.+?)(?:_(?P<id>\d+))?)_assignsubmission_.*")
GROUP_HEADINGS = ("group", "groupe", "gruppe", "grupo", "gruppo", "groep", "team")
FORMULA = re.compile(r"\s*(=|[+\-@].*[(|!])", re.S)


def feedback_path(prefix: str) -> str:
    return f"{prefix}_assignsubmission_file_/feedback.html"


def student_from(entry: str) -> Student | None:
    if not (found := FOLDER.fullmatch(entry)):
        return None
    return Student(
        unicodedata.normalize("NFC", found["name"]),
        MOODLE,
        found["id"] or "0",
        upload=feedback_path(found["prefix"]),
    )


def is_late(status: str) -> bool:
    """In any language, a late status adds a duration. An extension, or "overdue by", has a colon."""
    return any(re.search(r"\d", part) and ":" not in part for part in status.split(" - ")[1:])


def is_same_name(first: str, second: str) -> bool:
    """A folder's name may also have a group or a user name in it."""
    shorter, longer = sorted([squeezed(first), squeezed(second)], key=len)
    return sorted(words_of(first)) == sorted(words_of(second)) or shorter in longer


@dataclass
class Participant:
    id: str
    name: str
    cells: list[str]


class Worksheet:
    """Its headings are in the instructor's language, so columns are known by what they hold."""

    def __init__(self, path: Path) -> None:
        table = read_table(path)
        self.path, self.delimiter = path, table.delimiter
        self.header, *self.rows = table.rows or [[]]
        # The grade comes just before the maximum grade, which is one number in every row.
        maxima = [i for i in range(2, len(self.header)) if self.is_one_number(i)]
        ids = [re.search(r"(\d+)\s*$", row[0]) for row in self.rows]
        if not self.rows:
            raise self.refusal("it has no students")
        if None in ids:
            start = self.rows[ids.index(None)][0][:40]
            raise self.refusal(f"a row starts with {start!r}, and not with an identifier")
        if not maxima:
            raise self.refusal("no column has the same maximum grade in every row")
        after_run = next(i for i in maxima[::-1] if not self.is_one_number(i + 1))
        self.column = self.header.index("Grade") if "Grade" in self.header else after_run - 1
        if self.column + 1 not in maxima:
            raise self.refusal("the maximum grade must follow the grade, as Moodle writes it")
        self.maximum = self.rows[0][self.column + 1].strip()
        self.participants = {
            found[1]: Participant(found[1], row[1] if self.has_names else row[0], row)
            for found, row in zip(ids, self.rows, strict=True)
            if found
        }
        self.team_column: int | None = None

    def refusal(self, cause: str) -> CourseError:
        return CourseError(f"{self.path} is not a Moodle grading worksheet with points: {cause}.")

    def is_one_number(self, column: int) -> bool:
        values = {row[column].strip() if column < len(row) else "" for row in self.rows}
        return len(values) == 1 and bool(re.fullmatch(r"\d{1,5}([.,]\d{1,5})?", values.pop()))

    @functools.cached_property
    def has_names(self) -> bool:
        """With anonymous marking, the status comes straight after the identifier."""
        is_constant = len(self.rows) > 1 and len({row[1] for row in self.rows}) == 1
        has_status_too = self.column > (3 if self.headed_group() else 2)
        return (has_status_too or "name" in self.header[1].lower()) and not is_constant

    def headed_group(self) -> int | None:
        columns = range(1, self.column)
        return next((i for i in columns if squeezed(self.header[i]) in GROUP_HEADINGS), None)

    def find_teams(self, students: Sequence[Student]) -> None:
        """Decide whether the download is of teams, whose numbers are not participants' ids."""
        ours = [student for student in students if student.system in (MOODLE, TEAM)]
        headed = self.headed_group()
        for column in [headed] if headed else range(2, self.column):
            groups = {squeezed(row[column]) for row in self.rows}
            if 2 * sum(squeezed(student.name) in groups for student in ours) > len(ours):
                self.team_column = column
        for student in ours:
            student.system = TEAM if self.team_column else MOODLE
        uses = Counter(squeezed(student.name) for student in ours)
        if self.team_column and (alike := [s.label for s in ours if uses[squeezed(s.name)] > 1]):
            raise CourseError(
                f"The worksheet names teams, and cannot tell these apart: {some(alike)}. "
                "Rename the groups in Moodle, and download both files again."
            )

    @functools.cached_property
    def teams(self) -> dict[str, list[Participant]]:
        members = defaultdict(list)
        for participant in self.participants.values() if self.team_column else ():
            members[squeezed(participant.cells[self.team_column or 0])].append(participant)
        return members

    def rows_of(self, student: Student) -> list[Participant]:
        """Whom this submission's grade goes to. An id counts only with the right name."""
        if student.system == TEAM:
            return self.teams.get(squeezed(student.name), [])
        participant = self.participants.get(student.id) if student.system == MOODLE else None
        if not participant:
            return []
        is_anonymous = is_same_name(student.name, participant.cells[0])
        agrees = is_anonymous or not self.has_names or is_same_name(student.name, participant.name)
        return [participant] if agrees else []

    def is_late(self, student: Student) -> bool:
        """A team is late only if it is for every member: one may have an extension."""
        status = (self.team_column or self.headed_group() or self.column) - 1
        headed = [i for i, name in enumerate(self.header[: self.column]) if name.startswith("Stat")]
        rows = self.rows_of(student)
        return bool(rows) and all(is_late(row.cells[[*headed, status][0]]) for row in rows)

    def grade_of(self, participant: Participant) -> str:
        return participant.cells[self.column].strip()

    def scaled(self, share: float) -> str:
        grade = f"{share * (read_number(self.maximum) or 0):.2f}"
        return grade.replace(".", ",") if "," in self.maximum else grade

    def with_grades(self, grades: dict[str, str]) -> str:
        """Moodle reads the comments back, so they stay as they are, as does all that is no formula."""
        rows = [self.header]
        for participant in self.participants.values():
            *cells, comment = participant.cells
            cells = [f"'{cell}" if FORMULA.match(cell) else cell for cell in cells]
            cells[self.column] = grades.get(participant.id, cells[self.column])
            rows.append([*cells, comment])
        return BOM + as_csv(rows, self.delimiter)
