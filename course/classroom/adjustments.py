"""The instructor's overrides and comments, from adjustments.csv in the grade folder."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from course.classroom.assignment import Assignment
from course.classroom.grading import Graded
from course.classroom.roster import Roster, names_of
from course.classroom.student import TEAM, Student, some, squeezed
from course.classroom.tables import BOM, as_csv, read_number, read_table, text, write_whole
from course.errors import CourseError

HEADER = ["student", "exercise", "score", "comment"]
TOTAL, LATE, DROPPED = "total", "late", "dropped"  # in place of an exercise
EXCUSED = "EX"  # in place of a total, as Canvas spells it
YES_OR_NO = {"yes": True, "no": False}


@dataclass(frozen=True)
class Adjustment:
    student: str
    item: str  # an exercise's id, TOTAL, LATE or DROPPED
    score: str
    comment: str
    place: str  # for messages


def read_adjustments(path: Path, assignment: Assignment) -> list[Adjustment]:
    header, *rows = (read_table(path).rows if path.exists() else []) or [HEADER]
    header = [squeezed(cell) for cell in header]
    if not set(HEADER) <= set(header):
        raise CourseError(f"{path} must start with the headings {', '.join(HEADER)}.")
    items = {exercise.id for exercise in assignment.exercises} | {TOTAL, LATE, DROPPED}
    found = []
    for row in rows:
        student, item, score, comment = (row[header.index(name)].strip() for name in HEADER)
        item, place = item.lower() or TOTAL, f"{path}, in the row for {student or 'nobody'}"
        if any(cell.strip() for cell, heading in zip(row, header, strict=True) if not heading):
            raise CourseError(
                f'{place}: it has too many cells. Put "quotes" round text with a comma.'
            )
        if item not in items:
            raise CourseError(
                f"{place}: {item} is not total, late, dropped or an assigned exercise."
            )
        if item in (LATE, DROPPED) and score.lower() not in YES_OR_NO:
            raise CourseError(f"{place}: the score for {item} is yes or no, and not {score!r}.")
        is_excused = item == TOTAL and score.upper() == EXCUSED
        if item not in (LATE, DROPPED) and score and not is_excused and read_number(score) is None:
            raise CourseError(f"{place}: the score {score!r} is not a number of points, from 0 up.")
        found.append(Adjustment(student, item, score, comment.removeprefix("'"), place))
    return found


def append(path: Path, rows: Sequence[Sequence[str]]) -> int:
    """Rows in the order of HEADER; it says how many were new. It also makes the file, to be filled in."""
    table = read_table(path) if path.exists() else None
    header, *old = (table.rows if table else []) or [HEADER]
    cells = [dict(zip(HEADER, map(text, row), strict=True)) for row in rows]
    new = [[each.get(squeezed(heading), "") for heading in header] for each in cells]
    if new and old[-len(new) :] == new:  # from a run that was then refused
        return 0
    if new or not table:
        write_whole(path, BOM + as_csv([header, *old, *new], table.delimiter if table else ","))
    return len(new)


def whose(
    adjustments: Sequence[Adjustment],
    students: Sequence[Student],
    roster: Roster,
    removed: Collection[str],
) -> dict[str, list[Adjustment]]:
    """By the student's key. A row may give a label, an id or any name, if only one student has it."""
    exact, loose = defaultdict(set), defaultdict(set)
    for student in students:
        exact[student.label].add(student.key)
        names = {student.name, f"{student.name} {student.id}"}
        if student.system != TEAM:  # whose number may also be some participant's
            people = roster.matches(student)
            names |= {student.id, *(names_of(people[0]) if len(people) == 1 else ())}
        for name in names - {""}:
            loose[squeezed(name)].add(student.key)
    found = defaultdict(list)
    for adjustment in adjustments:
        name = adjustment.student.removeprefix("'")
        keys = exact.get(name) or loose.get(squeezed(name), set())
        if len(keys) > 1:
            labels = [student.label for student in students if student.key in keys]
            raise CourseError(f"{adjustment.place}: that may be {some(labels)}.")
        if keys:
            found[min(keys)].append(adjustment)
        elif squeezed(name) not in removed:
            has_teams = any(student.system == TEAM for student in students)
            advice = (
                "Name the team, or type one member's grade into moodle.csv."
                if has_teams
                else "See grades.csv."
            )
            raise CourseError(f"{adjustment.place}: no student has that name or id. {advice}")
    return found


def is_dropped(adjustments: Sequence[Adjustment]) -> bool:
    answers = [YES_OR_NO[each.score.lower()] for each in adjustments if each.item == DROPPED]
    return bool(answers) and answers[-1]


def apply(graded: Graded, adjustments: Sequence[Adjustment], assignment: Assignment) -> None:
    """Of two rows for the same score, the later one holds."""
    for each in (each for each in adjustments if each.comment):
        result = graded.results.get(each.item)
        (result.remarks if result else graded.comments).append(each.comment)
    latest = {each.item: each.score for each in adjustments if each.score}
    for exercise in (each for each in assignment.exercises if each.id in latest):
        result, score = graded.results.get(exercise.id), read_number(latest[exercise.id]) or 0
        if not result:
            graded.flag(
                f"With no submission, only a total can be set, and not {exercise.id}.", private=True
            )
            continue
        review(graded, exercise.id, score, result.score, exercise.points)
        result.score = score
        result.remarks.insert(0, "Your instructor set this score.")
    graded.is_late = YES_OR_NO.get(latest.get(LATE, "").lower(), graded.is_late)
    graded.penalty = assignment.late_penalty if graded.is_late else 0
    if latest.get(TOTAL, "").upper() == EXCUSED:
        graded.is_excused, graded.penalty = True, 0
        graded.notes.append("Excused.")
    elif (total := read_number(latest.get(TOTAL, ""))) is not None:
        review(graded, TOTAL, total, graded.total, assignment.points)
        graded.given_total, graded.penalty = total, 0
        graded.notes.append("The total was set by hand.")
    if graded.is_late:
        graded.notes.append(
            f"Late: {graded.penalty:g}% is taken off." if graded.penalty else "Late."
        )


def review(graded: Graded, item: str, score: float, earned: float | None, most: float) -> None:
    """An override may be a slip, or older than the work that it now hides."""
    if score > most:
        graded.flag(f"{item} is set to {score:g}, and is out of {most:g}.", private=True)
    elif earned is not None and score < earned:
        graded.flag(f"{item} is set to {score:g}, though the checks give {earned:g}.", private=True)
    elif item != TOTAL:
        graded.private_notes.append(f"{item} was set by hand.")
