"""Gets an exercise's starter or first line back, in a saved notebook or on the open page.

The page is changed by asking the editor to replace a cell. Writing to a file that is open would
set the two against each other.
"""

import contextlib
import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course.authoring import copies
from course.authoring.pack import Pack
from course.checking.cells import functions_defined_in, parse_cell, read_cell
from course.checking.exercise import Exercise
from course.checking.notebook import Book, Cell, book_bytes, exercise_of, id_of, open_book
from course.cuda.source import Source
from course.errors import CourseError, PackError
from course.jupyter import lessons, session, updating
from course.jupyter.files import back_up, write_whole
from course.jupyter.statements import statements_in
from course.rendering import render


def starter_cell(name: str, pack: Pack) -> Cell:
    cells: list[Cell] = pack.book(pack.lesson_of[name].id)["cells"]
    for cell in cells:
        if exercise_of(cell) == name:
            return cell | {"outputs": [], "execution_count": None}
    raise PackError(f"The lesson {pack.lesson_of[name].id} has no cell for {name}.")


def keep_answer(folder: Path, name: str, text: str) -> Path:
    return back_up(folder, name, ".bak", f"{text}\n".encode(errors="replace"))


def place_of(name: str, cells: Sequence[Cell], lesson: Sequence[Cell], pack: Pack) -> slice:
    """The exercise's cell, even without its first line, or else the gap where it was."""
    at = [exercise_of(cell) for cell in lesson].index(name)
    named = [index for index, cell in enumerate(cells) if exercise_of(cell) == name]
    if named:
        index = max(named, key=lambda index: id_of(cells[index]) == id_of(lesson[at]))
        return slice(index, index + 1)
    twins = updating.twins(cells, lesson)
    start = max((index + 1 for index, twin in twins.items() if twin < at), default=0)
    end = min(
        (index for index, twin in twins.items() if twin > at and index >= start), default=None
    )
    between = [
        index
        for index in range(len(cells))[start:end]
        if exercise_of(cells[index]) not in pack.exercises
    ]
    same_id = [index for index in between if id_of(cells[index]) == id_of(lesson[at]) != ""]
    same_function = [
        index
        for index in between
        if cells[index]["cell_type"] == "code"
        and not read_cell(cells[index]["source"])
        and pack.find(name).function in functions_defined_in(cells[index]["source"])
    ]
    for index in same_id + same_function:
        return slice(index, index + 1)
    # The words that set the exercise may have been edited, and still belong above it.
    above = [index + 1 for index in between if id_of(cells[index]) == id_of(lesson[at - 1]) != ""]
    return slice(gap := max([start, *above]), gap)


def notebook_with(name: str, folder: Path, pack: Pack) -> tuple[Path, Book]:
    """The lesson's own file, or else one that the learner has renamed."""
    lesson = pack.lesson_of[name]
    usual = folder / f"{lesson.id}.ipynb"
    if usual.exists():
        return usual, open_book(usual)
    for path in sorted(folder.glob("*.ipynb")):
        with contextlib.suppress(CourseError):
            book = open_book(path)
            if pack.lesson_with(map(exercise_of, book["cells"])) is lesson:
                return path, book
    raise CourseError(f"{folder} has no copy of {usual.name}. `course lab` makes one.")


def reset_saved(name: str, folder: Path, pack: Pack) -> list[str]:
    """Put the starter in the saved notebook, and say what was done."""
    name = pack.find(name).id
    starter, (path, book) = starter_cell(name, pack), notebook_with(name, folder, pack)
    cells, lesson = book["cells"], copies.fresh(pack, pack.lesson_of[name].id)["cells"]
    place = place_of(name, cells, lesson, pack)
    if [(cell["cell_type"], cell["source"]) for cell in cells[place]] == [
        ("code", starter["source"])
    ]:
        return [f"{name} in {path} is the starter already."]
    news = [f"Put the starter of {name} back in {path}."]
    for cell in cells[place]:
        news.append(f"What you had is in {keep_answer(folder, name, cell['source'])}.")
    cells[place] = [starter]
    write_whole(path, book_bytes(updating.with_valid_ids(book)))
    if [exercise_of(cell) for cell in cells].count(name) > 1:
        news.append(f"Your other cells for {name} are still there, and the best one counts.")
    return [*news, updating.RELOAD]


def find_here(name: str, pack: Pack) -> Exercise:
    return pack.exercises.get(name) or pack.find(name, session.lesson_here(pack))


def likely_exercise(pack: Pack, by_function: bool) -> Exercise | None:
    """The one that the running cell is for, though it does not say so."""
    if not (lesson := session.lesson_here(pack)):
        return None
    defined = functions_defined_in(session.RUNNING.text)
    fitting = [each for each in lesson.exercises if each.function in defined]
    for each in fitting:
        if id_of(starter_cell(each.id, pack)) == session.RUNNING.id != "":
            return each
    starters = {pack.starter(each): each for each in fitting if by_function}
    close = difflib.get_close_matches(session.RUNNING.text, starters, n=1, cutoff=0)
    return starters[close[0]] if close else None


def named_exercise(options: str, pack: Pack) -> Exercise:
    """From the rest of a cell's `%%exercise` line."""
    if options and not options.startswith("-"):
        return find_here(options.split()[0], pack)
    example = likely_exercise(pack, by_function=True) or next(iter(pack.exercises.values()))
    raise CourseError(f"Name the exercise on the first line, as in `%%exercise {example.id}`.")


def notice_lost_first_line(result: Any) -> None:
    text = session.RUNNING.text
    if not result or read_cell(text) or not functions_defined_in(text):
        return
    with contextlib.suppress(CourseError):
        # In a Python cell of their own, a learner may try out a function of the same name.
        exercise = likely_exercise(lessons.current_pack(), by_function=not statements_in(text))
        if exercise:
            advice = f"make its first line `%%exercise {exercise.id}`"
            render.show("note", text=f"This cell was not checked. If it is your answer, {advice}.")


def reset_running_cell(name: str, source: Source, pack: Pack) -> Source:
    """Replace it by the starter, which is returned."""
    starter, kept = starter_cell(name, pack)["source"], None
    if source.text.strip() not in ("", pack.starters[name].strip()):
        text = f"%%exercise {name}\n{source.text.rstrip()}"
        kept = keep_answer(lessons.NOTEBOOKS_FOLDER, name, text)
        kept = kept.relative_to(lessons.NOTEBOOKS_FOLDER)
    session.shell().set_next_input(starter, replace=True)
    render.show("starter", exercise=name, starter=starter, kept=kept, has_others=False)
    answer = parse_cell(starter)
    assert answer
    return answer.source


def offer_starter(name: str, pack: Pack) -> None:
    """In place of the running cell if that only asks for it, or else below."""
    if not session.shell():
        raise CourseError(f"Outside a notebook, run `course reset {name}` in a terminal.")
    starter, text = starter_cell(name, pack)["source"], session.RUNNING.text.strip()
    only_asks = re.fullmatch(r"course\.reset\([^()]*\);?", text)
    session.shell().set_next_input(starter, replace=bool(only_asks))
    has_others = name in map(exercise_of, session.saved_cells())
    render.show("starter", exercise=name, starter=starter, kept=None, has_others=has_others)
