"""Arrays and threads as coloured maps to click on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from course.checking.compare import Cell
from course.rendering import grids
from course.simulator.engine import state
from course.simulator.replay.recording import Step
from course.simulator.replay.run import Array
from course.simulator.replay.session import Session
from course.views.debugger.folding import Folding, fold_array, fold_threads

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
IDLE, RUNNING, USING, CHOSEN, RIVAL = range(5)
THREAD_SHADES = [
    grids.Shade("", FAINT, ""),
    grids.Shade("runs this line", grids.SKY, ""),
    grids.Shade("uses an array in it", grids.YELLOW, ""),
    grids.Shade("this thread", grids.BLUE, ""),
    grids.Shade("the other thread", grids.PINK, ""),
]
RESULT_SHADES = [grids.Shade("written", grids.SKY, ""), *grids.CELLS[1:]]


@dataclass(frozen=True)
class Map:
    title: str
    action: list[Any]  # what a click does, once the point is added to it
    codes: np.ndarray  # -1 where there is no element
    shades: list[grids.Shade]
    remark: str = ""

    @property
    def paths(self) -> dict[int, str]:
        return {code: path for code, path in grids.paths(self.codes).items() if code >= 0}


def paint(folding: Folding, base: np.ndarray, *layers: tuple[int, np.ndarray]) -> np.ndarray:
    """`base` has a code for each element. Each layer is a code, and the elements that get it."""
    corners = folding.corners()
    codes = np.where(corners < folding.size, base.flat[np.minimum(corners, folding.size - 1)], -1)
    for code, elements in layers:
        codes[folding.cells_of(elements)] = code
    return codes


def touched(array: Array, step: Step, thread: int) -> list[tuple[int, np.ndarray]]:
    """Each code of ARRAY_SHADES that a step gives, with its elements."""
    accesses, elements = array.elements_in(step.accesses)
    is_read, is_own = accesses["action"] == state.READ, accesses["thread"] == thread
    return [
        (READ, elements[is_read]),
        (WRITTEN, elements[~is_read]),
        (READ_BY_THREAD, elements[is_read & is_own]),
        (WRITTEN_BY_THREAD, elements[~is_read & is_own]),
    ]


def array_map(session: Session, step: Step, array: Array) -> Map:
    base = session.values_of(array).is_set.view("i1")  # which is UNSET or SET
    codes = paint(fold_array(session.run, array), base, *touched(array, step, session.spot.thread))
    remark = "x".join(map(str, array.layout.shape))
    if array.space != "global":
        remark += f" {array.space}"
    return Map(f"`{array.name}`", ["look", array.name], codes, ARRAY_SHADES, remark)


def threads_using_arrays(session: Session, step: Step) -> np.ndarray:
    """On a line such as `if (t == 0) *total = sum;`, they are those that pass the test."""
    is_aimed = np.zeros(len(step.accesses), bool)
    for array in session.run.arrays.values():
        is_aimed |= array.is_aimed_at(step.accesses["address"])
    return np.unique(step.accesses["thread"][is_aimed])


def thread_codes(session: Session, step: Step) -> np.ndarray:
    codes = np.where(step.is_running, RUNNING, IDLE)
    codes[threads_using_arrays(session, step)] = USING
    if session.rival and session.rival.block == session.spot.block:
        codes[session.rival.thread] = RIVAL
    codes[session.spot.thread] = CHOSEN
    return codes


def thread_map(session: Session, step: Step) -> Map:
    codes = thread_codes(session, step)
    layers = [(code, np.flatnonzero(codes == code)) for code in (RUNNING, USING, RIVAL, CHOSEN)]
    return Map(
        "Threads", ["thread"], paint(fold_threads(session.run), codes, *layers), THREAD_SHADES
    )


def final_cells(session: Session, array: Array) -> np.ndarray:
    """What became of each element of an output. Without a check, only NaN and gaps are known."""
    if array.name in session.wrong:
        return session.wrong[array.name].cells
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
        cells, folding = final_cells(session, array), fold_array(session.run, array)
        layers = [(int(cell), np.flatnonzero(cells == cell)) for cell in Cell if cell != Cell.RIGHT]
        shades = grids.CELLS if array.name in session.wrong else RESULT_SHADES
        codes, title = paint(folding, cells, *layers), f"`{array.name}` at the end"
        maps.append(Map(title, ["result", array.name], codes, shades, "(click for the writer)"))
    return maps
