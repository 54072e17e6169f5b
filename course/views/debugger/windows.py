"""The numbers of one array, or of one variable over a block, as far as they fit."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from course.rendering import grids
from course.simulator.naming import position
from course.simulator.replay.recording import Step
from course.simulator.replay.run import Array
from course.simulator.replay.session import Session
from course.simulator.replay.state import Values
from course.views.debugger import maps, spelling
from course.views.debugger.folding import Folding, around, fold, fold_array, fold_threads

WIDEST, LONGEST_SIDE = 66, 16  # in characters, and in numbers


@dataclass(frozen=True)
class Number:
    text: str
    code: int = maps.SET
    is_chosen: bool = False
    action: list[Any] = field(default_factory=list)  # what a click does


@dataclass(frozen=True)
class Table:
    row_labels: list[str]
    columns: range
    numbers: list[list[Number]]


@dataclass(frozen=True)
class Window:
    title: str
    remark: str
    shades: list[grids.Shade]
    table: Table


def table_around(
    middle: int, folding: Folding, number_at: Callable[[int], Number], is_vector: bool
) -> Table:
    number_at = functools.cache(number_at)
    row, column = divmod(middle, folding.columns)

    def table(height: int, width: int) -> Table:
        rows, columns = around(row, height, folding.rows), around(column, width, folding.columns)
        starts = [y * folding.columns for y in rows]
        numbers = [
            [number_at(start + x) for x in columns if start + x < folding.size] for start in starts
        ]
        labels = [f"{start} +" for start in starts] if is_vector else [str(y) for y in rows]
        return Table(labels, columns, numbers)

    largest = table(LONGEST_SIDE, LONGEST_SIDE)
    longest = max(len(number.text) for numbers in largest.numbers for number in numbers)
    room = max(WIDEST // (longest + 1), 1)
    if room >= len(largest.columns):
        return largest
    return table(LONGEST_SIDE // 2, 2 ** int(math.log2(room)))  # so that pages suit tiles


def of_array(session: Session, step: Step, array: Array, chosen: int | None) -> Window:
    values, touched = session.values_of(array), maps.touched(array, step, session.spot.thread)
    codes = {each: code for code, elements in touched for each in elements.tolist()}

    def number_at(at: int) -> Number:
        text = spelling.element(session.run, values, at)
        return Number(text, codes.get(at, maps.SET), at == chosen, ["store", array.name, at])

    middle = max(codes, key=codes.__getitem__, default=0) if chosen is None else chosen
    table = table_around(
        middle, fold_array(session.run, array), number_at, len(array.layout.shape) < 2
    )
    return Window(
        f"`{array.name}`", "Click a number to see who wrote it.", maps.ARRAY_SHADES, table
    )


def of_block(session: Session, step: Step, values: Values) -> Window:
    run, chosen, codes = session.run, session.spot.thread, maps.thread_codes(session, step)

    def number_at(thread: int) -> Number:
        text = spelling.element(run, values, thread)
        return Number(text, int(codes[thread]), thread == chosen, ["follow", thread])

    table = table_around(chosen, fold_threads(run), number_at, run.threads == run.launch.block[0])
    title = f"`{values.layout.name}` in each thread"
    return Window(title, "Click a number to follow that thread.", maps.THREAD_SHADES, table)


def of_own_array(session: Session, values: Values) -> Window:
    run, thread, shape = session.run, session.spot.thread, values.layout.shape[1:]

    def number_at(at: int) -> Number:
        return Number(spelling.element(run, values, thread * math.prod(shape) + at))

    table = table_around(0, fold(shape, 8), number_at, len(shape) == 1)
    title = f"`{values.layout.name}` in thread {position(thread, run.launch.block)}"
    return Window(title, "", maps.ARRAY_SHADES, table)


def window_for(session: Session, step: Step, variables: dict[str, Values]) -> Window | None:
    """Of what is watched, or else of the array that the thread used last in this step."""
    values = variables.get(session.watched)
    if values and not session.stands_for_array(values) and session.element is None:
        is_array = len(values.layout.shape) > 1
        return of_own_array(session, values) if is_array else of_block(session, step, values)
    if array := session.run.arrays.get(session.watched):
        return of_array(session, step, array, session.element)
    own = step.accesses[step.accesses["thread"] == session.spot.thread]
    for address in reversed(own["address"].tolist()):
        if found := session.element_at(address):
            return of_array(session, step, *found)
    return None
