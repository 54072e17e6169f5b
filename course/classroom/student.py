"""One person or team, and what they handed in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from course.checking.cells import Answer

# Where a student's id is from
CANVAS, ANONYMOUS, MOODLE, TEAM = "canvas", "anonymous", "moodle", "team"
LISTED = "listed"  # on a plain roster, whose row stands in for an id


@dataclass(frozen=True)
class Stray:
    """Code that may be meant for an exercise, but is not where an answer is looked for."""

    answer: Answer
    place: str  # such as "a raw cell in week5.ipynb"


@dataclass
class Student:
    name: str
    system: str = ""
    id: str = ""
    label: str = ""  # the name, made unique
    files: list[str] = field(default_factory=list)
    upload: str = ""  # the name under which Canvas or Moodle takes feedback
    is_late: bool = False
    answers: list[Answer] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)
    attempts_by_file: dict[str, list[str]] = field(default_factory=dict)  # exercise ids
    has_notebook: bool = False
    problems: list[str] = field(default_factory=list)  # files that could not be read
    warnings: list[str] = field(default_factory=list)  # for the instructor

    @property
    def attempted(self) -> set[str]:
        return {exercise for exercises in self.attempts_by_file.values() for exercise in exercises}

    @property
    def key(self) -> str:
        """The same for every submission of this student."""
        system = MOODLE if self.system == TEAM else self.system  # only a worksheet tells them apart
        return f"{system}:{self.id}" if self.id else f":{self.name}"


def give_labels(students: Sequence[Student]) -> None:
    uses = Counter(student.name for student in students)
    for student in students:
        is_shared = student.id and uses[student.name] > 1
        student.label = f"{student.name} ({student.id})" if is_shared else student.name


def words_of(name: str) -> list[str]:
    """Without case, accents or punctuation, which systems and people spell in their own ways."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(letters).casefold())


def squeezed(name: str) -> str:
    return "".join(words_of(name))


def some(names: Sequence[str], most: int = 5) -> str:
    """For a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
