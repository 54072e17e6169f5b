"""Checks a group of accesses as one shape: its bounds, and what it adds to the block's signature.

The signature must hold all that the interpreter's checks and counts depend on. In shared memory that
is each address. In global memory it is only the pattern, and where in a sector that starts; and in an
array that the block writes, also how far its accesses are from each other.
"""

from typing import Any

from course.simulator.engine import state as engine
from course.simulator.engine.access import gather
from course.simulator.engine.counters import SECTOR_BYTES
from course.simulator.engine.native import bytes_at, compiled, inlined, longs_at, region_at, row
from course.simulator.engine.regions import allows, is_input, poke, region_of
from course.simulator.engine.state import WORD_BYTES, Instruction, Machine, Region
from course.simulator.fast.log import log_access
from course.simulator.fast.native import entry_of, instruction_of, mixed, sign
from course.simulator.fast.state import LANES, Group, Worker

ALL_READ = 0x0101010101010101 * engine.WAS_READ
IN_AN_INPUT = -1  # in place of an array's rank


@compiled
def find_runs(machine: Machine, group: Group, addresses: Any, order: Any) -> None:
    """The start and the end of each run of bytes. Runs may overlap, unless `order` sorts them."""
    active, runs = row(machine, engine.ACTIVE), longs_at(group.runs)
    count, start, end, length = 0, 0, 0, group.length
    for index in range(machine.threads):
        thread = order[index]
        if not active[thread]:
            continue
        own = addresses[thread]
        if not count or not start <= own <= end:
            count, start, end = count + 1, own, own
        end = max(end, own + length)
        runs[2 * count - 2], runs[2 * count - 1] = start, end
    group.run_count = count


@compiled
def describe(worker: Worker, machine: Machine, group: Group, addresses: Any, order: Any) -> None:
    """Work out the shape of the active threads' addresses."""
    active, weights = row(machine, engine.ACTIVE), longs_at(machine.weights)
    origin = low = high = addresses[machine.first]
    pattern = 0
    for thread in range(machine.first, machine.last):
        own = addresses[thread] if active[thread] else origin
        low, high = min(low, own), max(high, own)
        pattern += (own - origin) * weights[thread]
    group.origin, group.low, group.high, group.pattern = origin, low, high, pattern
    if instruction_of(worker, group.leader).space in (engine.GLOBAL, engine.ANYWHERE):
        find_runs(machine, group, addresses, order)


