"""Copies that run in the background.

The bytes move at once, but the write is recorded as in flight, which races with every access.
Waiting for its group makes it an ordinary write, made at that moment by the thread that waited.
"""

from course.simulator.engine import state
from course.simulator.engine.access import REGION_BYTES, records
from course.simulator.engine.native import compiled, region_at, row
from course.simulator.engine.state import IN_FLIGHT, TIME_SHIFT, Instruction, Machine


@compiled
def land(m: Machine, pending: int, everyone: bool) -> None:
    """Finish all but the newest `pending` groups of the active threads, or else all copies."""
    active, groups = row(m, state.ACTIVE), row(m, state.GROUPS)
    for slot in range(1, state.SHARED_SLOTS):
        region = region_at(m.regions + slot * REGION_BYTES)
        if region.launch != m.number:
            continue
        writes = records(m, region, 0)
        for cell in range(region.size >> m.shared_cell):
            group, thread = (writes[cell] >> TIME_SHIFT) - IN_FLIGHT, writes[cell] & 1023
            if group >= 0 and (everyone or (active[thread] and group < groups[thread] - pending)):
                writes[cell] = m.now << TIME_SHIFT | writes[cell] & (1 << TIME_SHIFT) - 1


def wait_for_copies(m: Machine, ins: Instruction) -> None:
    land(m, ins.count, m.last < 0)
