"""Copies that run in the background.

The bytes move at once, but the write is recorded as in flight, which races with every access.
Waiting for its group makes it an ordinary write, made at that moment by the thread that waited.
"""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.native import compiled, row
from course.simulator.engine.races import thread_of, time_of, with_time
from course.simulator.engine.regions import records, region_in
from course.simulator.engine.state import IN_FLIGHT, NO, Instruction, Machine


@compiled
def land(machine: Machine, pending: int, everyone: bool) -> None:
    """Finish all but the newest `pending` groups of the active threads, or else all copies."""
    active = row(machine, state.ACTIVE)
    groups = row(machine, state.GROUPS)
    for slot in range(1, state.SHARED_SLOTS):
        region = region_in(machine, slot)
        if region.launch != machine.number:
            continue
        writes = records(machine, region, state.LAST_WRITES)
        for cell in range(region.size >> machine.shared_cell):
            if time_of(writes[cell]) < IN_FLIGHT:
                continue
            group, thread = time_of(writes[cell]) - IN_FLIGHT, thread_of(writes[cell])
            if everyone or (active[thread] and group < groups[thread] - pending):
                writes[cell] = with_time(writes[cell], machine.now)


@compiled
def land_tied(machine: Machine, groups: Any, clock: Any) -> None:
    """Finish each thread's first `groups`, for just those who have seen as much as `clock`."""
    for slot in range(1, state.SHARED_SLOTS):
        region = region_in(machine, slot)
        if region.launch != machine.number:
            continue
        writes = records(machine, region, state.LAST_WRITES)
        for cell in range(region.size >> machine.shared_cell):
            group, thread = time_of(writes[cell]) - IN_FLIGHT, thread_of(writes[cell])
            if group >= 0 and group < groups[thread]:
                writes[cell] = with_time(writes[cell], clock[thread] - 1)


@compiled
def is_copying(machine: Machine) -> bool:
    """Is a background copy of this block unfinished?"""
    if not machine.has_background:
        return False
    for slot in range(1, state.SHARED_SLOTS):
        region = region_in(machine, slot)
        if region.launch == machine.number:
            writes = records(machine, region, state.LAST_WRITES)
            for cell in range(region.size >> machine.shared_cell):
                if time_of(writes[cell]) >= IN_FLIGHT:
                    return True
    return False


def wait_for_copies(machine: Machine, ins: Instruction) -> None:
    land(machine, ins.pending_groups, everyone=NO)
