"""The people in a class, from a Canvas gradebook export, a Moodle worksheet or a plain CSV."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from course.classroom.grading import Graded
from course.classroom.moodle import Worksheet, feedback_path
from course.classroom.student import (
    ANONYMOUS,
    CANVAS,
    LISTED,
    MOODLE,
    TEAM,
    Student,
    squeezed,
    words_of,
)
from course.classroom.tables import read_table
from course.errors import CourseError

NAME = re.compile(r"(student|full|students)?name|student|nom|nombre")
NAME_PART = re.compile(r"(first|given|last|family|sur)(name)?|prenom|vorname|nachname|apellidos?")
HANDLE = re.compile(r".*(id|login|username|mail|mailaddress|number)|user|identifier")
NOT_PEOPLE = ("", "pointspossible", "studenttest", "teststudent")  # rows of Canvas's own


@dataclass(frozen=True)
class Person:
    name: str
    system: str = ""
    id: str = ""
    handles: tuple[str, ...] = ()  # logins, addresses and numbers, which a file may be named after
    row: int = 0  # so that namesakes differ


def spellings(name: str) -> set[str]:
    """The forms in which a name can be recognised: as it is, and with either end first."""
    words = words_of(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def names_of(person: Person) -> set[str]:
    logins = [handle.partition("@")[0] for handle in person.handles]
    return spellings(person.name).union(map(squeezed, (*person.handles, *logins))) - {""}


class Roster:
    def __init__(
        self, people: Sequence[Person] = (), columns: Mapping[str, dict[str, str]] = {}
    ) -> None:
        self.people = people
        self.columns = (
            columns  # of a Canvas export: by heading, the cells by id, and the maximum under ""
        )
        self.by_id = {(person.system, person.id): person for person in people if person.id}
        self.by_name: dict[str, set[Person]] = defaultdict(set)
        for person in people:
            for spelling in names_of(person):
                self.by_name[spelling].add(person)

    def canvas_column(self, title: str) -> tuple[str, dict[str, str]]:
        """The assignment's heading, to which Canvas adds its number, and the grades under it."""
        headings = [
            h for h in self.columns if squeezed(re.sub(r"\(\d+\)$", "", h)) == squeezed(title)
        ]
        return (headings[0], self.columns[headings[0]]) if len(headings) == 1 else (title, {})

    def matches(self, student: Student) -> list[Person]:
        """By id where both have one from the same system, and otherwise by name."""
        if student.system == ANONYMOUS:
            return []
        if person := self.by_id.get((student.system, student.id)):
            return [person]
        found = self.by_name.get(squeezed(student.name), set())
        if student.system:
            by_handle = [p for p in self.by_name.get(student.id, ()) if p in found]
            return by_handle or [person for person in found if person.system != student.system]
        return list(found)

    def identify(self, students: Sequence[Student]) -> None:
        """Give a gradebook's id to work that came without one, where just one person fits."""
        claims = defaultdict(list)
        for student in students:
            if len(people := self.matches(student)) == 1:
                claims[people[0]].append(student)
        for person, (student, *others) in claims.items():
            if person.id and not student.system and not others:
                student.system, student.id = person.system, person.id
                if person.system == MOODLE:
                    student.name, student.upload = (
                        person.name,
                        feedback_path(f"student_{person.id}"),
                    )


def from_worksheet(worksheet: Worksheet) -> Roster:
    return Roster(
        [
            Person(
                each.name,
                MOODLE,
                each.id,
                tuple(c for c in each.cells[2 : worksheet.column] if "@" in c),
            )
            for each in worksheet.participants.values()
        ]
    )


def is_worksheet(path: Path) -> bool:
    """Its first column is a word, the same in every row, and a number."""
    rows = read_table(path).rows[1:]
    words = {re.sub(r"\d+\s*$", "", row[0]) for row in rows}
    if len(words) != 1 or not words.pop().strip():
        return False
    try:
        return bool(Worksheet(path))
    except CourseError:
        return False


def read_roster(path: Path) -> Roster:
    rows = read_table(path).rows
    for start, row in enumerate(rows[:10]):  # a title may come before the headings
        headings = [squeezed(cell) for cell in row]
        parts = [i for i, heading in enumerate(headings) if NAME_PART.fullmatch(heading)]
        whole = [i for i, heading in enumerate(headings) if NAME.fullmatch(heading)]
        handles = [i for i, heading in enumerate(headings) if HANDLE.fullmatch(heading)]
        if names := (parts if len(parts) > 1 else whole[:1] + parts) or handles[:1]:
            header, rows = row, rows[start + 1 :]
            break
    else:
        if not rows or len(rows[0]) > 2:
            raise CourseError(f"{path} needs a column headed name, student, login or email.")
        header, headings = [], []
        handles = list(range(len(rows[0])))
        names = [0] if any(" " in row[0].strip() for row in rows) else handles  # or last, first

    is_canvas = {"student", "id", "section"} <= set(headings)
    people, columns = [], defaultdict[str, dict[str, str]](dict)
    for number, row in enumerate(rows):
        row = [cell.strip() for cell in row]
        name = " ".join(row[i] for i in names).strip()
        user = row[headings.index("id")].removesuffix(".0") if is_canvas else ""
        if squeezed(name) not in NOT_PEOPLE and (user or not is_canvas):
            people.append(
                Person(name, CANVAS if user else "", user, tuple(row[i] for i in handles), number)
            )
        if user or (is_canvas and squeezed(name) == "pointspossible"):
            for heading, cell in zip(header, row, strict=True):
                columns[heading.strip()][user] = cell
    if not people:
        raise CourseError(f"{path} lists nobody.")
    return Roster(people, columns)


def missing(roster: Roster, students: Sequence[Student], sheet: Worksheet | None) -> list[Student]:
    """Those on the roster who handed nothing in. Of two submissions that fit one person, both are flagged."""
    if any(student.system == ANONYMOUS for student in students):
        return []
    present = set[Person]()
    for student in students:
        members = sheet.rows_of(student) if sheet and student.system == TEAM else None
        each_as_student = (
            [student] if members is None else [Student(m.name, MOODLE, m.id) for m in members]
        )
        present.update(
            people[0] for each in each_as_student if len(people := roster.matches(each)) == 1
        )
    return [
        Student(person.name, person.system or LISTED, person.id or f"row {person.row + 1}")
        for person in roster.people
        if person not in present
    ]


def review(everyone: Sequence[Graded], roster: Roster) -> None:
    """Flag each submission that is not just one person's on the roster."""
    single = [graded for graded in everyone if graded.student.system not in (ANONYMOUS, TEAM)]
    matches = [roster.matches(graded.student) for graded in single]
    claims = Counter(people[0] for people in matches if len(people) == 1)
    for graded, people in zip(single, matches, strict=True):
        if not people:
            graded.flag("Nobody on the roster has this name or id.", private=True)
        elif len(people) > 1:
            graded.flag(f"{len(people)} people on the roster have this name.", private=True)
        elif claims[people[0]] > 1:
            graded.flag(f"Another submission is also from {people[0].name}.", private=True)
