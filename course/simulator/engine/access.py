"""Loads and stores. Every access is checked for bounds, alignment, initialisation and races."""

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.counters import count_conflicts, count_sectors
from course.simulator.engine.native import (
    access_at,
    bytes_at,
    compiled,
    inlined,
    ints_at,
    longs_at,
    region_at,
    report,
    row,
    shorts_at,
)
from course.simulator.engine.races import SETTLED, is_signal, is_swap, races, remember, rival
from course.simulator.engine.state import Instruction, Machine, Region

REGION_BYTES, ACCESS_BYTES = state.REGION.itemsize, state.ACCESS.itemsize
WRITTEN = 0x0101010101010101
NOTHING = np.int64(0)  # a plain 0 would make Numba compile `report` again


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
def region_of(m: Machine, address: int) -> Region:
    slot = address >> state.SMALL_BITS
    if not 0 <= slot < state.SMALL_SLOTS:
        index = (address - state.GLOBAL_START) >> state.GLOBAL_BITS
        slot = state.SMALL_SLOTS + index if 0 <= index < state.GLOBAL_SLOTS else 0
    return region_at(m.regions + slot * REGION_BYTES)


@inlined
def holds(region: Region, ins: Instruction, low: int, high: int) -> bool:
    if ins.space not in (state.ANYWHERE, region.space) or region.space == state.NOWHERE:
        return False
    if ins.mode != state.READ and region.space >= state.CONSTANT:
        return False
    return bool(region.start <= low and high <= region.start + region.size - ins.size * ins.count)


@inlined
def put(m: Machine, ins: Instruction, thread: int, place: int, written: int) -> bool:
    """Store one thread's values, and say whether the same ones were already there."""
    size, same = ins.size, True
    for index in range(ins.count):
        old = peek(place + index * size, size)
        poke(place + index * size, size, row(m, ins.sources[1 + index])[thread])
        poke(written + index * size, size, WRITTEN)
        same &= old == peek(place + index * size, size)
    return same


@compiled
def report_unwritten(m: Machine, ins: Instruction, thread: int, address: int) -> None:
    absent = m.absent_thread
    fork = row(m, state.FORK)[absent] << 32 | m.absent_barrier if absent >= 0 else 0
    report(m, ins.site, state.UNWRITTEN + NOTHING, thread, address, absent, fork)


