"""Brings a learner's copies of the lessons up to date, with their answers and their own cells."""

import collections
import contextlib
import functools
import json
import shlex
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from course.authoring import copies
from course.authoring.copies import digest
from course.authoring.locating import chosen_for
from course.authoring.pack import Pack
from course.checking.notebook import Book, Cell, book_bytes, exercise_of, id_of, open_book
from course.errors import CourseError
from course.jupyter.files import back_up, write_whole
from course.jupyter.workspace import is_authors

RELOAD = (
    "If a changed notebook is open, choose File > Reload Notebook from Disk before you save it."
)

Stamp = Sequence[tuple[str, str]]  # the id and the digest of each cell that was the lesson's


@functools.cache
def stamps_before_stamps() -> dict[str, str]:
    """One for each built-in lesson, with the cells of all its versions that went out unstamped."""
    stamps: dict[str, str] = json.loads(Path(__file__).with_name("unstamped.json").read_bytes())
    return stamps


def handed_cells(book: Book, name: str) -> Stamp:
    earlier = {"metadata": {copies.STAMP: stamps_before_stamps().get(name, "")}}
    return copies.stamp_of(book) or copies.stamp_of(earlier)


def twins(cells: Sequence[Cell], lesson: Sequence[Cell]) -> dict[int, int]:
    """The place in the lesson of each cell that has the same text, or is for the same exercise."""
    places = collections.defaultdict(list)
    for index, cell in enumerate(lesson):
        places[exercise_of(cell) or digest(cell)].append(index)
    found = {}
    for index, cell in enumerate(cells):
        if free := places[exercise_of(cell) or digest(cell)]:
            found[index] = free.pop(0)
    return found


def is_outdated(book: Book, fresh: Book, name: str) -> bool:
    new = [digest(cell) for cell in fresh["cells"]]
    if stamp := copies.stamp_of(book):
        return [each for _, each in stamp] != new
    # Learners edit code, but seldom the text or the list of exercises.
    stale = {each for _, each in handed_cells(book, name)} - set(new)
    matched = twins(book["cells"], fresh["cells"]).values()
    lacking = [cell for index, cell in enumerate(fresh["cells"]) if index not in matched]
    return any(digest(cell) in stale for cell in book["cells"]) or any(
        cell["cell_type"] == "markdown" or exercise_of(cell) for cell in lacking
    )


def merged(cells: Sequence[Cell], handed: Stamp, lesson: Sequence[Cell]) -> list[Cell]:
    """The new lesson, with each cell that the learner wrote or changed at its place."""
    untouched, places = {each for _, each in handed}, twins(cells, lesson)
    unclaimed = {index: cell for index, cell in enumerate(lesson) if index not in places.values()}
    groups, at = [[], *([cell] for cell in lesson)], 0  # each of its cells, and what follows that
    for index, cell in enumerate(cells):
        is_theirs = digest(cell) not in untouched
        if index in places:
            at = places[index] + 1
            if is_theirs or digest(cell) == digest(groups[at][0]):
                groups[at][0] = cell
            continue
        # The lesson has changed this cell, or the learner has, or both. Or else it is their own.
        originals = {each for name, each in handed if name == id_of(cell) != ""}
        unchanged = [place for place, new in unclaimed.items() if {digest(new)} == originals]
        same_id = [place for place, new in unclaimed.items() if id_of(new) == id_of(cell) != ""]
        if successors := unchanged or same_id:
            at = successors[0] + 1
        if is_theirs and unchanged and not exercise_of(groups[at][0]):
            groups[at][0] = cell
            del unclaimed[at - 1]
        elif is_theirs:
            groups[at].append(cell)
    return [cell for group in groups for cell in group]


def with_valid_ids(book: Book) -> Book:
    """Each cell has an id of its own, as format 4.5 demands."""
    cells, seen = [], {""}
    for cell in book["cells"]:
        name = uuid.uuid4().hex[:8] if id_of(cell) in seen else id_of(cell)
        seen.add(name)
        cells.append(cell | {"id": name})
    return book | {"cells": cells, "nbformat_minor": max(5, book.get("nbformat_minor", 0))}


def outdated(folder: Path, pack: Pack) -> Iterator[tuple[Path, Book, Book]]:
    """Each file, what it holds, and its newer version."""
    for name in () if is_authors(folder, pack) else pack.notebooks:
        path, book = folder / f"{name}.ipynb", None
        with contextlib.suppress(CourseError):  # it is missing, or is reported as damaged
            book = open_book(path)
        if book:
            fresh = copies.fresh(pack, name)
            if is_outdated(book, fresh, name):
                yield path, book, fresh


def update_command(folder: Path, pack: Pack) -> str:
    command = ["course", "reset", "--update", str(folder)]
    if not pack.is_built_in and not chosen_for(folder):
        command += ["--pack", str(pack.folder)]
    return shlex.join(command)


def offer(folder: Path, pack: Pack, command: str = "") -> list[str]:
    if not (names := ", ".join(path.stem for path, _, _ in outdated(folder, pack))):
        return []
    return [
        f"There is a newer version of {names}. To take it, with your answers and your own cells, "
        f"run `{command or update_command(folder, pack)}`."
    ]


def update_lessons(folder: Path, pack: Pack, running: Path | None = None) -> Iterator[str]:
    """Says what it does. It leaves the notebook that is `running`, which may hold unsaved work."""
    found = list(outdated(folder, pack))
    for path, book, fresh in found:
        if running and running.samefile(path):
            command = update_command(folder.resolve(), pack)
            yield f"{path.name} is open here. Save and close it, and run `{command}` in a terminal."
            continue
        kept = back_up(folder, path.stem, path.suffix, path.read_bytes())
        book["cells"] = merged(book["cells"], handed_cells(book, path.stem), fresh["cells"])
        book["metadata"][copies.STAMP] = fresh["metadata"][copies.STAMP]
        write_whole(path, book_bytes(with_valid_ids(book)))
        yield f"Updated {path.name}. The old one is {kept.relative_to(folder)}."
    yield RELOAD if found else "The lessons are up to date."
