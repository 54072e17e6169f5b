"""What a grade folder remembers from one run to the next: its assignment, its class, and what it wrote."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from course.checking.cells import Answer
from course.classroom.roster import Roster
from course.classroom.student import Stray, Student, some, squeezed
from course.classroom.tables import write_whole
from course.cuda.compiler import Source
from course.errors import CourseError

VERSION = 2


@dataclass
class Entry:
    student: Student
    source: str  # the folder or zip that it came in; empty for one from a folder of version 1
    batch: int  # the run that brought it
    digests: list[str] = field(default_factory=list)  # of each submission so far, the latest last


@dataclass
class Memory:
    settings: dict[str, Any] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)  # by the student's key
    removed: list[str] = field(default_factory=list)  # names and ids, squeezed
    totals: dict[str, float | None] = field(default_factory=dict)  # of the last run
    pages: list[str] = field(default_factory=list)
    # To tell what was changed by hand from what the grader wrote
    digests: dict[str, list[str]] = field(default_factory=dict)  # by file
    cells: dict[str, dict[str, dict[str, str]]] = field(
        default_factory=dict
    )  # by file, row, column
    exported: dict[str, list[float]] = field(default_factory=dict)  # every grade, by gradebook id

    @property
    def students(self) -> list[Student]:
        return [entry.student for entry in self.entries.values()]

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps({"version": VERSION} | asdict(self)))

    def identify(self, roster: Roster) -> None:
        """A roster may give ids to students who came earlier without them."""
        students = [replace(student) for student in self.students]
        roster.identify(students)
        for key, student in zip(list(self.entries), students, strict=True):
            if student.key not in self.entries:
                self.entries[key].student = student
                self.rekey(key)

    def rekey(self, old: str) -> None:
        entry = self.entries.pop(old)
        self.entries[entry.student.key] = entry
        if old in self.totals:
            self.totals[entry.student.key] = self.totals.pop(old)

    def admit(self, students: Sequence[Student], submissions: Path) -> list[Student]:
        """Add an input to the class. It gives those who have left it."""
        source = str(submissions.resolve())
        self.recognise(students)
        gone = self.missing_from(students, source, submissions.is_dir())
        for student in gone:
            del self.entries[student.key]
            self.removed += [
                squeezed(name) for name in (student.label, student.name, student.id) if name
            ]
        batch = 1 + max((entry.batch for entry in self.entries.values()), default=0)
        for student in students:
            new, old = (
                Entry(student, source, batch, [digest(student)]),
                self.entries.get(student.key),
            )
            if old and old.source and (old.source != source or submissions.is_file()):
                if new.digests[0] in old.digests[:-1]:
                    continue  # an older download, after a resubmission
                if old.source != source or len(old.digests) > 1:
                    carry_over(old.student, student)
                new.digests[:0] = [each for each in old.digests if each != new.digests[0]]
            self.entries[student.key] = new
        return gone

    def recognise(self, students: Sequence[Student]) -> None:
        """A folder of version 1 did not record Moodle's ids."""
        namesakes = defaultdict(list)
        for student in students:
            namesakes[student.name].append(student)
        for key, entry in list(self.entries.items()):
            found = namesakes[entry.student.name]
            if not entry.source and not entry.student.id and len(found) == 1:
                entry.student.system, entry.student.id = found[0].system, found[0].id
                self.rekey(key)

    def missing_from(
        self, students: Sequence[Student], source: str, is_folder: bool
    ) -> list[Student]:
        """Where this input is an earlier one again, and not a few late students under its name."""
        given = {student.key: student for student in students}
        texts = {answer.source.text.strip() for student in students for answer in student.answers}
        batches = defaultdict(list)
        for entry in self.entries.values():
            if entry.source in (source, ""):
                batches[entry.batch].append(entry)

        def comes_again(entry: Entry) -> bool:
            own = {answer.source.text.strip() for answer in entry.student.answers}
            return entry.student.key in given or bool(not entry.source and own and own <= texts)

        gone = []
        for entries in batches.values():
            again = [entry for entry in entries if comes_again(entry)]
            is_most = 2 * min(len(again), len(given)) >= len(entries)
            unchanged = [
                e for e in again if e.source and e.digests[-1] == digest(given[e.student.key])
            ]
            if is_most or (is_folder and len(unchanged) == len(given)):
                # Version 1 did not say where a student came from, so only a misreading is dropped.
                leaving = entries if entries[0].source else again
                gone += [entry.student for entry in leaving if entry.student.key not in given]
        return gone


def digest(student: Student) -> str:
    facts = (student.answers, [stray.answer for stray in student.strays], student.problems)
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]


def carry_over(old: Student, new: Student) -> None:
    """A resubmission of a part, or of the wrong file, must not wipe out the rest."""
    attempted = {name for names in new.attempts_by_file.values() for name in names}
    earlier = {name for names in old.attempts_by_file.values() for name in names} - attempted
    if earlier:
        new.answers = [answer for answer in new.answers if answer.exercise not in earlier]
        new.answers += [answer for answer in old.answers if answer.exercise in earlier]
        new.attempts_by_file["an earlier submission"] = sorted(earlier)
        new.warnings.append(
            f"The answers to {some(sorted(earlier))} are from an earlier submission."
        )
    new.upload = new.upload or old.upload


def read_answer(saved: dict[str, Any]) -> Answer:
    source = saved["source"]
    return Answer(saved["exercise"], Source(source["text"], first_line=source["first_line"]))


def load(path: Path) -> Memory:
    try:
        saved = json.loads(path.read_bytes())
        if saved.pop("version") > VERSION:
            raise CourseError(f"{path} is from a later version of the course. Upgrade this one.")
        for key, entry in saved["entries"].items():
            student = Student(**entry["student"])
            student.answers = [read_answer(each) for each in entry["student"]["answers"]]
            student.strays = [
                Stray(read_answer(each["answer"]), each["place"])
                for each in entry["student"]["strays"]
            ]
            saved["entries"][key] = Entry(**entry | {"student": student})
        return Memory(**saved)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise CourseError(
            f"{path}, where this folder keeps its class, is damaged. Grade every download again "
            "into a new --out, and copy adjustments.csv there."
        ) from None
