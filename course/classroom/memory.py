"""What a grade folder remembers from one run to the next: its assignment, its class, and what it wrote."""

import functools
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from course.checking.cells import Answer
from course.classroom.roster import Roster
from course.classroom.student import Stray, Student, some, squeezed
from course.classroom.tables import write_whole
from course.cuda.source import Source
from course.errors import CourseError

VERSION = 3  # version 2 had no `pack`
Scores = dict[str, dict[str, str]]  # of a table, by student and column


@dataclass
class Entry:
    """One submission, as it was read. A student may have several."""

    student: Student
    source: str  # the folder or zip that it came in; empty for one from a folder of version 1
    batch: int  # the run that brought it

    @functools.cached_property
    def digest(self) -> str:
        student = self.student
        facts = (student.answers, [stray.answer for stray in student.strays], student.problems)
        return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()


@dataclass
class Memory:
    settings: dict[str, Any] = field(default_factory=dict)
    settings_file: str = ""
    pack: str = ""  # the folder of the instructor's own lessons
    entries: list[Entry] = field(default_factory=list)  # the latest last
    removed: list[str] = field(default_factory=list)  # names and ids, squeezed
    totals: dict[str, float | None] = field(default_factory=dict)  # of the last run, by key
    pages: list[str] = field(default_factory=list)
    # To tell what was changed by hand from what the grader wrote
    digests: dict[str, list[str]] = field(default_factory=dict)  # by file
    scores: dict[str, list[Scores]] = field(default_factory=dict)  # by file, its latest versions
    exported: dict[str, list[float]] = field(default_factory=dict)  # every grade, by gradebook id

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps({"version": VERSION} | asdict(self)))

    def students(self, roster: Roster) -> list[Student]:
        """The class: for each student, the latest submission and what still counts of earlier ones."""
        copies, batches = [replace(entry.student) for entry in self.entries], defaultdict(list)
        for entry, student in zip(self.entries, copies, strict=True):
            batches[entry.batch].append(student)
        for batch in batches.values():
            roster.identify(batch)
        histories = defaultdict(list)
        for entry, student in zip(self.entries, copies, strict=True):
            histories[student.key].append((student, bool(entry.student.system)))
        return [combine(history) for history in histories.values()]

    def admit(self, students: Sequence[Student], submissions: Path) -> list[Student]:
        """Add an input to the class. It gives the submissions that have left it."""
        source = str(submissions.resolve())
        self.recognise(students)
        batch = 1 + max((entry.batch for entry in self.entries), default=0)
        arrivals = {student.key: Entry(student, source, batch) for student in students}
        replaced = {id(each) for each in self.replaced_by(arrivals, source, submissions.is_dir())}
        kept, gone, keys = [], [], set(arrivals)
        for entry in self.entries:
            key = entry.student.key
            if key in arrivals and arrivals[key].digest == entry.digest:
                kept.append(arrivals.pop(key))  # in its old place, so that later work stays later
            elif id(entry) not in replaced:
                kept.append(entry)
            elif key not in keys:
                gone.append(entry.student)
        self.entries = kept + list(arrivals.values())
        self.removed += [squeezed(name) for s in gone for name in (s.label, s.name, s.id) if name]
        return gone

    def recognise(self, students: Sequence[Student]) -> None:
        """A folder of version 1 did not record Moodle's ids."""
        namesakes = defaultdict(list)
        for student in students:
            namesakes[student.name].append(student)
        for old in (entry.student for entry in self.entries if not entry.source):
            if not old.id and len(found := namesakes[old.name]) == 1:
                self.totals[found[0].key] = self.totals.pop(old.key, None)
                old.system, old.id = found[0].system, found[0].id

    def replaced_by(
        self, arrivals: dict[str, Entry], source: str, is_folder: bool
    ) -> Iterator[Entry]:
        """What an earlier state of this input brought. A few late students under its name replace nothing."""
        digests = {entry.digest for entry in arrivals.values()}
        texts = {a.source.text for entry in arrivals.values() for a in entry.student.answers}
        batches = defaultdict(list)
        for entry in self.entries:
            if entry.source in (source, ""):
                batches[entry.batch].append(entry)

        def comes_again(entry: Entry) -> bool:
            """Perhaps under a name that has been put right."""
            own = {answer.source.text for answer in entry.student.answers} - {""}
            return entry.student.key in arrivals or bool(own and own <= texts)

        for entries in batches.values():
            again = [entry for entry in entries if comes_again(entry)]
            is_most = 2 * min(len(again), len(arrivals)) >= len(entries)
            if is_most or (is_folder and digests <= {entry.digest for entry in entries}):
                yield from entries if entries[0].source else again  # version 1 kept no sources
            elif is_folder:
                yield from (entry for entry in entries if entry.student.key in arrivals)


def combine(history: list[tuple[Student, bool]]) -> Student:
    """One student's submissions, each with whether a gradebook named it.

    A resubmission of a part, or of the wrong file, must not wipe out the rest.
    """
    official = [student for student, is_named in history if is_named][-1:]
    *earlier, latest = (student for student, _ in history)
    result = replace(latest, warnings=[*latest.warnings])
    if earlier and not latest.attempted:
        result.is_late = False
    if official and official[0] is not latest:
        result.name, result.upload = official[0].name, official[0].upload
        result.is_late = official[0].is_late
        result.warnings.append(
            f"{some(latest.files)} replaces the work in the gradebook, which cannot say if it is late."
        )
    for old in reversed(earlier):
        if carried := old.attempted - result.attempted:
            answers = [answer for answer in result.answers if answer.exercise not in carried]
            result.answers = answers + [each for each in old.answers if each.exercise in carried]
            result.attempts_by_file = result.attempts_by_file | {f"before {old.files}": [*carried]}
            result.is_late |= old.is_late
            result.warnings.append(
                f"The answers to {some(sorted(carried))} are from an earlier submission."
            )
    return result


def read_answer(saved: dict[str, Any]) -> Answer:
    source = saved["source"]
    return Answer(saved["exercise"], Source(source["text"], first_line=source["first_line"]))


def load(path: Path) -> Memory:
    try:
        saved = json.loads(path.read_bytes())
        if saved.pop("version") > VERSION:
            raise CourseError(f"{path} is from a later version of the course. Upgrade this one.")
        for index, entry in enumerate(saved["entries"]):
            student = Student(**entry["student"])
            student.answers = [read_answer(each) for each in entry["student"]["answers"]]
            student.strays = [
                Stray(read_answer(each["answer"]), each["place"])
                for each in entry["student"]["strays"]
            ]
            saved["entries"][index] = Entry(**entry | {"student": student})
        return Memory(**saved)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise CourseError(
            f"{path}, where this folder keeps its class, is damaged. Grade every download again "
            "into a new --out, and copy adjustments.csv there."
        ) from None
