"""Finds the cells in a saved notebook."""

from pathlib import Path

from course.checking.cells import Answer, parse_cell
from course.errors import CourseError
from course.system import waiting

MAX_NOTEBOOK_BYTES = 500 * 10**6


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
