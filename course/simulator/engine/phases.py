"""Barriers for part of a block, at which arriving and waiting are separate: mbarrier and `bar.sync 1, 64`.

When the expected number have arrived, a barrier's phase ends. Each thread has a clock, which says up
to what time it has seen each other thread's accesses. Arriving adds that clock to the barrier's, and
finding that the phase has ended adds the barrier's to the thread's.
"""

from typing import Any, TypeAlias, cast

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.background import land_tied
from course.simulator.engine.native import compiled, inlined, longs_at, row, view
from course.simulator.engine.state import WARP_SIZE, WORD_BYTES, Instruction, Machine
from course.simulator.engine.warps import clock_of, merge

Barrier: TypeAlias = Any

BARRIER = state.record(
    "key",  # an mbarrier's address, or a negative number for a named barrier
    "expected",
    "pending",  # the arrivals that this phase still needs
    "phase",  # how many have ended
    "has_copies",  # some were tied to this phase
    "copies_are_due",  # some were tied to a phase that has ended, and nobody has waited for it yet
)
BARRIER_BYTES = BARRIER.itemsize
MAX_BARRIERS, MAX_COUNT = 256, 2**20 - 1
# A barrier's lists, each with a number for each thread. Those that end in NOW are for this phase,
# and the others for the last one. TIED counts the groups of background copies that it waits for.
LISTS = 4
CLOCK_NOW, CLOCK, TIED_NOW, TIED = cast(list[int], np.arange(LISTS))
BY_TOKEN, BY_PARITY, BY_NAME = range(3)  # how a thread says which phase it waits for
NEVER_ENDS, NOT_SET_UP, BAD_COUNT, OVERTAKEN, TOO_MANY = cast(list[int], np.arange(5))

barrier_at = view(BARRIER)


@inlined
def barrier_of(machine: Machine, index: int) -> Barrier:
    return barrier_at(machine.barriers + index * BARRIER_BYTES)


@inlined
def list_of(machine: Machine, index: int, which: int) -> Any:
    return longs_at(machine.barrier_lists + (index * LISTS + which) * machine.threads * WORD_BYTES)


@compiled
def find(machine: Machine, key: int) -> int:
    """A barrier's index, or else the first that is unused."""
    index = 0
    while index < machine.barrier_count and barrier_of(machine, index).key != key:
        index += 1
    machine.work += index + machine.threads // 8  # the search, and the pass over a list to come
    return index


@inlined
def note_use(machine: Machine, ins: Instruction, thread: int, index: int) -> None:
    machine.user_site, machine.user_thread, machine.used_barrier = ins.site, thread, index


@compiled
def stop(machine: Machine, ins: Instruction, thread: int, index: int, fault: int) -> None:
    """After any of these a GPU may hang, so the launch ends."""
    note_use(machine, ins, thread, index)
    machine.barrier_fault, machine.pause, machine.pause_at = fault, state.BARRIER_FAULT, 0


def set_up_barrier(machine: Machine, ins: Instruction) -> None:
    """An mbarrier starts afresh. A named barrier is told its count by everyone who arrives."""
    active = row(machine, state.ACTIVE)
    keys = row(machine, ins.sources[0])
    counts = row(machine, ins.sources[1])
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        index, count, is_named = find(machine, keys[thread]), counts[thread], keys[thread] < 0
        if index == MAX_BARRIERS:
            return stop(machine, ins, thread, index, TOO_MANY)
        barrier = barrier_of(machine, index)
        if index == machine.barrier_count or not is_named:
            machine.barrier_count = max(machine.barrier_count, index + 1)
            barrier.key, barrier.expected, barrier.pending = keys[thread], count, count
            barrier.phase = barrier.has_copies = barrier.copies_are_due = 0
            lists = list_of(machine, index, CLOCK_NOW)
            for at in range(LISTS * machine.threads):
                lists[at] = 0
        elif barrier.pending == barrier.expected:
            barrier.expected = barrier.pending = count
        if not 0 < count <= MAX_COUNT or (is_named and count % WARP_SIZE):
            barrier.expected = count
            return stop(machine, ins, thread, index, BAD_COUNT)
    return None


@compiled
def end_phase(machine: Machine, index: int) -> None:
    barrier = barrier_of(machine, index)
    merge(list_of(machine, index, CLOCK), list_of(machine, index, CLOCK_NOW), machine.threads)
    merge(list_of(machine, index, TIED), list_of(machine, index, TIED_NOW), machine.threads)
    barrier.copies_are_due |= barrier.has_copies
    barrier.has_copies, barrier.pending = 0, barrier.expected
    barrier.phase += 1
    machine.a_phase_has_ended = 1


def arrive(machine: Machine, ins: Instruction) -> None:
    """The result is the token of the phase. A thread that drops out is not expected again."""
    active = row(machine, state.ACTIVE)
    keys = row(machine, ins.sources[0])
    counts = row(machine, ins.sources[1])
    drops = row(machine, ins.sources[2])
    machine.now += 1
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        index, count = find(machine, keys[thread]), counts[thread]
        if index == machine.barrier_count:
            return stop(machine, ins, thread, index, NOT_SET_UP)
        barrier = barrier_of(machine, index)
        if not 0 < count <= barrier.pending:
            return stop(machine, ins, thread, index, OVERTAKEN)
        clock = list_of(machine, index, CLOCK_NOW)
        merge(clock, clock_of(machine, thread), machine.threads)
        clock[thread] = machine.now
        barrier.pending -= count
        if drops[thread]:
            barrier.expected -= count
        row(machine, ins.results[0])[thread] = barrier.phase
        if barrier.pending == 0:
            end_phase(machine, index)
    return None


def tie_copies(machine: Machine, ins: Instruction) -> None:
    """Whoever waits for this phase also waits for the copies that the thread has started."""
    active = row(machine, state.ACTIVE)
    keys = row(machine, ins.sources[0])
    groups = row(machine, state.GROUPS)
    machine.now += 1
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        index = find(machine, keys[thread])
        if index == machine.barrier_count:
            return stop(machine, ins, thread, index, NOT_SET_UP)
        groups[thread] += 1
        list_of(machine, index, TIED_NOW)[thread] = groups[thread]
        list_of(machine, index, CLOCK_NOW)[thread] = machine.now
        barrier_of(machine, index).has_copies = 1
    return None


def test_phase(machine: Machine, ins: Instruction) -> None:
    """The result says whether the phase has ended."""
    active = row(machine, state.ACTIVE)
    keys = row(machine, ins.sources[0])
    phases = row(machine, ins.sources[1])
    manners = row(machine, ins.sources[2])
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        index = find(machine, keys[thread])
        if index == machine.barrier_count:
            return stop(machine, ins, thread, index, NOT_SET_UP)
        barrier = barrier_of(machine, index)
        ended = barrier.phase - phases[thread]
        if manners[thread] == BY_TOKEN and ended > 1:  # a GPU keeps only the phase's parity
            return stop(machine, ins, thread, index, OVERTAKEN)
        has_ended = ended % 2 == 1 if manners[thread] == BY_PARITY else ended > 0
        row(machine, ins.results[0])[thread] = has_ended
        if has_ended:
            clock = list_of(machine, index, CLOCK)
            merge(clock_of(machine, thread), clock, machine.threads)
            if barrier.copies_are_due:
                land_tied(machine, list_of(machine, index, TIED), clock)
                barrier.copies_are_due = 0
        else:
            note_use(machine, ins, thread, index)
    return None
