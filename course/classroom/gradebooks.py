"""grades.csv, a Canvas import file, and the instructor's own Moodle worksheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from course.classroom.grading import Graded, write_whole
from course.errors import CourseError
from course.lessons.assignment import Assignment

MAX_WORKSHEET_BYTES = 10**8


def text(words: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{words}" if re.match(r"\s*[=+\-@]|[\t\r]", words) else words


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 4):.10g}"


def write_csv(
    path: Path, rows: Iterable[Sequence[str]], delimiter: str = ",", mark: str = ""
) -> None:
    csv.writer(table := io.StringIO(), delimiter=delimiter).writerows(rows)
    write_whole(path, mark + table.getvalue())


def write_grades(path: Path, graded: Sequence[Graded], assignment: Assignment) -> None:
    header = ["student", "total", *(exercise.id for exercise in assignment.exercises), "notes"]
    rows = [
        [
            text(g.student.label),
            *map(number, [g.total, *g.scores.values()]),
            text(" ".join(g.student.notes)),
        ]
        for g in graded
    ]
    write_csv(path, [header, *rows])


def write_canvas(path: Path, graded: Sequence[Graded], assignment: Assignment) -> None:
    header = [
        ["Student", "ID", "Section", text(assignment.title)],
        ["Points Possible", "", "", number(assignment.points)],
    ]
    rows = [
        [
            text(g.student.name),
            text(g.student.id) * (g.student.system == "canvas"),
            "",
            number(g.total),
        ]
        for g in graded
    ]
    write_csv(path, header + rows)


class Worksheet:
    """Its headings are in the instructor's language, so columns are known by what they hold."""

    def __init__(self, path: Path) -> None:
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                content = file.read(MAX_WORKSHEET_BYTES)
            content = re.sub(r"\Asep=.\r?\n", "", content)  # Excel's hint
            self.delimiter = max(",;\t", key=content.partition("\n")[0].count)
            csv.field_size_limit(MAX_WORKSHEET_BYTES)
            rows = [
                row
                for row in csv.reader(io.StringIO(content, newline=""), delimiter=self.delimiter)
                if "".join(row).strip()
            ]
        except (OSError, UnicodeDecodeError, csv.Error) as error:
            raise CourseError(
                f"Cannot read {path} as UTF-8 CSV. Use the file as Moodle gave it. ({error})"
            ) from None
        self.header, *self.rows = rows or [[]]
        # The grade comes just before the maximum grade, which is one number in every row.
        maxima = [i for i in range(2, len(self.header)) if self.is_one_number(i)]
        strays = [row[0] for row in self.rows if not re.search(r"\d+\s*$", row[0])]
        if strays or not maxima:
            cause = (
                "no column has the same maximum grade in every row"
                if self.rows
                else "it has no students"
            )
            if strays:
                cause = (
                    f"a row starts with {strays[0][:40]!r}, and not with a participant's identifier"
                )
            raise CourseError(f"{path} is not a Moodle grading worksheet with points: {cause}.")
        after_run = next(i for i in maxima[::-1] if not self.is_one_number(i + 1))
        self.column = self.header.index("Grade") if "Grade" in self.header else after_run - 1
        self.maximum = self.rows[0][self.column + 1].strip()
        if self.column + 1 not in maxima:
            raise CourseError(
                f"In {path}, the maximum grade must follow the grade, as Moodle writes it."
            )

    def is_one_number(self, column: int) -> bool:
        values = {row[column].strip() if column < len(row) else "" for row in self.rows}
        return len(values) == 1 and bool(re.fullmatch(r"\d{1,5}([.,]\d{1,2})?", values.pop()))

    def fill(self, path: Path, graded: Sequence[Graded], assignment: Assignment) -> None:
        """Scores are scaled to the worksheet's maximum. Other rows stay as they are."""
        rows = {re.findall(r"\d+", row[0])[-1]: row for row in self.rows}
        for each in graded:
            row = rows.get(each.student.id) if each.student.system == "moodle" else None
            if row is None:
                each.student.flag("Not in the Moodle worksheet.")
            elif each.total is not None:
                scaled = each.total / assignment.points * float(self.maximum.replace(",", "."))
                row[self.column] = f"{scaled:.2f}".replace(".", "," if "," in self.maximum else ".")
        write_csv(
            path,
            [self.header, *([*map(text_or_dash, row)] for row in self.rows)],
            self.delimiter,
            "\ufeff",
        )


def text_or_dash(cell: str) -> str:
    return cell if cell.strip() == "-" else text(cell)  # Moodle's "never modified"
