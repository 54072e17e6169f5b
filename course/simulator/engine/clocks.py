"""The clock that a kernel can read. It counts instructions, so it is the same in every run."""

from course.simulator.engine import state
from course.simulator.engine.native import row
from course.simulator.engine.state import Instruction, Machine

MAX_SLEEP = 10**6  # as on a GPU
MAX_LEAP = 2**20  # far too small to confuse a loop that keeps only 32 bits of the clock


def read_clock(machine: Machine, ins: Instruction) -> None:
    """In a loop that waits for it, the clock runs ever faster, so that a long wait is soon over."""
    active = row(machine, state.ACTIVE)
    result = row(machine, ins.results[0])
    is_awaited = row(machine, ins.sources[0])[machine.first]
    if is_awaited:
        machine.readings += 1
        machine.clock_lead += min(machine.readings * machine.readings, MAX_LEAP)
    for thread in range(machine.first, machine.last):
        if active[thread]:
            result[thread] = machine.steps + machine.clock_lead


def sleep(machine: Machine, ins: Instruction) -> None:
    machine.clock_lead += min(row(machine, ins.sources[0])[machine.first], MAX_SLEEP)
