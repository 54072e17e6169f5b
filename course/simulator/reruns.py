"""Runs a launch again on a copy of memory, to ask what would be too slow to ask of every launch."""

from collections.abc import Iterable
from dataclasses import replace

from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.memory import Allocation, Memory
from course.simulator.unset import Rewrite

SLOWDOWN = 8  # the most instructions that a rewrite makes of one


def copy_of(memory: Memory, allocations: Iterable[Allocation]) -> Memory:
    copy = Memory()
    copy.in_use = memory.in_use  # from which a launch sizes its race records
    copy.symbols = memory.symbols  # only their addresses are used
    for allocation in allocations:
        if allocation.space in (state.GLOBAL, state.CONSTANT) and allocation.freed_at is None:
            data, written = allocation.data.copy(), allocation.written.copy()
            copy.place(replace(allocation, data=data, written=written))
    return copy


def arrays_used(run: Execution) -> list[Allocation]:
    """Of a launch that has just ended. Constant memory keeps no record, so all of it counts."""
    memory = run.memory
    return [
        allocation
        for slot, allocation in memory.slots.items()
        if allocation.space == state.CONSTANT
        or (allocation.space == state.GLOBAL and memory.regions["launch"][slot] == memory.launches)
    ]


def bytes_used(run: Execution, allocation: Allocation, action: int) -> slice:
    """From the first byte that the launch read or wrote in an array, to the last. It may be empty."""
    region = run.memory.regions[allocation.slot]
    if region["launch"] != run.memory.launches or not region["high"][action]:
        return slice(0, 0)
    return slice(*(int(region[end][action]) - allocation.address for end in ("low", "high")))


def rerun(run: Execution, rewrite: Rewrite) -> Execution:
    """Ready to start, on the memory that `run` has left."""
    memory = copy_of(run.memory, arrays_used(run))
    again = Execution(memory, run.launch, run.arguments, run.budget * SLOWDOWN, rewrite=rewrite)
    again.keep_to(run.blocks)
    return again


def run_until(run: Execution, kind: int) -> bool:
    """Stop soon after the first event of one kind, and say whether there was one."""
    blocks = run.blocks.start + 1
    while not run.has_ended and not run.findings["count"][:, kind].any():
        run.run(until_block=blocks)
        blocks *= 2
    return bool(run.findings["count"][:, kind].any())