@compiled
def visit_private(m: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    """Memory that cannot be raced for: each thread's own, or read-only."""
    active, base, places = row(m, state.ACTIVE), row(m, ins.sources[0]), row(m, state.PLACES)
    for t in range(first, last):
        if active[t]:
            address = base[t] + ins.offset
            at = address - region.start + (t * region.size if region.space == state.LOCAL else 0)
            places[t] = region.data + at
            if ins.mode == state.WRITE:
                put(m, ins, t, region.data + at, region.written + at)
            elif not region.complete and not bytes_at(region.written)[at]:
                report_unwritten(m, ins, t, address)


@compiled
def visit(m: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    """Check the accesses of threads `first` to `last`, which all lie inside `region`."""
    if region.space > state.SHARED:
        visit_private(m, ins, region, first, last)
        return
    shared = region.space == state.SHARED
    shift = m.shared_cell if shared else m.global_cell
    table = ((region.size >> shift) + 1) * 8
    if region.launch != m.number:
        if m.history + state.RECORDS_PER_CELL * table > m.history_end:
            m.pause, m.pause_at = state.OUT_OF_HISTORY, 0
            return
        region.launch, region.history = m.number, m.history
        m.history += state.RECORDS_PER_CELL * table
    writes = longs_at(region.history)
    reads, more_reads = longs_at(region.history + table), longs_at(region.history + 2 * table)
    updates, more_updates = longs_at(region.history + 3 * table), longs_at(region.history + 4 * table)

    active, base, places = row(m, state.ACTIVE), row(m, ins.sources[0]), row(m, state.PLACES)
    mode, bias, data, written = ins.mode, ins.offset - region.start, region.data, region.written
    cells, complete = (ins.size * ins.count) >> shift, region.complete
    oldest = m.block_start if shared else 1  # each block has new shared memory
    stamp = m.now << state.TIME_SHIFT | ins.site << state.SITE_SHIFT | mode << state.MODE_SHIFT
    # Once two threads have read a cell in this epoch, further reads change nothing.
    enough = SETTLED if m.has_warp_sync else m.epoch_start << state.TIME_SHIFT
    if m.has_fence or mode != state.READ:
        enough = SETTLED + 1

    for t in range(first, last):
        if not active[t]:
            continue
        at = base[t] + bias
        places[t] = data + at
        if cells == 1 and more_reads[at >> shift] >= enough:
            continue
        same = mode == state.WRITE and put(m, ins, t, data + at, written + at)
        other, clash, unwritten = 0, 0, -1
        for cell in range(at >> shift, (at >> shift) + cells):
            if more_reads[cell] >= enough:
                continue
            # Threads that all store the same value, such as a flag, leave no doubt about it.
            found = writes[cell] if not same and races(m, writes[cell], t, oldest) else 0
            if not found and mode in (state.WRITE, state.ATOMIC):
                found = rival(m, reads, more_reads, cell, t, oldest)
            if not found and mode <= state.WRITE and m.has_atomic:
                found = rival(m, updates, more_updates, cell, t, oldest)
                found = 0 if mode == state.READ and is_swap(found) else found
            flags = bytes_at(written + (cell << shift))
            empty = not (complete or (flags[0] and flags[(1 << shift) - 1]))
            if found and not other:
                other, clash = found, cell << shift
            if empty and unwritten < 0:
                unwritten = cell << shift

            if mode == state.WRITE:
                writes[cell] = stamp | t
            elif mode != state.READ:
                remember(m, updates, more_updates, cell, stamp | t, oldest)
            elif found or empty:
                reads[cell] = reads[cell] if races(m, reads[cell], t, oldest) else stamp | t
            elif 0 < reads[cell] >> state.TIME_SHIFT < m.block_start and not (
                shared or writes[cell] or m.has_atomic or m.has_fence
            ):
                more_reads[cell] = SETTLED  # an earlier block's read already races with any write
            else:
                remember(m, reads, more_reads, cell, stamp | t, oldest)
        if other and not (is_signal(m, stamp) and is_signal(m, other)):
            report(m, ins.site, state.RACE + NOTHING, t, region.start + clash, other, NOTHING)
        if unwritten >= 0 and not ins.target:  # an exchange needs no old value
            report_unwritten(m, ins, t, region.start + unwritten)
        if mode > state.WRITE:
            poke(written + at, ins.size, WRITTEN)


def access(m: Machine, ins: Instruction) -> None:
    """A load, a store, or the checks of an atomic. It leaves each thread's real address in PLACES."""
    active, base, places = row(m, state.ACTIVE), row(m, ins.sources[0]), row(m, state.PLACES)
    first, last, offset, size = m.first, m.last, ins.offset, ins.size
    low, high, bits = base[first] + offset, base[first] + offset, 0
    for t in range(first, last):
        address = base[t] + offset if active[t] else base[first] + offset
        low, high, bits = min(low, address), max(high, address), bits | address

    alignment = size * ins.count - 1
    if holds(region_of(m, low), ins, low, high) and not bits & alignment:
        visit(m, ins, region_of(m, low), first, last)
    else:
        for t in range(first, last):
            if active[t]:
                address = base[t] + offset
                inside = holds(region_of(m, address), ins, address, address)
                if inside and not address & alignment:
                    visit(m, ins, region_of(m, address), t, t + 1)
                else:
                    kind = state.MISALIGNED if inside else state.BAD_ADDRESS
                    report(m, ins.site, kind, t, address, NOTHING, NOTHING)
                    places[t] = m.poison if ins.mode == state.READ else m.sink
    if m.pause == state.OUT_OF_HISTORY:
        return

    if high >= state.GLOBAL_START:
        count_sectors(m, ins)
    if low < state.SHARED_END:
        count_conflicts(m, ins)
    if ins.mode == state.READ:
        for index in range(ins.count):
            result = row(m, ins.results[index])
            for t in range(first, last):
                if active[t]:
                    result[t] = peek(places[t] + index * size, size)
        return
    if low < state.SHARED_END:
        stored = row(m, state.STORED)
        for t in range(first, last):
            stored[t] |= active[t]
    if m.waiting and not m.has_yielded:
        report(m, ins.site, state.SKIPPED_BARRIER + NOTHING, first, NOTHING, m.waiting, m.barrier)


def trace(m: Machine, ins: Instruction) -> None:
    """Record the access that has just been made, for pictures."""
    active, base, places = row(m, state.ACTIVE), row(m, ins.sources[0]), row(m, state.PLACES)
    for t in range(m.first, m.last if m.block == m.traced_block else 0):
        for index in range(ins.count if active[t] else 0):
            if m.trace < m.trace_end:
                entry, step = access_at(m.trace), index * ins.size
                entry.site, entry.thread, entry.epoch = ins.site, t, m.epoch_start
                entry.address = base[t] + ins.offset + step
                entry.value = peek(places[t] + step, ins.size)
                m.trace += ACCESS_BYTES
