"""Carries the marks of unset values into memory and out again: there, they are unwritten bytes.

Each of these steps follows an access, and has its address and size. ../unset.py explains marks.
"""

from course.simulator.engine import state
from course.simulator.engine.native import bytes_at, compiled, inlined, row
from course.simulator.engine.races import time_of
from course.simulator.engine.regions import allows, cell_bits, records, region_of
from course.simulator.engine.state import Instruction, Machine, Region

# A mark is the number of its origin. A firm one has that number again, above the first.
FIRM_SHIFT = 16


@inlined
def tags_of(region: Region, thread: int) -> int:
    """Where the tags of this thread's view of a region start."""
    return int(region.written + (thread * region.size if region.space == state.LOCAL else 0))


@compiled
def count_written(tags: int, size: int) -> int:
    count = 0
    for at in range(size):
        if bytes_at(tags)[at]:
            count += 1
    return count


@compiled
def is_in_partly_written_struct(region: Region, thread: int, at: int) -> bool:
    if region.is_piece or not region.struct_size:
        return bool(region.is_piece)
    start = at - at % region.struct_size
    size = min(region.struct_size, region.size - start)
    return count_written(tags_of(region, thread) + start, size) > 0


@compiled
def is_left_over(machine: Machine, region: Region, at: int) -> bool:
    """Is it what a tile held before, because the latest round of stores skipped this element?"""
    if region.space != state.SHARED:
        return False
    stamp = records(machine, region, state.LAST_WRITES)[at >> cell_bits(machine, region)]
    return bool(time_of(stamp) < region.last_store)


def load_marks(machine: Machine, ins: Instruction) -> None:
    """Mark each value that a load took from unwritten bytes, or from an earlier tile."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        address = base[thread] + ins.offset
        region = region_of(machine, address)
        has_tags = allows(machine, region, ins, address, address) and not region.complete
        for index in range(ins.count):
            at, mark = address - region.start + index * ins.size, 0
            written = (
                count_written(tags_of(region, thread) + at, ins.size) if has_tags else ins.size
            )
            if written < ins.size:
                mark = ins.unset_mark
                if not is_in_partly_written_struct(region, thread, at):
                    mark |= mark << FIRM_SHIFT
                elif written:  # several members in one register, and one of them is set
                    mark = 0
            elif has_tags and is_left_over(machine, region, at):
                mark = ins.unset_mark
            row(machine, ins.results[index])[thread] = mark


def store_marks(machine: Machine, ins: Instruction) -> None:
    """Leave unwritten the bytes in which a store put a marked value.

    The result is the mark of any value that was not just copied with its struct, or left in
    shared memory, which ends with the block.
    """
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    result = row(machine, ins.results[0])
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        result[thread] = 0
        address = base[thread] + ins.offset
        region = region_of(machine, address)
        region.last_store = machine.now
        for index in range(ins.count):
            mark = row(machine, ins.sources[1 + index])[thread]
            if not mark or not allows(machine, region, ins, address, address):
                continue
            tags = bytes_at(tags_of(region, thread) + address - region.start + index * ins.size)
            for at in range(ins.size):
                tags[at] = 0
            is_firm = mark >> FIRM_SHIFT != 0
            if is_firm if region.struct_size else region.space != state.SHARED:
                result[thread] = mark
