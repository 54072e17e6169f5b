"""Reads CSV files as spreadsheets save them, and writes files whole."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from course.errors import CourseError

MAX_TABLE_BYTES = 10**8
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
BOM = "\ufeff"  # without which Excel garbles accents


def decode(data: bytes, name: str) -> str:
    best = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if best is None or "\0" in (text := str(best)):
        raise CourseError(f"{name} is not text. Save it as UTF-8, and a spreadsheet as CSV.")
    return text.removeprefix(BOM)


@dataclass
class Table:
    rows: list[list[str]]  # without the empty ones, and all equally long
    delimiter: str = ","


def read_table(path: Path) -> Table:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise CourseError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**6} MB.")
        content = decode(path.read_bytes(), str(path))
        content = re.sub(r"\Asep=.\r?\n", "", content)  # Excel's hint
        first_lines = "".join(re.sub(r'"[^"]*"', "", content[:10_000]).splitlines()[:5])
        delimiter = max("\t;,", key=first_lines.count) if re.search("[\t;]", first_lines) else ","
        csv.field_size_limit(MAX_TABLE_BYTES)
        lines = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter)
        rows = [row for row in lines if "".join(row).strip()]
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None
    except csv.Error as error:
        raise CourseError(f"Cannot read {path} as CSV: {error}") from None
    width = max(map(len, rows), default=0)
    return Table([row + [""] * (width - len(row)) for row in rows], delimiter)


def text(words: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{words}" if re.match(r"\s*[=+\-@]|[\t\r]", words) else words


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 4):.10g}"


def read_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    is_number = re.fullmatch(r"\d+([.,]\d*)?|[.,]\d+", cell.strip())
    return float(cell.replace(",", ".")) if is_number else None


def write_whole(path: Path, content: str | bytes) -> None:
    """A kill leaves the old file or the new one, never half of either."""
    partial = path.with_name(f"{path.name}.part")
    partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    partial.replace(path)


def as_csv(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    csv.writer(table := io.StringIO(), delimiter=delimiter).writerows(rows)
    return table.getvalue()
