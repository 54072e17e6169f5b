"""Everything that the debugger shows at one step, as plain data for its templates."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from course.checking.compare import Cell
from course.rendering import grids
from course.simulator.engine import state
from course.simulator.naming import array_at, position
from course.simulator.replay.recording import Step
from course.simulator.replay.run import Array
from course.simulator.replay.search import Spot
from course.simulator.replay.session import Session
from course.simulator.replay.state import Values
from course.views.debugger.matrices import Folding, Map, Number, Window, around, fold, paint, window

LINES_SHOWN, ACCESSES_SHOWN, ELEMENTS_SHOWN = 17, 6, 4
VERBS = {state.READ: "reads", state.WRITE: "writes", state.ATOMIC: "updates", state.SWAP: "updates"}
FAINT = "rgba(128, 128, 128, .25)"
UNSET, SET, READ, WRITTEN, READ_BY_THREAD, WRITTEN_BY_THREAD = range(6)
ARRAY_SHADES = [
    grids.Shade("not written yet", grids.GREY, ""),
    grids.Shade("", FAINT, ""),
    grids.Shade("read in this step", grids.SKY, ""),
    grids.Shade("written in this step", grids.YELLOW, ""),
    grids.Shade("read by this thread", grids.BLUE, ""),
    grids.Shade("written by this thread", grids.RED, ""),
]
IDLE, RUNNING, CHOSEN, RIVAL = range(4)
THREAD_SHADES = [
    grids.Shade("", FAINT, ""),
    grids.Shade("runs this line", grids.SKY, ""),
    grids.Shade("this thread", grids.BLUE, ""),
    grids.Shade("the other thread", grids.PINK, ""),
]
RESULT_SHADES = [grids.Shade("written", grids.SKY, ""), *grids.CELLS[1:]]


class Line(NamedTuple):
    number: int
    text: str
    role: str  # "current", "related" or ""


class Row(NamedTuple):
    name: str
    value: str
    has_changed: bool


class Thread(NamedTuple):
    """The chosen one, or the other one of a race, each at its own step."""

    who: str
    line: int
    is_running: bool
    accesses: list[str]
    printed: str
    variables: list[Row]


def folding_of(session: Session, array: Array) -> Folding:
    width, height, _ = session.run.launch.block
    is_tile = array.allocation.space == state.SHARED and height > 1
    return fold(array.layout.shape, width if is_tile else 32)


def folding_of_threads(session: Session) -> Folding:
    width, threads = session.run.launch.block[0], session.run.threads
    return fold((threads // width, width) if threads > width else (threads,))


def final_cells(session: Session, array: Array) -> np.ndarray:
    """What became of each element of an output. Without a check, only NaN and gaps are known."""
    if (cells := session.wrong.get(array.name)) is not None:
        return cells
    numbers, tags = array.layout.view(array.allocation.data), array.allocation.written
    cells = np.where(np.isfinite(numbers), Cell.RIGHT, Cell.NOT_A_NUMBER)
    return np.where(array.layout.flags(tags != 0), cells, Cell.UNWRITTEN).astype("i1")


def outputs_of(session: Session) -> list[Array]:
    memory = session.run.finished.memory

    def was_written(array: Array) -> bool:
        return bool(memory.regions["high"][array.allocation.slot][state.WRITE])

    arrays = (array for array in session.run.arrays.values() if array.space == "global")
    return [array for array in arrays if array.name in session.wrong or was_written(array)]


def result_maps(session: Session) -> list[Map]:
    """These are the same at every step."""
    maps = []
    for array in outputs_of(session):
        cells, folding = final_cells(session, array), folding_of(session, array)
        layers = [(int(cell), np.flatnonzero(cells == cell)) for cell in Cell if cell != Cell.RIGHT]
        shades = grids.CELLS if array.name in session.wrong else RESULT_SHADES
        codes, title = paint(folding, cells, *layers), f"`{array.name}` at the end"
        maps.append(Map(title, ["result", array.name], codes, shades, "(click for the writer)"))
    return maps


class Scene:
    def __init__(self, session: Session) -> None:
        self.session, self.spot = session, session.spot
        self.step = session.step_at(self.spot)
        self.variables = session.variables_at(self.spot)
        self.threads = [self.thread_at(self.spot, self.variables)]
        if rival := session.rival:
            self.threads.append(self.thread_at(rival, session.variables_at(rival)))

    def number(self, value: np.generic, is_set: bool, is_pointer: bool, digits: int = 0) -> str:
        """With no `digits`, it has all that are needed to tell it from its neighbours."""
        if not is_set:
            return "?"
        if is_pointer:
            return self.pointer(int(value.astype("i8")))
        if isinstance(value, np.bool_):
            return "true" if value else "false"
        return f"{value:.{digits}g}" if digits and isinstance(value, np.inexact) else str(value)

    def pointer(self, address: int) -> str:
        array = array_at(self.session.run.finished, address)
        if not array or not array.name:
            return f"{address % 2**64:#x}" if address else "nullptr"
        index, bytes_over = divmod(address - array.start, array.type.size)
        if bytes_over:
            return f"(char*){array.name} + {address - array.start}"
        return f"{array.name} + {index}".replace("+ -", "- ") if index else array.name

    def brief(self, values: Values, thread: int, digits: int = 0) -> str:
        numbers, is_set = np.ravel(values.numbers[thread]), np.ravel(values.is_set[thread])
        is_array = len(values.layout.shape) > 1
        texts = [
            self.number(number, flag, values.layout.is_pointer, 4 if is_array else digits)
            for number, flag in zip(numbers[:ELEMENTS_SHOWN], is_set, strict=False)
        ]
        more = ", …" if len(numbers) > ELEMENTS_SHOWN else ""
        return f"{{{', '.join(texts)}{more}}}" if is_array else texts[0]

    def thread_at(self, spot: Spot, variables: dict[str, Values]) -> Thread:
        step, thread = self.session.step_at(spot), spot.thread
        before = self.session.run.block(spot.block).variables(step, step.start)
        rows = []
        for name, values in variables.items():
            old, new = (
                (each.numbers[thread].tobytes(), each.is_set[thread].tobytes())
                for each in (before[name], values)
            )
            rows.append(Row(name, self.brief(values, thread), old != new and spot.step > 0))
        return Thread(
            self.session.who(spot),
            step.line.line,
            bool(step.is_running[thread]),
            list(self.accesses(step, thread)),
            "".join(each.text for each in step.printed if each.thread == thread),
            rows,
        )

    def accesses(self, step: Step, thread: int) -> Iterator[str]:
        """Those of variables are left out, since the table shows them."""
        shown = []
        for access in step.accesses[step.accesses["thread"] == thread]:
            home = self.session.run.finished.memory.find(int(access["address"]))
            if access["is_faulty"] or (home and home.space not in (state.LOCAL, state.PARAMETER)):
                shown.append(access)
        yield from map(self.access, shown[:ACCESSES_SHOWN])
        if len(shown) > ACCESSES_SHOWN:
            yield f"makes {len(shown) - ACCESSES_SHOWN:,} more accesses"

    def access(self, access: np.void) -> str:
        address, size = int(access["address"]), int(access["size"])
        words = f"{VERBS[access['action']]} {self.session.name_of(address)}"
        if access["is_faulty"]:
            return f"{words}, which it may not"
        found = self.session.element_at(address)
        if not found or size % found[0].layout.dtype.itemsize:
            return words
        numbers = np.frombuffer(access["value"].tobytes()[:size], found[0].layout.dtype)
        text = " and ".join(self.number(each, True, found[0].layout.is_pointer) for each in numbers)
        return f"{words}: {text}" if access["action"] <= state.WRITE else f"{words}: now {text}"

    @property
    def lines(self) -> list[Line]:
        """A page of the source, and any other lines of the finding that is shown."""
        source, current = self.step.line.source, self.step.line.line
        texts = dict(enumerate(source.text.rstrip().split("\n"), source.first_line))
        related = {thread.line for thread in self.threads}
        if finding := self.session.shown_finding:
            related |= {finding.line, *finding.related_lines}
        count = len(texts) if len(texts) < 1.5 * LINES_SHOWN else LINES_SHOWN
        page = around(current - source.first_line, count, len(texts))
        numbers = sorted({source.first_line + at for at in page} | (related & texts.keys()))
        roles = dict.fromkeys(related, "related") | {current: "current"}
        return [Line(number, texts[number].rstrip(), roles.get(number, "")) for number in numbers]

    def touched(self, array: Array) -> list[tuple[int, np.ndarray]]:
        """Each code of ARRAY_SHADES that this step gives, with its elements."""
        accesses, elements = array.elements_in(self.step.accesses)
        is_read, is_own = accesses["action"] == state.READ, accesses["thread"] == self.spot.thread
        kinds = {
            READ: is_read,
            WRITTEN: ~is_read,
            READ_BY_THREAD: is_read & is_own,
            WRITTEN_BY_THREAD: ~is_read & is_own,
        }
        return [(code, elements[is_kind]) for code, is_kind in kinds.items()]

    @property
    def thread_codes(self) -> np.ndarray:
        codes = np.where(self.step.is_running, RUNNING, IDLE)
        if (rival := self.session.rival) and rival.block == self.spot.block:
            codes[rival.thread] = RIVAL
        codes[self.spot.thread] = CHOSEN
        return codes

    @property
    def thread_map(self) -> Map:
        codes = self.thread_codes
        layers = [(code, np.flatnonzero(codes == code)) for code in (RUNNING, RIVAL, CHOSEN)]
        painted = paint(folding_of_threads(self.session), codes, *layers)
        return Map("Threads", ["thread"], painted, THREAD_SHADES)

    @property
    def maps(self) -> Iterator[Map]:
        for array in self.session.run.arrays.values():
            is_set, folding = self.session.values_of(array).is_set, folding_of(self.session, array)
            codes = paint(folding, is_set.view("i1"), *self.touched(array))
            remark = "x".join(map(str, array.layout.shape))
            remark += "" if array.space == "global" else f" {array.space}"
            yield Map(f"`{array.name}`", ["look", array.name], codes, ARRAY_SHADES, remark)

    @property
    def window(self) -> Window | None:
        """Of what is watched, or else of the array that this thread uses now."""
        session = self.session
        values = self.variables.get(session.watched)
        array = session.run.arrays.get(session.watched)
        if values and not session.stands_for_array(values) and session.element is None:
            is_array = len(values.layout.shape) > 1
            return self.window_of_own_array(values) if is_array else self.window_of_block(values)
        if array:
            return self.window_of_array(array, session.element)
        own = self.step.accesses[self.step.accesses["thread"] == self.spot.thread]
        found = filter(None, (session.element_at(int(address)) for address in own["address"][::-1]))
        return next((self.window_of_array(*each) for each in found), None)

    def window_of_array(self, array: Array, element: int | None) -> Window:
        values, touched = self.session.values_of(array), self.touched(array)
        codes = {each: code for code, elements in touched for each in elements.tolist()}
        middle = max(codes, key=codes.__getitem__, default=0) if element is None else element
        remark = "Click a number to see who wrote it."
        return self.numbers(
            (f"`{array.name}`", remark, ARRAY_SHADES),
            folding_of(self.session, array),
            middle,
            lambda at: self.number(
                values.numbers.flat[at], values.is_set.flat[at], array.layout.is_pointer, 4
            ),
            lambda at: (codes.get(at, SET), at == element, ["store", array.name, at]),
            is_vector=len(array.layout.shape) < 2,
        )

    def window_of_block(self, values: Values) -> Window:
        codes, folding = self.thread_codes, folding_of_threads(self.session)
        return self.numbers(
            (
                f"`{values.layout.name}` in each thread",
                "Click a number to follow that thread.",
                THREAD_SHADES,
            ),
            folding,
            self.spot.thread,
            lambda at: self.brief(values, at, 4),
            lambda at: (int(codes[at]), at == self.spot.thread, ["follow", at]),
            is_vector=self.session.run.launch.block[1:] == (1, 1),
        )

    def window_of_own_array(self, values: Values) -> Window:
        numbers, is_set = values.numbers[self.spot.thread], values.is_set[self.spot.thread]
        thread = position(self.spot.thread, self.session.run.launch.block)
        return self.numbers(
            (f"`{values.layout.name}` in thread {thread}", "", ARRAY_SHADES),
            fold(numbers.shape, 8),
            0,
            lambda at: self.number(numbers.flat[at], is_set.flat[at], values.layout.is_pointer, 4),
            lambda _: (SET, False, []),
            is_vector=numbers.ndim == 1,
        )

    def numbers(
        self,
        caption: tuple[str, str, list[grids.Shade]],
        folding: Folding,
        middle: int,
        text_of: Callable[[int], str],
        looks_of: Callable[[int], tuple[int, bool, list[Any]]],
        is_vector: bool,
    ) -> Window:
        text_of = functools.cache(text_of)
        rows, columns = window(folding, middle, text_of)
        numbers = [
            [
                Number(text_of(at), *looks_of(at))
                for x in columns
                if (at := y * folding.columns + x) < folding.size
            ]
            for y in rows
        ]
        labels = [f"{y * folding.columns} +" if is_vector else str(y) for y in rows]
        title, remark, shades = caption
        return Window(title, remark, labels, list(columns), numbers, shades)
