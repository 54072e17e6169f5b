"""Counts what a GPU's memory system would do for one instruction, a warp at a time."""

from course.simulator.engine import state
from course.simulator.engine.native import compiled, inlined, longs_at, row
from course.simulator.engine.state import Instruction, Machine


@compiled
def count_sectors(m: Machine, ins: Instruction) -> None:
    """A warp makes one request, which moves each 32-byte sector that its threads touch."""
    active, base, seen = row(m, state.ACTIVE), row(m, ins.sources[0]), longs_at(m.scratch)
    offset = ins.offset
    for warp in range(m.first & -32, m.last, 32):
        sectors, highest, previous, accesses = 0, -1, -1, 0
        for t in range(warp, warp + 32):
            if not active[t] or base[t] + offset < state.GLOBAL_START:
                continue
            accesses += 1
            sector = (base[t] + offset) >> 5
            if sector == previous:
                continue
            index = sectors if sector > highest else 0
            while index < sectors and seen[index] != sector:
                index += 1
            seen[index] = previous = sector
            sectors, highest = max(sectors, index + 1), max(highest, sector)
        ins.latest_counts[state.REQUESTS] += sectors > 0
        ins.latest_counts[state.SECTORS] += sectors
        ins.latest_counts[state.ACCESSES] += accesses


@inlined
def reads_in_pairs(m: Machine, ins: Instruction, warp: int, distance: int) -> bool:
    active, base = row(m, state.ACTIVE), row(m, ins.sources[0])
    for t in range(warp, warp + 32):
        if active[t] and active[t ^ distance] and base[t] != base[t ^ distance]:
            return False
    return True


@compiled
def extra_passes(m: Machine, ins: Instruction, first: int, last: int, shift: int) -> int:
    """A bank serves one word a pass, so the busiest bank decides."""
    active, base = row(m, state.ACTIVE), row(m, ins.sources[0])
    seen, depth = longs_at(m.scratch), longs_at(m.scratch + 256)
    banks, count, deepest = 128 >> shift, 0, 1
    for bank in range(banks):
        depth[bank] = 0
    for t in range(first, last):
        word = (base[t] + ins.offset) >> shift
        if active[t] and base[t] + ins.offset < state.SHARED_END:
            index = 0
            while index < count and seen[index] != word:
                index += 1
            if index == count:
                seen[count], count = word, count + 1
                depth[word % banks] += 1
                deepest = max(deepest, depth[word % banks])
    return deepest - 1


@compiled
def count_conflicts(m: Machine, ins: Instruction) -> None:
    """Shared memory serves 128 bytes a pass, so wide accesses go by half or quarter warps."""
    active, base = row(m, state.ACTIVE), row(m, ins.sources[0])
    size, offset = ins.size * ins.count, ins.offset
    shift = 2 if size <= 4 else 3 if size == 8 else 4
    for warp in range(m.first & -32, m.last, 32):
        low, high = state.SHARED_END, -1
        for t in range(warp, warp + 32):
            counted = active[t] & (0 <= base[t] + offset < state.SHARED_END)
            low = min(low, base[t] + offset if counted else state.SHARED_END)
            high = max(high, base[t] + offset if counted else -1)
        ins.latest_counts[state.SHARED_REQUESTS] += high >= 0
        if (high >> shift) - (low >> shift) < 128 >> shift:
            continue  # within 128 bytes, every word has a bank to itself
        group = 128 >> shift
        wide_load = shift > 2 and ins.mode == state.READ and not ins.by_eights
        if wide_load and (reads_in_pairs(m, ins, warp, 1) or reads_in_pairs(m, ins, warp, 2)):
            group *= 2
        for first in range(warp, warp + 32, group):
            ins.latest_counts[state.CONFLICTS] += extra_passes(m, ins, first, first + group, shift)


@inlined
def count(m: Machine, ins: Instruction, pattern: int) -> None:
    """A loop mostly repeats one pattern of addresses, so count anew only when that changes."""
    if pattern != ins.pattern or not pattern:
        ins.pattern = pattern
        for index in range(5):
            ins.latest_counts[index] = 0
        count_sectors(m, ins)
        count_conflicts(m, ins)
    for index in range(5):
        ins.counts[index] += ins.latest_counts[index]
