"""The variables and the arrays of a recorded block, after any of its steps."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from course.cuda.marks import AssignmentMark, DeclarationMark, Local
from course.simulator.engine import state
from course.simulator.memory import Allocation, Memory
from course.simulator.replay.contents import NEVER, Contents
from course.simulator.replay.layouts import Layout, layouts_of_type
from course.simulator.replay.recording import Recording, Step

Snapshot = dict[int, tuple[np.ndarray, np.ndarray]]  # by slot: the bytes, and which are written


def snapshot_of(memory: Memory) -> Snapshot:
    return {slot: (each.data.copy(), each.written != 0) for slot, each in memory.slots.items()}


@dataclass(frozen=True)
class Values:
    """Of an array, or of a variable in each thread."""

    layout: Layout
    numbers: np.ndarray
    is_set: np.ndarray

    def masked(self) -> np.ma.MaskedArray:
        return np.ma.masked_array(self.numbers, ~self.is_set, copy=True)


def lies_in(allocation: Allocation, addresses: np.ndarray) -> np.ndarray:
    return (allocation.address <= addresses) & (addresses < allocation.address + allocation.size)


class BlockState:
    def __init__(self, recording: Recording, memory: Memory, start: Snapshot) -> None:
        self.recording, self.memory, self.start = recording, memory, start
        self.threads = recording.threads
        marks = [mark for mark in recording.marks if isinstance(mark, DeclarationMark)]
        self.locals = list(dict.fromkeys(mark.local for mark in marks))
        self.in_memory: dict[int, Contents] = {}  # by slot, as they are needed

    def contents_of(self, allocation: Allocation) -> Contents:
        if allocation.slot not in self.in_memory:
            stores = self.recording.stores
            stores = stores[lies_in(allocation, stores["address"])]
            offsets = stores["address"] - allocation.address
            if allocation.space == state.LOCAL:
                offsets += stores["thread"] * allocation.size
            self.in_memory[allocation.slot] = Contents(
                *self.start[allocation.slot],
                stores["time"],
                offsets,
                stores["size"],
                stores["value"],
            )
        return self.in_memory[allocation.slot]

    def array(self, allocation: Allocation, layout: Layout, time: int) -> Values:
        """The next call for this allocation overwrites the values."""
        data, is_written = self.contents_of(allocation).before(time)
        return Values(layout, layout.view(data), layout.flags(is_written))

    @functools.cached_property
    def declarations(self) -> dict[Local, tuple[np.ndarray, np.ndarray]]:
        """When each variable was declared, and by which thread."""
        recording, found = self.recording, {}
        for local in self.locals:
            times = recording.times_of(recording.events_of(DeclarationMark(local)))
            found[local] = times, recording.entries["thread"][times]
        return found

    def declared_at(self, local: Local, time: int) -> np.ndarray:
        """When each thread last came to the declaration."""
        times, threads = self.declarations[local]
        count = np.searchsorted(times, time)
        latest = np.full(self.threads, NEVER)
        latest[threads[:count]] = times[:count]
        return latest

    @functools.cached_property
    def in_registers(self) -> dict[Local, Contents]:
        """All are made at once, so that no later step has to wait for one."""
        return {local: self.assignments(local) for local in self.locals if not local.is_in_memory}

    def assignments(self, local: Local) -> Contents:
        events = self.recording.events_where(
            lambda mark: isinstance(mark, AssignmentMark) and mark.local is local
        )
        times, size = self.recording.times_of(events), local.variable.size
        entries = self.recording.entries[times]
        return Contents(
            np.zeros(self.threads * size, np.uint8),
            np.zeros(self.threads * size, bool),
            times,
            entries["thread"].astype(int) * size,
            np.full(len(times), size),
            entries["value"],
        )

    def read(
        self, addresses: np.ndarray, size: int, time: int, since: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bytes at each thread's address, and which of them are set."""
        data, is_set = (
            np.zeros((self.threads, size), np.uint8),
            np.zeros((self.threads, size), bool),
        )
        for home in self.memory.slots.values():
            (owners,) = np.nonzero(lies_in(home, addresses) & lies_in(home, addresses + size - 1))
            if len(owners):
                starts = addresses[owners] - home.address
                if home.space == state.LOCAL:
                    starts += owners * home.size
                places = starts[:, None] + np.arange(size)
                all_data, all_set = self.contents_of(home).before(time, since)
                data[owners], is_set[owners] = all_data[places], all_set[places]
        return data, is_set

    def variable(self, local: Local, time: int) -> list[Values]:
        """For every thread. A struct gives one for each member, and a reference what it refers to."""
        variable, declared = local.variable, self.declared_at(local, time)
        # A parameter gets its value before its declaration, and any other variable starts afresh.
        since = None if local.is_parameter else declared
        if local.is_in_memory:
            addresses = np.where(declared == NEVER, 0, self.recording.entries["value"][declared])
            data, is_set = self.read(addresses, variable.size, time, since)
        else:
            found = self.in_registers[local].before(time, since)
            data, is_set = (each.reshape(self.threads, -1).copy() for each in found)
        if local.referent:
            variable = replace(variable, type=local.referent)
            addresses = np.where(is_set[:, 0], data.view(np.int64)[:, 0], 0)
            data, is_set = self.read(addresses, variable.size, time)
        parts = layouts_of_type(variable.name, variable.type)
        layouts = [part.for_each_thread(self.threads, variable.size) for part in parts]
        return [Values(each, each.view(data), each.flags(is_set)) for each in layouts if each.size]

    def in_scope(self, step: Step) -> list[Local]:
        """Of two with one name, the inner one hides the outer."""
        scopes = list(dict.fromkeys(scope for mark in step.lines for scope in mark.scopes))
        visible = [
            local
            for local in self.locals
            if local.scope in scopes
            if local.variable.line <= step.line.line or local.is_parameter
        ]
        visible.sort(key=lambda local: (scopes.index(local.scope), local.variable.line))
        return list({local.variable.name: local for local in visible}.values())

    def variables(self, step: Step, time: int) -> dict[str, Values]:
        """Those that the step's line can name."""
        found = [values for local in self.in_scope(step) for values in self.variable(local, time)]
        return {values.layout.name: values for values in found}
