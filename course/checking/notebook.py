"""Finds the answer cells in a saved notebook."""

import re
from dataclasses import dataclass
from pathlib import Path

from course import waiting
from course.cuda.compiler import Source
from course.errors import CourseError

MAX_NOTEBOOK_BYTES = 500 * 10**6
# Blank lines and comments may have crept in above the magic.
MAGIC = re.compile(r"(?:[ \t]*(?:(?:#|//).*)?\n)*[ \t]*%%exercise[ \t]+(\S+).*(?:\n|$)")


@dataclass(frozen=True)
class Answer:
    exercise: str
    source: Source


def parse_cell(text: str) -> Answer | None:
    text = text.replace("\r\n", "\n").encode(errors="replace").decode()
    magic = MAGIC.match(text)
    if not magic:
        return None
    return Answer(magic[1], Source(text[magic.end() :], first_line=magic[0].count("\n") + 1))


def parse_notebook(data: bytes, name: str) -> list[Answer]:
    with waiting.uninterrupted():
        import nbformat  # which takes most of a second

    try:
        notebook = nbformat.convert(nbformat.reader.reads(data.decode("utf-8-sig")), 4)
        cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        return [answer for answer in map(parse_cell, cells) if answer]
    except UnicodeDecodeError:
        raise CourseError(f"{name} is not a notebook: it is not UTF-8 text.") from None
    except MemoryError:  # which says nothing about the notebook
        raise
    except Exception as error:  # nbformat fails in many ways on a damaged file
        raise CourseError(f"{name} is not a notebook, or is damaged: {str(error)[:100]}") from None


def read_answers(path: Path) -> list[Answer]:
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise CourseError(f"{path} is over the limit of {MAX_NOTEBOOK_BYTES // 10**6} MB.")
        return parse_notebook(path.read_bytes(), str(path))
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None
