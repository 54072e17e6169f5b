"""A feedback page for each student, the zips that carry them back, and one report on the class."""

import contextlib
import hashlib
import re
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from course.checking.verdict import Status
from course.classroom import canvas
from course.classroom.assignment import Assignment
from course.classroom.grading import Graded
from course.classroom.marks import Marks
from course.classroom.similarity import similar_pairs
from course.classroom.student import ANONYMOUS, CANVAS
from course.classroom.tables import write_whole
from course.classroom.worker import DOES_NOT_RUN, UNSUPPORTED
from course.rendering import render

COMMONEST = 15


def page_names(everyone: Sequence[Graded]) -> dict[str, str]:
    """By key. They are safe on any file system, and distinct even where case is ignored."""
    students = [graded.student for graded in everyone if graded.results]
    plain = {each.key: re.sub(r"[^\w()-]+", "_", each.label)[:60] for each in students}
    uses = Counter(name.casefold() for name in plain.values())
    for key, name in plain.items():
        if uses[name.casefold()] > 1:
            plain[key] += "-" + hashlib.sha256(key.encode()).hexdigest()[:6]
    return {key: f"{name}.html" for key, name in plain.items()}


def feedback_page(graded: Graded, assignment: Assignment, marks: Marks) -> str:
    answers = {name: result.answer for name, result in graded.results.items() if result.answer}
    cards = {name: marks.card(answer) for name, answer in answers.items()}
    return render.document(
        "feedback", graded.student.label, graded=graded, assignment=assignment, cards=cards
    )


def write_feedback(
    out: Path, everyone: Sequence[Graded], assignment: Assignment, marks: Marks
) -> None:
    (out / "feedback").mkdir(exist_ok=True)
    names = page_names(everyone)
    paths = {system: out / f"{system}-feedback.zip" for system in ("canvas", "moodle")}
    for path in paths.values():
        path.unlink(missing_ok=True)
    with contextlib.ExitStack() as stack:
        archives: dict[str, zipfile.ZipFile] = {}
        for graded in (each for each in everyone if each.results):
            student, page = graded.student, feedback_page(graded, assignment, marks)
            write_whole(out / "feedback" / names[student.key], page)
            if not student.upload or graded.has_error:
                continue
            system = "canvas" if student.system in (CANVAS, ANONYMOUS) else "moodle"
            if system not in archives:
                archive = zipfile.ZipFile(paths[system], "w", zipfile.ZIP_DEFLATED)
                archives[system] = stack.enter_context(archive)
            content = canvas.feedback_file(student.upload, page) if system == "canvas" else page
            archives[system].writestr(student.upload, content)


def write_report(
    path: Path,
    everyone: Sequence[Graded],
    assignment: Assignment,
    missing: Sequence[str],
    before: Mapping[str, float | None],
) -> None:
    """`before` has the totals of the last run."""
    handed_in = [graded for graded in everyone if graded.results]
    results = {e.id: [graded.results[e.id] for graded in handed_in] for e in assignment.exercises}
    failures = [
        (name, result.mark)
        for name, own in results.items()
        for result in own
        if result.mark.status in (Status.FAILED, Status.PARTLY_PASSED)
    ]
    not_run = (DOES_NOT_RUN, UNSUPPORTED)
    mistakes = Counter((name, m.cause, m.name) for name, m in failures if m.name not in not_run)
    errors = Counter((name, m.cause, "") for name, m in failures if m.name in not_run)
    page = render.document(
        "class",
        assignment.title,
        assignment=assignment,
        everyone=everyone,
        pages=page_names(everyone),
        missing=missing,
        changed=[
            (g, before[g.student.key])
            for g in everyone
            if before.get(g.student.key, g.total) != g.total
        ],
        statuses={
            name: Counter(r.mark.status for r in own if r.score is not None)
            for name, own in results.items()
        },
        scores={
            name: [r.score for r in own if r.score is not None] for name, own in results.items()
        },
        mistakes=mistakes.most_common(COMMONEST),
        errors=errors.most_common(COMMONEST),
        pairs=similar_pairs(handed_in, assignment),
    )
    write_whole(path, page)
