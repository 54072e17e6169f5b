"""grades.csv, a Canvas import file, and the instructor's own Moodle worksheet, filled in."""

from collections import Counter
from collections.abc import Sequence

from course.classroom.adjustments import EXCUSED
from course.classroom.assignment import Assignment
from course.classroom.grading import Graded
from course.classroom.moodle import Worksheet
from course.classroom.roster import Roster
from course.classroom.student import CANVAS, MOODLE, TEAM
from course.classroom.tables import as_csv, number, read_number, text

Exported = dict[str, list[float]]  # every grade that the grader has written for a gradebook's id


def grades_table(everyone: Sequence[Graded], assignment: Assignment) -> str:
    names = [exercise.id for exercise in assignment.exercises]
    rows = [["student", "total", *names, "notes"]]
    for graded in everyone:
        scores = [graded.results[name].score if graded.results else None for name in names]
        notes = text(" ".join(graded.all_notes))
        rows.append([text(graded.student.label), *map(number, [graded.total, *scores]), notes])
    return as_csv(rows)


def grade_to_export(
    graded: Graded, ours: str, theirs: str, earlier: list[float], decimals: int = 2
) -> str:
    """`theirs` is in the gradebook already. Unless the grader wrote it, a person did, and it stays."""

    def equals_theirs(grade: float | None) -> bool:
        given = read_number(theirs)
        return (
            grade is not None and given is not None and abs(grade - given) <= 0.51 * 10**-decimals
        )

    is_overridden = graded.given_total is not None or graded.is_excused
    if theirs and not is_overridden and not any(map(equals_theirs, earlier)):
        note = f"The gradebook has {theirs}, given by hand, which stays."
        if not equals_theirs(read_number(ours)) and graded.results:
            graded.flag(f"{note} The checks give {ours or 'no grade'}.", private=True)
            if graded.student.system != TEAM:  # whose other members read the same page
                graded.comments.append(
                    f"Your grade in the gradebook, {theirs}, replaces this total."
                )
        return theirs
    if (grade := read_number(ours)) is not None and grade not in earlier:
        earlier.append(grade)
    return ours


def canvas_table(
    everyone: Sequence[Graded], assignment: Assignment, roster: Roster, exported: Exported
) -> str:
    heading, given = roster.canvas_column(assignment.title)
    maximum = read_number(given.get("", "")) or assignment.points  # the column's own, if it exists
    rows = [
        ["Student", "ID", "Section", text(heading)],
        ["Points Possible", "", "", number(maximum)],
    ]
    has_ids = any(graded.student.system == CANVAS for graded in everyone)
    for graded in (
        each for each in everyone if each.results or each.is_excused or each.total is not None
    ):
        student = graded.student
        scaled = None if graded.total is None else graded.total / assignment.points * maximum
        grade = EXCUSED if graded.is_excused else number(scaled)
        user = student.id if student.system == CANVAS else ""
        if user:
            grade = grade_to_export(
                graded, grade, given.get(user, ""), exported.setdefault(student.key, [])
            )
        elif has_ids:
            graded.flag("It has no Canvas id. Give a gradebook export as --roster.", private=True)
        rows.append([text(student.name if user else student.label), text(user), "", text(grade)])
    return as_csv(rows)


def moodle_table(
    everyone: Sequence[Graded], assignment: Assignment, sheet: Worksheet, exported: Exported
) -> str:
    """Scores are scaled to the worksheet's maximum."""
    decimals = min(len(sheet.maximum.replace(",", ".").partition(".")[2]), 2)
    claims = Counter(each.id for graded in everyone for each in sheet.rows_of(graded.student))
    # What an earlier run wrote for someone who has since left must not be imported again.
    grades = {
        user: ""
        for user, each in sheet.participants.items()
        if read_number(sheet.grade_of(each)) in exported.get(f"{MOODLE}:{user}", [])
    }
    for graded in everyone:
        rows = [each for each in sheet.rows_of(graded.student) if claims[each.id] == 1]
        if not rows and graded.results:
            graded.flag(
                "No row of the Moodle worksheet has this id and name alone, so it gets no grade there.",
                private=True,
            )
        ours = "" if graded.total is None else sheet.scaled(graded.total / assignment.points)
        for each in rows:
            earlier = exported.setdefault(f"{MOODLE}:{each.id}", [])
            grades[each.id] = grade_to_export(graded, ours, sheet.grade_of(each), earlier, decimals)
    return sheet.with_grades(grades)
