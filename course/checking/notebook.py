"""Finds the cells in a saved notebook."""

import json
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from course.checking.cells import Answer, parse_cell
from course.errors import CourseError
from course.system import waiting

MAX_NOTEBOOK_BYTES = 500 * 10**6
BACKUPS = "course-backups"  # a folder of work that was set aside, which is nobody's answer

Book = dict[str, Any]  # a notebook's JSON
Cell = dict[str, Any]


def notebook_cells(data: bytes, name: str) -> list[tuple[str, str]]:
    """Each cell's type and text."""
    with waiting.uninterrupted():
        import nbformat  # which takes most of a second

    try:
        notebook = nbformat.convert(nbformat.reader.reads(data.decode("utf-8-sig")), 4)
        return [(str(cell.cell_type), "".join(cell.get("source", ""))) for cell in notebook.cells]
    except UnicodeDecodeError:
        raise CourseError(f"{name} is not a notebook: it is not UTF-8 text.") from None
    except MemoryError:  # which says nothing about the notebook
        raise
    except Exception as error:  # nbformat fails in many ways on a damaged file
        raise CourseError(f"{name} is not a notebook, or is damaged: {str(error)[:100]}") from None


def parse_notebook(data: bytes, name: str) -> list[Answer]:
    answers = (parse_cell(text) for kind, text in notebook_cells(data, name) if kind == "code")
    return [answer for answer in answers if answer]


def read_answers(path: Path) -> list[Answer]:
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise CourseError(f"{path} is over the limit of {MAX_NOTEBOOK_BYTES // 10**6} MB.")
        return parse_notebook(path.read_bytes(), str(path))
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None


def open_book(file: Traversable) -> Book:
    """A notebook to edit, or to glance at without the wait for nbformat. Each source is one string."""
    try:
        book: Book = json.loads(file.read_bytes())
        for cell in book["cells"]:
            cell["source"], cell["cell_type"] = "".join(cell.get("source", "")), cell["cell_type"]
        book["metadata"] = dict(book.get("metadata", {}))
    except OSError as error:
        raise CourseError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise CourseError(f"{file} is not a notebook, or is damaged: {str(error)[:100]}") from None
    return book


def book_bytes(book: Book) -> bytes:
    """Laid out as Jupyter would save it."""
    cells = [cell | {"source": cell["source"].splitlines(keepends=True)} for cell in book["cells"]]
    text = json.dumps(book | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def answer_in(cell: Cell) -> Answer | None:
    return parse_cell(cell["source"]) if cell["cell_type"] == "code" else None


def exercise_of(cell: Cell) -> str | None:
    return answer.exercise if (answer := answer_in(cell)) else None


def id_of(cell: Cell) -> str:
    """Colab moves it into the metadata. It is empty where an editor has lost it."""
    return str(cell.get("id") or (cell.get("metadata") or {}).get("id") or "")
