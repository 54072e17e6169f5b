"""Loads and stores. Every access is checked for bounds, alignment, initialisation and races."""

from typing import Any

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.counters import count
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
from course.simulator.engine.races import (
    SETTLED,
    is_signal,
    is_swap,
    races,
    remember,
    rival,
    stamp_of,
)
from course.simulator.engine.state import Instruction, Machine, Region

REGION_BYTES, ACCESS_BYTES = state.REGION.itemsize, state.ACCESS.itemsize
EACH_BYTE = 0x0101010101010101
NOTHING: Any = np.int64(0)  # a plain 0 would make Numba compile `report` again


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
def put(m: Machine, ins: Instruction, thread: int, region: Region, at: int) -> bool:
    """Store one thread's values, and say whether the same ones were already there."""
    size, same, place, written = ins.size, True, region.data + at, region.written + at
    for index in range(ins.count):
        old = peek(place + index * size, size)
        poke(place + index * size, size, row(m, ins.sources[1 + index])[thread])
        poke(written + index * size, size, region.tag * EACH_BYTE)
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
                put(m, ins, t, region, at)
            elif not region.complete and not bytes_at(region.written)[at]:
                report_unwritten(m, ins, t, address)


@inlined
def records(m: Machine, region: Region, index: int) -> Any:
    """One of a region's tables of race records."""
    return longs_at(region.history + index * ((region.size >> cell_bits(m, region)) + 1) * 8)


@inlined
def cell_bits(m: Machine, region: Region) -> int:
    return int(m.shared_cell if region.space == state.SHARED else m.global_cell)


@compiled
def note_quiet_reads(m: Machine, ins: Instruction, region: Region, first: int, last: int) -> bool:
    """The common case, kept short: reads of an array that nobody is writing. False if it is not."""
    shared = region.space == state.SHARED
    if region.last_change >= (m.epoch_start if shared else 1) or m.has_fence or m.has_warp_sync:
        return False
    if shared and m.has_background:
        return False
    active, base = row(m, state.ACTIVE), row(m, ins.sources[0])
    reads, more_reads = records(m, region, 1), records(m, region, 2)
    shift, bias, flags = cell_bits(m, region), ins.offset - region.start, bytes_at(region.written)
    epoch, stamp, complete = m.epoch_start << state.TIME_SHIFT, stamp_of(m, ins), region.complete
    block = 0 if shared else m.block_start << state.TIME_SHIFT
    for part in range(0, ins.size * ins.count, 1 << shift):
        for t in range(first, last):
            at = base[t] + bias + part
            if active[t] and more_reads[at >> shift] < epoch:  # two readers are enough
                earlier = reads[at >> shift]
                if earlier >= epoch:
                    more_reads[at >> shift] = stamp | t if earlier & 1023 != t else 0
                elif 0 < earlier < block:
                    more_reads[at >> shift] = SETTLED  # that read already races with any write
                elif complete or (flags[at] and flags[at + (1 << shift) - 1]):
                    reads[at >> shift] = stamp | t
                else:
                    return False
    return True


