"""The grade folder. Nothing that was changed in it by hand is lost when it is written again."""

import csv
import hashlib
import io
import itertools
from collections.abc import Mapping
from pathlib import Path

from course.classroom import adjustments, memory, upgrade
from course.classroom.memory import Scores
from course.classroom.tables import BOM, number, read_number, read_table, write_whole

TABLES = ("grades.csv", "canvas.csv", "moodle.csv")
VERSIONS_KEPT = 10


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def scores_in(name: str, rows: list[list[str]]) -> Scores:
    """The scores in grades.csv or canvas.csv, by what names the student and by exercise."""
    header, *rows = rows or [[]]
    if name == "canvas.csv" and len(header) >= 4:
        return {(row[1] or row[0]).removeprefix("'"): {"total": row[3]} for row in rows[1:]}
    if name == "grades.csv" and "student" in header:
        records = (dict(zip(header, row, strict=True)) for row in rows)
        return {record.pop("student").removeprefix("'"): record for record in records}
    return {}


def differences(typed: Scores, written: Scores) -> list[list[str]]:
    rows = []
    for student, cells in typed.items():
        before = written.get(student, {"total": ""})
        for item in (item for item in cells if item in before and item != "notes"):
            new, old = read_number(cells[item]), read_number(before[item])
            is_excused = cells[item].strip().upper() == adjustments.EXCUSED != before[item]
            # A spreadsheet may round what it saves.
            if is_excused or (new is not None and (old is None or abs(new - old) > 0.005)):
                rows.append([student, item, cells[item].strip(), ""])
    return rows


def unscaled(score: str, share: float) -> str:
    points = read_number(score)
    return score if points is None or share == 1 else number(points * share)


class GradeFolder:
    def __init__(self, out: Path) -> None:
        self.out, self.kept = out, out / ".kept"
        self.adjustments, self.roster = out / "adjustments.csv", self.kept / "roster.csv"
        self.file = self.kept / "class.json"
        if self.file.exists():
            self.memory = memory.load(self.file)
        elif upgrade.is_version_1(out):
            self.memory = upgrade.read_version_1(out)
        else:
            self.memory = memory.Memory()

    def save(self) -> None:
        self.memory.save(self.file)

    def is_edited(self, name: str) -> bool:
        path = self.out / name
        return path.exists() and digest(path.read_bytes()) not in self.memory.digests.get(name, [])

    def edits(self, name: str) -> list[list[str]]:
        """Each score that was typed into a table, as a row of adjustments.

        A spreadsheet may have had an older version open, so the nearest one is what was edited.
        """
        typed = scores_in(name, read_table(self.out / name).rows)
        versions = reversed(self.memory.scores.get(name, []))
        return min((differences(typed, written) for written in versions), key=len, default=[])

    def adopt_edits(self, points: float) -> int:
        """Move scores that were typed into the tables to adjustments.csv, and say how many."""
        rows = self.edits("grades.csv") if self.is_edited("grades.csv") else []
        if self.is_edited("canvas.csv") and (edits := self.edits("canvas.csv")):
            maximum = read_number(read_table(self.out / "canvas.csv").rows[1][3]) or points
            rows += [
                [who, item, unscaled(score, points / maximum), ""] for who, item, score, _ in edits
            ]
        return adjustments.append(self.adjustments, rows)

    def set_aside(self, name: str) -> Path:
        (self.out / "earlier").mkdir(exist_ok=True)
        places = (self.out / "earlier" / f"{n}-{name}" for n in itertools.count(1))
        return (self.out / name).rename(next(place for place in places if not place.exists()))

    def write_tables(self, tables: Mapping[str, str]) -> list[Path]:
        """It gives the edited files that it set aside. A table that is not given is removed."""
        aside = [self.set_aside(name) for name in TABLES if self.is_edited(name)]
        for name, content in tables.items():
            self.memory.digests.setdefault(name, []).append(
                digest(content.encode(errors="replace"))
            )
            scores = scores_in(name, list(csv.reader(io.StringIO(content.removeprefix(BOM)))))
            others = [each for each in self.memory.scores.get(name, []) if each != scores]
            self.memory.scores[name] = [*others, scores][-VERSIONS_KEPT:]
        self.save()  # first, so that after a kill no table of ours looks edited
        for name in TABLES:
            if name in tables:
                write_whole(self.out / name, tables[name])
            else:
                (self.out / name).unlink(missing_ok=True)
        return aside

    def remove_pages_but(self, pages: list[str]) -> None:
        for page in set(self.memory.pages) - set(pages):
            (self.out / "feedback" / page).unlink(missing_ok=True)
        self.memory.pages = pages
