"""The cell that is running, and the saved notebook that it belongs to."""

import contextlib
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course.authoring.pack import Pack
from course.checking.cells import Answer
from course.checking.exercise import Lesson
from course.checking.notebook import Cell, answer_in, exercise_of, id_of, open_book
from course.errors import CourseError
from course.jupyter import lessons


@dataclass
class RunningCell:
    text: str = ""
    id: str = ""  # which not every editor sends


RUNNING = RunningCell()


def shell() -> Any:
    from IPython.core.getipython import get_ipython

    return get_ipython()


def note_running_cell(info: Any) -> None:
    RUNNING.text, RUNNING.id = info.raw_cell, getattr(info, "cell_id", None) or ""


def named_file() -> Path | None:
    """The notebook, where VS Code or a Jupyter server has said which it is."""
    variables = shell().user_ns if shell() else {}
    name = variables.get("__vsc_ipynb_file__") or variables.get("__session__")
    path = lessons.NOTEBOOKS_FOLDER / str(name)
    return path if name and path.is_file() else None


def readable(paths: Sequence[Path]) -> Iterator[list[Cell]]:
    for path in paths:
        with contextlib.suppress(CourseError):
            yield open_book(path)["cells"]


def saved_in_folder() -> Iterator[list[Cell]]:
    return readable(sorted(lessons.NOTEBOOKS_FOLDER.glob("*.ipynb")))


def holds_running_cell(cells: Sequence[Cell]) -> bool:
    return any(cell["source"].strip() == RUNNING.text.strip() for cell in cells)


def saved_cells() -> list[Cell]:
    """Of this notebook. Where it has no name, it is known by the cell that is running."""
    if path := named_file():
        return next(readable([path]), [])
    return next(filter(holds_running_cell, saved_in_folder()), [])


def position_in(cells: Sequence[Cell]) -> int | None:
    """Of the running cell, which may have been edited or added since the notebook was saved."""
    ids, texts = [id_of(cell) for cell in cells], [cell["source"].strip() for cell in cells]
    if RUNNING.id and RUNNING.id in ids:
        return ids.index(RUNNING.id)
    close = difflib.get_close_matches(RUNNING.text.strip(), texts, n=1, cutoff=0.8)
    return texts.index(close[0]) if close else None


def lesson_here(pack: Pack) -> Lesson | None:
    return pack.lesson_with(map(exercise_of, saved_cells()))


def saved_answer(name: str, pack: Pack) -> Answer:
    """From this notebook, or else from one beside it. Of several copies, the last that is attempted."""
    for cells in (saved_cells(), *saved_in_folder()):
        found = [each for each in map(answer_in, cells) if each and each.exercise == name]
        if found:
            return max(reversed(found), key=pack.is_attempted)
    raise CourseError(f"There is no answer to {name} yet. Run its cell first.")
