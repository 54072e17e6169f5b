"""Finds the array that an address is in, and reads and writes its bytes."""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.native import (
    bytes_at,
    inlined,
    ints_at,
    longs_at,
    region_at,
    shorts_at,
)
from course.simulator.engine.state import Instruction, Machine, Region

REGION_BYTES = state.REGION.itemsize


@inlined
def peek(place: int, size: int) -> int:
    if size == 4:
        return int(ints_at(place)[0])
    if size == 8:
        return int(longs_at(place)[0])
    return int(shorts_at(place)[0] if size == 2 else bytes_at(place)[0])


@inlined
def poke(place: int, size: int, value: int) -> None:
    if size == 4:
        ints_at(place)[0] = value
    elif size == 8:
        longs_at(place)[0] = value
    elif size == 2:
        shorts_at(place)[0] = value
    else:
        bytes_at(place)[0] = value


@inlined
def region_in(machine: Machine, slot: int) -> Region:
    return region_at(machine.regions + slot * REGION_BYTES)


@inlined
def region_of(machine: Machine, address: int) -> Region:
    """An address that is in no slot gets slot 0, which is always empty."""
    slot = address >> state.SMALL_BITS
    if not 0 <= slot < state.SMALL_SLOTS:
        index = (address - state.GLOBAL_START) >> state.GLOBAL_BITS
        slot = state.SMALL_SLOTS + index if 0 <= index < state.GLOBAL_SLOTS else 0
    return region_in(machine, slot)


@inlined
def is_input(machine: Machine, region: Region) -> bool:
    return bool(region.input_of == machine.number)


@inlined
def allows(machine: Machine, region: Region, ins: Instruction, low: int, high: int) -> bool:
    """May `ins` access this region at every address from `low` to `high`?"""
    if region.space == state.NOWHERE or ins.space not in (state.ANYWHERE, region.space):
        return False
    is_read_only = region.space in (state.CONSTANT, state.PARAMETER) or is_input(machine, region)
    if ins.action != state.READ and is_read_only:
        return False
    return bool(region.start <= low <= high <= region.start + region.size - ins.size * ins.count)


@inlined
def cell_bits(machine: Machine, region: Region) -> int:
    """A cell is the bytes that share a race record. This is log2 of its size."""
    return int(machine.shared_cell if region.space == state.SHARED else machine.global_cell)


@inlined
def table_bytes(machine: Machine, region: Region) -> int:
    cells = (region.size >> cell_bits(machine, region)) + 1
    return int(cells * state.WORD_BYTES)


@inlined
def history_bytes(machine: Machine, region: Region) -> int:
    if is_input(machine, region):  # a byte for each cell, in whole words
        words = (region.size >> machine.global_cell) // state.WORD_BYTES + 1
        return int(words * state.WORD_BYTES)
    return int(machine.records_per_cell * table_bytes(machine, region))


@inlined
def records(machine: Machine, region: Region, table: int) -> Any:
    """One of a region's tables of race records, such as state.LAST_WRITES."""
    return longs_at(region.history + table * table_bytes(machine, region))