@compiled
def describe_pattern(worker: Worker, machine: Machine, group: Group) -> None:
    """A load from windows also reads for the idle lanes of a vector, so it reaches further."""
    offsets, mask = longs_at(group.offsets), worker.mask
    describe(worker, machine, group, offsets, longs_at(group.order))
    low, high = group.low, group.high
    for first in range(0, machine.threads if group.reads_windows else 0, LANES):
        if (mask[first // 64] >> (first % 64)) % 2**LANES:
            for thread in range(first, first + LANES):
                low, high = min(low, offsets[thread]), max(high, offsets[thread])
    group.reach_low, group.reach_high, group.mask_hash = low, high, worker.mask_hash


@inlined
def spacing_in(region: Region) -> int:
    """How far each thread's copy of an array is from the last one's."""
    return int(region.size if region.space == engine.LOCAL else 0)


@inlined
def is_inside(region: Region, group: Group, low: int, high: int) -> bool:
    first, last = group.base + low + group.offset, group.base + high + group.offset
    return bool(region.start <= first <= last <= region.start + region.size - group.length)


@inlined
def region_used_by(machine: Machine, group: Group) -> Region:
    return region_of(machine, group.base + group.origin + group.offset)


@inlined
def flag_as_read(flags: int, count: int) -> None:
    """Several cores share these flags, so they are written only where they change."""
    missing = 0
    for at in range(0, count, WORD_BYTES):
        spare_bits = 8 * max(at + WORD_BYTES - count, 0)
        missing |= (longs_at(flags + at)[0] ^ ALL_READ) << spare_bits
        if missing:
            for cell in range(count):
                bytes_at(flags)[cell] = engine.WAS_READ
            break


@compiled
def sign_unwritten(worker: Worker, region: Region, at: int, length: int, origin: int) -> None:
    """Whether such a byte may be read depends on what the block did before."""
    tags, unwritten = bytes_at(region.written + at), 0
    for index in range(length):
        unwritten += 0 if tags[index] else 1
    if unwritten:
        sign(worker, at - origin)
        sign(worker, unwritten)
    for index in range(length if 0 < unwritten < length else 0):
        sign(worker, 0 if tags[index] else 1)


@inlined
def admit(worker: Worker, machine: Machine, group: Group) -> None:
    """Let a group's accesses be made, or else mark the worker as suspect."""
    ins, region = instruction_of(worker, group.leader), region_used_by(machine, group)
    first = group.base + group.origin + ins.offset
    is_allowed = allows(machine, region, ins, first, first)
    if not is_allowed or not is_inside(region, group, group.low, group.high):
        worker.is_suspect = 1
        return
    if group.is_fixed:
        return
    sign(worker, group.pattern)
    if region.space != engine.GLOBAL:
        sign(worker, first)
        return
    region.is_used = 1
    is_an_input, origin = is_input(machine, region), first - region.start
    if is_an_input:
        sign(worker, IN_AN_INPUT - origin % SECTOR_BYTES)
    else:
        if region.anchored_in != worker.block + 1:
            region.anchored_in, region.rank = worker.block + 1, worker.outputs_used
            region.anchor, region.distances = origin, 0
            worker.outputs_used += 1
        sign(worker, region.rank * SECTOR_BYTES + origin % SECTOR_BYTES)
        region.distances = mixed(region.distances, origin - region.anchor)
    if is_an_input and region.is_all_read and region.complete:
        return
    runs, bias = longs_at(group.runs), group.base + group.offset - region.start
    shift, flags = machine.global_cell, region.flags
    may_be_unwritten = ins.action != engine.WRITE and not region.complete
    for run in range(group.run_count):
        at, length = runs[2 * run] + bias, runs[2 * run + 1] - runs[2 * run]
        if may_be_unwritten:
            sign_unwritten(worker, region, at, length, origin)
        if is_an_input:
            flag_as_read(flags + (at >> shift), length >> shift)
        else:
            log_access(worker, region, at, length, ins.action)


@compiled
def admit_any(worker: Worker, machine: Machine, group: Group) -> None:
    """For addresses that follow no known pattern. A sample is kept, from which to learn one."""
    addresses = row(machine, instruction_of(worker, group.leader).sources[0])
    if machine.count > group.sampled:
        active, sample = row(machine, engine.ACTIVE), longs_at(group.sample)
        for thread in range(machine.threads):
            sample[thread] = addresses[thread] if active[thread] else 0
        group.sampled = machine.count
    describe(worker, machine, group, addresses, longs_at(worker.in_order))
    group.base = group.mask_hash = 0
    admit(worker, machine, group)


@compiled
def sign_distances(worker: Worker, first_entry: int) -> None:
    """At the end of a block, for each array that it has written."""
    for index in range(first_entry, worker.log_length):
        entry = entry_of(worker, index)
        if entry.flag != engine.WAS_READ:
            sign(worker, region_at(entry.region).distances)


def move_values(machine: Machine, ins: Instruction) -> None:
    """An access that has been admitted. As in the interpreter, it leaves its PLACES."""
    active, base = row(machine, engine.ACTIVE), row(machine, ins.sources[0])
    places, size = row(machine, engine.PLACES), ins.size
    region = region_of(machine, base[machine.first] + ins.offset)
    bias, spacing = region.data + ins.offset - region.start, spacing_in(region)
    for thread in range(machine.first, machine.last):
        places[thread] = base[thread] + bias + thread * spacing
    for index in range(ins.count):
        if ins.action == engine.READ:
            gather(machine, row(machine, ins.results[index]), index * size, size)
        elif ins.action == engine.WRITE:
            values = row(machine, ins.sources[1 + index])
            for thread in range(machine.first, machine.last):
                if active[thread]:
                    poke(places[thread] + index * size, size, values[thread])
