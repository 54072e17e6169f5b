"""The instructor's overrides and comments, from adjustments.csv in the grade folder."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from course.classroom.grading import Graded
from course.classroom.student import Student, some, squeezed
from course.classroom.tables import BOM, as_csv, read_number, read_table, text, write_whole
from course.errors import CourseError
from course.lessons.assignment import Assignment

HEADER = ["student", "exercise", "score", "comment"]
TOTAL, LATE, DROPPED = "total", "late", "dropped"  # in place of an exercise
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
        if item not in (LATE, DROPPED) and score and read_number(score) is None:
            raise CourseError(f"{place}: the score {score!r} is not a number of points, from 0 up.")
        found.append(Adjustment(student, item, score, comment.removeprefix("'"), place))
    return found


def append(path: Path, rows: Sequence[Sequence[str]]) -> None:
    """Rows in the order of HEADER. It also makes the file, for the instructor to fill in."""
    if path.exists() and not rows:
        return
    table = read_table(path) if path.exists() else None
    header, *old = (table.rows if table else []) or [HEADER]
    cells = [dict(zip(HEADER, map(text, row), strict=True)) for row in rows]
    new = [[each.get(squeezed(heading), "") for heading in header] for each in cells]
    write_whole(path, BOM + as_csv([header, *old, *new], table.delimiter if table else ","))


def whose(
    adjustments: Sequence[Adjustment], students: Sequence[Student], removed: Collection[str]
) -> dict[str, list[Adjustment]]:
    """By the student's key. A row may give a label, an id or a name, if only one student has it."""
    exact, loose = defaultdict(list), defaultdict(list)
    for student in students:
        exact[student.label].append(student)
        for name in {student.name, student.id, f"{student.name} {student.id}"} - {""}:
            loose[squeezed(name)].append(student)
    found = defaultdict(list)
    for adjustment in adjustments:
        name = adjustment.student.removeprefix("'")
        matches = exact.get(name) or loose.get(squeezed(name), [])
        if len(matches) > 1:
            raise CourseError(
                f"{adjustment.place}: that may be {some([s.label for s in matches])}."
            )
        if matches:
            found[matches[0].key].append(adjustment)
        elif squeezed(name) not in removed:
            raise CourseError(
                f"{adjustment.place}: no student has that name or id. See grades.csv."
            )
    return found


def is_dropped(adjustments: Sequence[Adjustment]) -> bool:
    answers = [YES_OR_NO[each.score.lower()] for each in adjustments if each.item == DROPPED]
    return bool(answers) and answers[-1]


def apply(graded: Graded, adjustments: Sequence[Adjustment], assignment: Assignment) -> None:
    """Of two rows for the same score, the later one holds."""
    for adjustment in adjustments:
        score, comments = (
            read_number(adjustment.score),
            [adjustment.comment] if adjustment.comment else [],
        )
        if adjustment.item == LATE:
            graded.is_late = YES_OR_NO[adjustment.score.lower()]
        elif adjustment.item == TOTAL and score is not None:
            graded.given_total = score
        result = graded.results.get(adjustment.item)
        if result and score is not None:
            result.score, result.remarks = score, ["Your instructor set this score."]
            graded.private_notes.append(f"{adjustment.item} was set by hand.")
        (result.remarks if result else graded.comments).extend(comments)
    if graded.given_total is not None:
        graded.notes.append("The total was set by hand.")
    if graded.is_late:
        graded.penalty = assignment.late_penalty if graded.given_total is None else 0
        graded.notes.append(
            f"Late: {graded.penalty:g}% is taken off." if graded.penalty else "Late."
        )
    above = [
        e.id
        for e in assignment.exercises
        if e.id in graded.results and (graded.results[e.id].score or 0) > e.points
    ]
    if (graded.given_total or 0) > assignment.points or above:
        graded.flag(
            f"adjustments.csv gives more than the maximum for {some(above) or TOTAL}.", private=True
        )
