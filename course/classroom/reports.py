"""A feedback page for each student, and one report on the class."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from course.classroom.grading import Graded, read_mark, write_whole
from course.lessons.assignment import Assignment
from course.views import render

COMMONEST = 15


def page_names(graded: Sequence[Graded]) -> list[str]:
    """Safe on any file system, and distinct even where case is ignored."""
    plain = [re.sub(r"[^\w()-]+", "_", each.student.label)[:60] for each in graded]
    uses = Counter(name.casefold() for name in plain)
    digests = [hashlib.sha256(each.student.label.encode()).hexdigest()[:6] for each in graded]
    return [
        f"{name}{f'-{digest}' * (uses[name.casefold()] > 1)}.html"
        for name, digest in zip(plain, digests, strict=True)
    ]


def write_feedback(folder: Path, graded: Sequence[Graded], assignment: Assignment) -> None:
    folder.mkdir(exist_ok=True)
    for each, name in zip(graded, page_names(graded), strict=True):
        cards = {exercise: read_mark(path).html for exercise, path in each.pages.items()}
        answers = {exercise: answer.source for exercise, answer in each.answers.items()}
        page = render.document(
            "feedback",
            each.student.label,
            graded=each,
            assignment=assignment,
            cards=cards,
            answers=answers,
        )
        write_whole(folder / name, page)


def write_report(path: Path, graded: Sequence[Graded], assignment: Assignment) -> None:
    causes = Counter(
        (name, m.cause)
        for each in graded
        for name, m in each.marks.items()
        if m.cause and m.status != "error"
    )
    page = render.document(
        "class",
        assignment.title,
        assignment=assignment,
        students=list(zip(graded, page_names(graded), strict=True)),
        statuses={
            e.id: Counter(each.marks[e.id].status for each in graded) for e in assignment.exercises
        },
        scores={
            e.id: [s for each in graded if (s := each.scores[e.id]) is not None]
            for e in assignment.exercises
        },
        causes=causes.most_common(COMMONEST),
    )
    write_whole(path, page)
