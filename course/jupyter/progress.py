"""How far a learner has got, from saved notebooks.

Checking every answer again would take half a minute, so each result is remembered by the answer's
text and the pack's and the tool's own. Nothing but this overview uses that memory.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from course.authoring.pack import Pack, best_verdicts
from course.checking.cells import Answer
from course.checking.exercise import Lesson
from course.checking.notebook import exercise_of, open_book, read_answers
from course.checking.verdict import Diagnosis, Status, Verdict
from course.errors import CourseError
from course.system.cache import CACHE, course_version

HEADING = re.compile(r"(?m)^(#{2,6}) +(.+)")
FENCED = re.compile(r"(?s)```.*?```")


@dataclass(frozen=True)
class Standing:
    lesson: Lesson
    verdicts: list[Verdict]

    @property
    def earned(self) -> float:
        return sum(verdict.earned for verdict in self.verdicts)

    @property
    def points(self) -> float:
        return sum(verdict.points for verdict in self.verdicts)

    @property
    def todo(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status != Status.PASSED]


@dataclass(frozen=True)
class Link:
    """To the words that set an exercise, just above its cell."""

    page: str
    fragment: str
    heading: str  # that of its numbered section, or else the nearest one above it


def links(paths: Sequence[Path], pack: Pack) -> dict[str, Link]:
    """For each exercise: in its lesson's own file, or else in one that the learner has renamed."""
    found: dict[str, Link] = {}
    for path in sorted(paths, key=lambda path: path.stem not in pack.notebooks):
        with contextlib.suppress(CourseError):  # `gather` reports it
            level, heading, words = 0, "", None
            for cell in open_book(path)["cells"]:
                if cell["cell_type"] == "markdown":
                    for marks, title in HEADING.findall(FENCED.sub("", cell["source"])):
                        # A numbered section keeps its name through its subheadings.
                        if title[0].isdigit() or not heading[:1].isdigit() or len(marks) <= level:
                            level, heading = len(marks), title
                elif name := exercise_of(cell):
                    target = (words or cell).get("id")
                    fragment = f"#cell-id={quote(str(target))}" if target else ""
                    found.setdefault(name, Link(quote(path.name), fragment, heading.strip()))
                words = cell if cell["cell_type"] == "markdown" else None
    return found


def memo_of(answer: Answer, pack: Pack) -> Path:
    text = f"{answer.exercise}\n{answer.source.text.strip()}".encode(errors="replace")
    return (
        CACHE / "progress" / hashlib.sha256(course_version() + pack.fingerprint + text).hexdigest()
    )


def remember(answer: Answer, verdict: Verdict, pack: Pack) -> Verdict:
    with contextlib.suppress(OSError):
        memo_of(answer, pack).parent.mkdir(parents=True, exist_ok=True)
        memo_of(answer, pack).write_text(
            json.dumps([verdict.status, verdict.diagnosis and verdict.diagnosis.title])
        )
    return verdict


def recall(answer: Answer, pack: Pack) -> Verdict:
    """The status and the cause's title, which is all that an overview shows."""
    exercise = pack.find(answer.exercise)
    try:
        status, cause = json.loads(memo_of(answer, pack).read_text())
    except (OSError, ValueError):
        return remember(answer, pack.judge(answer), pack)
    diagnosis = Diagnosis("", cause, "") if cause else None
    return Verdict(
        exercise.id, exercise.title, Status(status), exercise.points, diagnosis=diagnosis
    )


def gather(paths: Sequence[Path], pack: Pack) -> tuple[list[Answer], list[str]]:
    """The answers, and what could not be read. One bad file or cell spoils nothing else."""
    answers, problems = [], []
    for path in paths:
        try:
            found = read_answers(path)
        except CourseError as error:
            problems.append(str(error))
            continue
        answers += found
        for answer in found:
            try:
                pack.find(answer.exercise, pack.lesson_with(each.exercise for each in found))
            except CourseError as error:
                problems.append(str(error))
    return answers, list(dict.fromkeys(problems))


def standings(answers: list[Answer], pack: Pack) -> list[Standing]:
    return [
        Standing(lesson, best_verdicts(answers, [lesson], lambda answer: recall(answer, pack)))
        for lesson in pack.lessons
    ]
