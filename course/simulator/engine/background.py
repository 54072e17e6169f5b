"""Copies that run in the background.

The bytes move at once, but the write is recorded as in flight, which races with every access.
Waiting for its group makes it an ordinary write, made at that moment by the thread that waited.

The machine keeps a range of addresses that holds every copy in flight, so that little is searched.
A copy widens it, and a search narrows it.
"""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.native import compiled, inlined, row
from course.simulator.engine.races import thread_of, time_of, with_time
from course.simulator.engine.regions import records, region_in
from course.simulator.engine.state import IN_FLIGHT, NO, Instruction, Machine, Region


@inlined
def note_copy(machine: Machine, start: int, end: int) -> None:
    is_first = machine.copies_start >= machine.copies_end
    machine.copies_start = start if is_first else min(machine.copies_start, start)
    machine.copies_end = end if is_first else max(machine.copies_end, end)


@inlined
def copied_slots(machine: Machine) -> range:
    if not machine.has_background or machine.copies_start >= machine.copies_end:
        return range(0)
    first, last = machine.copies_start, machine.copies_end - 1
    return range(first >> state.SMALL_BITS, (last >> state.SMALL_BITS) + 1)


@inlined
def copied_cells(machine: Machine, region: Region) -> range:
    if region.launch != machine.number:  # it has no records
        return range(0)
    start = max(machine.copies_start - region.start, 0)
    end = min(machine.copies_end - region.start, region.size)
    return range(start >> machine.shared_cell, end >> machine.shared_cell)


@compiled
def land(machine: Machine, pending: int, everyone: bool) -> None:
    """Finish all but the newest `pending` groups of the active threads, or else all copies."""
    active = row(machine, state.ACTIVE)
    groups = row(machine, state.GROUPS)
    now, cell_size = machine.now, 1 << machine.shared_cell
    start, end = state.SHARED_END, 0  # of the copies that stay in flight
    for slot in copied_slots(machine):
        region = region_in(machine, slot)
        writes = records(machine, region, state.LAST_WRITES)
        for cell in copied_cells(machine, region):
            if time_of(writes[cell]) < IN_FLIGHT:
                continue
            group, thread = time_of(writes[cell]) - IN_FLIGHT, thread_of(writes[cell])
            if everyone or (active[thread] and group < groups[thread] - pending):
                writes[cell] = with_time(writes[cell], now)
            else:
                address = region.start + cell * cell_size
                start, end = min(start, address), address + cell_size
    machine.copies_start, machine.copies_end = start, end


@compiled
def land_tied(machine: Machine, groups: Any, clock: Any) -> None:
    """Finish each thread's first `groups`, for just those who have seen as much as `clock`."""
    for slot in copied_slots(machine):
        region = region_in(machine, slot)
        writes = records(machine, region, state.LAST_WRITES)
        for cell in copied_cells(machine, region):
            group, thread = time_of(writes[cell]) - IN_FLIGHT, thread_of(writes[cell])
            if group >= 0 and group < groups[thread]:
                writes[cell] = with_time(writes[cell], clock[thread] - 1)


@compiled
def is_copying(machine: Machine) -> bool:
    """Is a background copy of this block unfinished?"""
    for slot in copied_slots(machine):
        region = region_in(machine, slot)
        writes = records(machine, region, state.LAST_WRITES)
        for cell in copied_cells(machine, region):
            if time_of(writes[cell]) >= IN_FLIGHT:
                machine.copies_start = region.start + (cell << machine.shared_cell)
                return True
    machine.copies_end = 0
    return False


def wait_for_copies(machine: Machine, ins: Instruction) -> None:
    land(machine, ins.pending_groups, everyone=NO)
