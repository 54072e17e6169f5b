"""Finds places in a run: a finding, the other side of a race, a store, or the first NaN."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from course.cuda.marks import AssignmentMark, DeclarationMark
from course.simulator.engine import state
from course.simulator.events import Event, unpack_stamp
from course.simulator.naming import block_running_at
from course.simulator.records import stamps_of
from course.simulator.replay.layouts import OUTSIDE, Layout, layouts_of_type
from course.simulator.replay.recording import Recording
from course.simulator.replay.run import Array, Run

Test = Callable[[np.ndarray], np.ndarray]


class Spot(NamedTuple):
    block: int
    step: int
    thread: int


class Found(NamedTuple):
    spot: Spot
    access: np.void


def spot_of(run: Run, event: Event) -> Spot | None:
    """None where the recording ends too soon."""
    recording = run.block(event.block).recording
    step = recording.step_at_moment(event.moment)
    return Spot(event.block, step, event.thread) if recording.reaches(event.moment) else None


def last_at(run: Run, block: int, accesses: np.ndarray, address: int) -> Found | None:
    starts = accesses["address"]
    matching = accesses[(starts <= address) & (address < starts + accesses["size"])]
    if not len(matching):
        return None
    step = run.block(block).recording.step_at_time(matching[-1]["time"])
    return Found(Spot(block, step, int(matching[-1]["thread"])), matching[-1])


def other_side_of_race(run: Run, race: Event) -> Spot | None:
    earlier, block = unpack_stamp(race.other), block_running_at(run.finished, race.other)
    code, recording = run.finished.program.steps, run.block(block).recording
    site = next(at for at in range(earlier.site, len(code)) if code[at].name == "trace")
    # Both threads may be in one instruction, which is traced a moment after it runs.
    is_in_time = recording.events["moment"] <= race.moment + site - earlier.site
    events = np.flatnonzero((recording.events["site"] == site) & is_in_time)
    accesses = recording.accesses_among(events)
    found = last_at(run, block, accesses[accesses["thread"] == earlier.thread], race.address)
    return found.spot if found else None


def last_store_in_block(
    run: Run, block: int, address: int, time: int | None = None
) -> Found | None:
    stores = run.block(block).recording.stores
    return last_at(run, block, stores if time is None else stores[stores["time"] < time], address)


def last_writing_block(run: Run, array: Array, element: int) -> int | None:
    """Of an element in global memory. The race records of the finished launch know."""
    execution = run.finished
    cell = array.layout.offset_of(element) >> int(execution.machine["global_cell"])
    kinds = (state.LAST_WRITES, state.UPDATES, state.MORE_UPDATES)
    tables = [stamps_of(execution, array.allocation, kind) for kind in kinds]
    stamp = max((int(table[cell]) for table in tables if len(table)), default=0)
    return block_running_at(execution, stamp) if stamp else None


class NotFinite(NamedTuple):
    time: int
    name: str
    value: float
    address: int | None = None  # where it is in memory
    is_read: bool = False


def as_floats(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A row for each 64-bit value, with all the real numbers of this type that it has room for."""
    real = np.empty(0, dtype).real.dtype
    return np.ascontiguousarray(values).view(real).reshape(len(values), 8 // real.itemsize)


def not_finite_in_scalars(recording: Recording, is_sought: Test) -> Iterator[NotFinite]:
    """The first for each assignment. One such as `float most = -INFINITY` is meant."""
    for mark in dict.fromkeys(recording.marks):
        if not isinstance(mark, AssignmentMark) or mark.is_constant:
            continue
        variable = mark.local.variable
        if (dtype := np.dtype(variable.type.dtype)).kind == "f":
            times = recording.times_of(recording.events_of(mark))
            numbers = as_floats(recording.entries["value"][times], dtype)[:, 0]
            for at in np.flatnonzero(is_sought(numbers))[:1]:
                yield NotFinite(int(times[at]), variable.name, float(numbers[at]))


def local_layouts(recording: Recording) -> Iterator[tuple[int, Layout]]:
    """Of the variables that are kept in memory, each with its address."""
    for mark in dict.fromkeys(recording.marks):
        if isinstance(mark, DeclarationMark) and mark.local.is_in_memory:
            firsts = recording.bounds[recording.events_of(mark)]
            for address in np.unique(recording.entries["value"][firsts]).tolist():
                variable = mark.local.variable
                yield from (
                    (address, each) for each in layouts_of_type(variable.name, variable.type)
                )


def not_finite_in_memory(run: Run, recording: Recording, is_sought: Test) -> Iterator[NotFinite]:
    """The first that is read from, or written to, each array."""
    layouts = [(array.allocation.address, array.layout) for array in run.arrays.values()]
    layouts += local_layouts(recording)
    accesses = recording.accesses_among(np.arange(len(recording.events)))
    for dtype in {layout.dtype for _, layout in layouts if layout.dtype.kind in "fc"}:
        numbers = as_floats(accesses["value"], dtype)
        which, lane = np.nonzero(is_sought(numbers))
        suspects, within = accesses[which], lane * numbers.itemsize
        for start, layout in (each for each in layouts if each[1].dtype == dtype):
            is_inside = layout.elements_at(suspects["address"] + within - start) != OUTSIDE
            for at in np.flatnonzero(is_inside & (within < suspects["size"]))[:1]:
                yield NotFinite(
                    int(suspects["time"][at]),
                    layout.name,
                    float(numbers[which[at], lane[at]]),
                    int(suspects["address"][at] + within[at]),
                    bool(suspects["action"][at] == state.READ),
                )


def first_not_finite(run: Run, only_nan: bool) -> tuple[tuple[Spot, NotFinite] | None, bool]:
    """The first NaN or infinity of the launch, and whether all that came before was recorded."""

    def is_sought(numbers: np.ndarray) -> np.ndarray:
        return np.asarray(np.isnan(numbers) if only_nan else ~np.isfinite(numbers))

    is_sure = True
    for block, recording in enumerate(run.each_recording()):
        found = [
            *not_finite_in_scalars(recording, is_sought),
            *not_finite_in_memory(run, recording, is_sought),
        ]
        if first := min(found, key=lambda each: each.time, default=None):
            thread = int(recording.entries["thread"][first.time])
            return (Spot(block, recording.step_at_time(first.time), thread), first), is_sure
        is_sure = is_sure and recording.trace.is_whole
    return None, is_sure
