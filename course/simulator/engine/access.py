"""Loads and stores. Every access is checked for bounds, alignment, initialisation and races."""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.counters import NO_PATTERN, SECTOR_BYTES, count
from course.simulator.engine.native import inlined, longs_at, report, row
from course.simulator.engine.regions import allows, peek, region_of
from course.simulator.engine.state import NOTHING, Instruction, Machine, Region
from course.simulator.engine.visits import visit


@inlined
def is_multiple(number: int, power_of_two: int) -> bool:
    return number & (power_of_two - 1) == 0


@inlined
def widen(region: Region, ins: Instruction, low: int, high: int) -> None:
    """Extend the range of addresses that this launch has read, or written."""
    side = state.READ if ins.action == state.READ else state.WRITE
    region.low[side] = min(region.low[side], low)
    region.high[side] = max(region.high[side], high + ins.size * ins.count)


@inlined
def gather(machine: Machine, result: Any, offset: int, size: int) -> None:
    active = row(machine, state.ACTIVE)
    places = row(machine, state.PLACES)
    for thread in range(machine.first, machine.last):
        if active[thread]:
            result[thread] = peek(places[thread] + offset, size)


def access(machine: Machine, ins: Instruction) -> None:
    """A load, a store, or the checks of an atomic. It leaves each thread's real address in PLACES."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    weights = longs_at(machine.weights)
    first, last, size = machine.first, machine.last, ins.size
    origin = low = high = base[first]
    distances = 0  # from the origin, ORed together: this is aligned only if they all are
    pattern = 0  # a hash of those distances, and of which threads are active
    for thread in range(first, last):
        own = base[thread] if active[thread] else origin
        low, high = min(low, own), max(high, own)
        distances |= own - origin
        pattern += (2 * (own - origin) + active[thread]) * weights[thread]
    origin, low, high = origin + ins.offset, low + ins.offset, high + ins.offset
    alignment = max(size * ins.count, ins.alignment)

    region = region_of(machine, low)
    if allows(machine, region, ins, low, high) and is_multiple(origin | distances, alignment):
        visit(machine, ins, region, first, last)
        widen(region, ins, low, high)
        # The counts also depend on the space, and on where in a sector the pattern starts.
        count(machine, ins, pattern + region.space * SECTOR_BYTES + origin % SECTOR_BYTES)
    else:  # the threads use several arrays, or some are at fault
        for thread in range(first, last):
            if not active[thread]:
                continue
            address = base[thread] + ins.offset
            region = region_of(machine, address)
            inside = allows(machine, region, ins, address, address)
            if inside and is_multiple(address, alignment):
                visit(machine, ins, region, thread, thread + 1)
                widen(region, ins, address, address)
            else:
                kind = state.MISALIGNED if inside else state.BAD_ADDRESS
                report(machine, ins.site, kind, thread, address, NOTHING, NOTHING)
                row(machine, state.PLACES)[thread] = (
                    machine.poison if ins.action == state.READ else machine.sink
                )
        count(machine, ins, NO_PATTERN)

    if ins.action == state.READ:
        if machine.pause != state.OUT_OF_HISTORY:
            for index in range(ins.count):
                gather(machine, row(machine, ins.results[index]), index * size, size)
        return
    if ins.action != state.WRITE:
        ins.updates += machine.count
    if low < state.SHARED_END:
        stored = row(machine, state.STORED)
        for thread in range(first, last):
            stored[thread] |= active[thread]
    if machine.waiting and not machine.has_yielded:
        report(
            machine,
            ins.site,
            state.SKIPPED_BARRIER,
            first,
            NOTHING,
            machine.waiting,
            machine.barrier,
        )