@compiled
def check_each(m: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    active, base = row(m, state.ACTIVE), row(m, ins.sources[0])
    writes, reads, more_reads = records(m, region, 0), records(m, region, 1), records(m, region, 2)
    updates, more_updates = records(m, region, 3), records(m, region, 4)
    mode, shift, stamp = ins.mode, cell_bits(m, region), stamp_of(m, ins)
    groups = row(m, state.GROUPS)
    oldest = m.block_start if region.space == state.SHARED else 1  # each block has its own
    for t in range(first, last):
        if not active[t]:
            continue
        at = base[t] + ins.offset - region.start
        # Threads that all store the same value, such as a flag, leave no doubt about it.
        same = mode == state.WRITE and put(m, ins, t, region, at)
        other, clash, unwritten = 0, 0, -1
        for cell in range(at >> shift, (at + ins.size * ins.count) >> shift):
            found = writes[cell] if not same and races(m, writes[cell], t, oldest) else 0
            if not found and mode in (state.WRITE, state.ATOMIC):
                found = rival(m, reads, more_reads, cell, t, oldest)
            if not found and mode <= state.WRITE and m.has_atomic:
                found = rival(m, updates, more_updates, cell, t, oldest)
                found = 0 if mode == state.READ and is_swap(found) else found
            if found and not other:
                other, clash = found, cell << shift
            if mode == state.WRITE:
                writes[cell] = stamp + (groups[t] * ins.background << state.TIME_SHIFT) | t
                continue
            flags = bytes_at(region.written + (cell << shift))
            if not (region.complete or (flags[0] and flags[(1 << shift) - 1])):
                unwritten = cell << shift if unwritten < 0 else unwritten
            if mode == state.READ:
                remember(m, reads, more_reads, cell, stamp | t, oldest)
            else:
                remember(m, updates, more_updates, cell, stamp | t, oldest)
        if other and not (is_signal(m, stamp) and is_signal(m, other)):
            report(m, ins.site, state.RACE + NOTHING, t, region.start + clash, other, NOTHING)
        if unwritten >= 0 and not ins.target:  # an exchange needs no old value
            report_unwritten(m, ins, t, region.start + unwritten)
        if mode > state.WRITE:
            poke(region.written + at, ins.size, region.tag * EACH_BYTE)
        if mode != state.READ or unwritten >= 0:
            region.last_change = m.now  # no quiet reads here for now


@compiled
def visit(m: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    """Check the accesses of threads `first` to `last`, which all lie inside `region`."""
    if region.space > state.SHARED:
        visit_private(m, ins, region, first, last)
        return
    if region.launch != m.number:
        size = state.RECORDS_PER_CELL * ((region.size >> cell_bits(m, region)) + 1) * 8
        if m.history + size > m.history_end:
            m.pause, m.pause_at = state.OUT_OF_HISTORY, 0
            return
        region.launch, region.history, region.last_change = m.number, m.history, 0
        m.history += size
        for side in range(2):
            region.low[side], region.high[side] = region.start + region.size, 0
    base, places = row(m, ins.sources[0]), row(m, state.PLACES)
    bias = region.data + ins.offset - region.start
    for t in range(first, last):
        places[t] = base[t] + bias
    if ins.mode != state.READ or not note_quiet_reads(m, ins, region, first, last):
        check_each(m, ins, region, first, last)


@inlined
def widen(region: Region, ins: Instruction, low: int, high: int) -> None:
    side = int(ins.mode != state.READ)
    region.low[side] = min(region.low[side], low)
    region.high[side] = max(region.high[side], high + ins.size * ins.count)


@inlined
def gather(m: Machine, result: Any, offset: int, size: int) -> None:
    active, places = row(m, state.ACTIVE), row(m, state.PLACES)
    for t in range(m.first, m.last):
        if active[t]:
            result[t] = peek(places[t] + offset, size)


def access(m: Machine, ins: Instruction) -> None:
    """A load, a store, or the checks of an atomic. It leaves each thread's real address in PLACES."""
    active, base, weights = row(m, state.ACTIVE), row(m, ins.sources[0]), longs_at(m.weights)
    first, last, size = m.first, m.last, ins.size
    origin = low = high = base[first]
    bits = pattern = 0
    for t in range(first, last):
        own = base[t] if active[t] else origin
        low, high, bits = min(low, own), max(high, own), bits | (own - origin)
        pattern += (2 * (own - origin) + active[t]) * weights[t]
    origin, low, high = origin + ins.offset, low + ins.offset, high + ins.offset
    alignment = max(size * ins.count, ins.alignment) - 1

    if holds(region_of(m, low), ins, low, high) and not (origin | bits) & alignment:
        visit(m, ins, region_of(m, low), first, last)
        widen(region_of(m, low), ins, low, high)
        count(m, ins, pattern + (origin & 31) + 32 * region_of(m, low).space)
    else:
        for t in range(first, last):
            address = base[t] + ins.offset
            inside = holds(region_of(m, address), ins, address, address)
            if active[t] and inside and not address & alignment:
                visit(m, ins, region_of(m, address), t, t + 1)
                widen(region_of(m, address), ins, address, address)
            elif active[t]:
                kind = state.MISALIGNED if inside else state.BAD_ADDRESS
                report(m, ins.site, kind, t, address, NOTHING, NOTHING)
                row(m, state.PLACES)[t] = m.poison if ins.mode == state.READ else m.sink
        count(m, ins, NOTHING)

    if ins.mode == state.READ and m.pause != state.OUT_OF_HISTORY:
        for index in range(ins.count):
            gather(m, row(m, ins.results[index]), index * size, size)
    if ins.mode != state.READ and low < state.SHARED_END:
        stored = row(m, state.STORED)
        for t in range(first, last):
            stored[t] |= active[t]
    if ins.mode != state.READ and m.waiting and not m.has_yielded:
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
