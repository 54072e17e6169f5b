"""Counts what a GPU's memory system would do for one instruction, a warp at a time."""

from course.simulator.engine import state
from course.simulator.engine.native import active_warps, compiled, inlined, longs_at, row
from course.simulator.engine.state import NOTHING, WARP_SIZE, WORD_BYTES, Instruction, Machine

SECTOR_BYTES = 32
PASS_BYTES = 128  # what shared memory serves at once: 32 banks of 4 bytes
NO_PATTERN = NOTHING  # of an access whose counts cannot be used again


@compiled
def count_sectors(machine: Machine, ins: Instruction) -> None:
    """A warp makes one request, which moves each 32-byte sector that its threads touch."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    seen = longs_at(machine.scratch)
    offset = ins.offset
    for warp in active_warps(machine):
        sectors, accesses = 0, 0
        highest, previous = -1, -1
        for thread in range(warp, warp + WARP_SIZE):
            address = base[thread] + offset
            if not active[thread] or address < state.GLOBAL_START:
                continue
            accesses += 1
            sector = address // SECTOR_BYTES
            if sector == previous:
                continue
            index = sectors if sector > highest else 0  # a new highest needs no search
            while index < sectors and seen[index] != sector:
                index += 1
            seen[index] = previous = sector
            sectors, highest = max(sectors, index + 1), max(highest, sector)
        if sectors:
            ins.latest_counts[state.REQUESTS] += 1
            ins.latest_counts[state.SECTORS] += sectors
            ins.latest_counts[state.ACCESSES] += accesses


@inlined
def reads_in_pairs(machine: Machine, ins: Instruction, warp: int, distance: int) -> bool:
    """Does each lane use the same address as its partner, which is `distance` lanes away?"""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    for thread in range(warp, warp + WARP_SIZE):
        partner = thread ^ distance
        if active[thread] and active[partner] and base[thread] != base[partner]:
            return False
    return True


@compiled
def extra_passes(machine: Machine, ins: Instruction, first: int, last: int, word_bits: int) -> int:
    """A bank serves one word a pass, so the bank with the most distinct words decides."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    seen = longs_at(machine.scratch)
    words_in = longs_at(machine.scratch + WARP_SIZE * WORD_BYTES)
    banks = PASS_BYTES >> word_bits
    distinct, passes = 0, 1
    for bank in range(banks):
        words_in[bank] = 0
    for thread in range(first, last):
        address = base[thread] + ins.offset
        if active[thread] and address < state.SHARED_END:
            word, index = address >> word_bits, 0
            while index < distinct and seen[index] != word:
                index += 1
            if index == distinct:
                seen[distinct] = word
                distinct += 1
                words_in[word % banks] += 1
                passes = max(passes, words_in[word % banks])
    return passes - 1


@compiled
def count_conflicts(machine: Machine, ins: Instruction) -> None:
    """Shared memory serves 128 bytes a pass, so wide accesses go by half or quarter warps."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    size, offset = ins.size * ins.count, ins.offset
    word_bits = 2 if size <= 4 else 3 if size == 8 else 4  # log2 of the bytes in a word
    words_a_pass = PASS_BYTES >> word_bits
    is_wide_load = size > 4 and ins.action == state.READ and not ins.by_eights
    for warp in active_warps(machine):
        low, high = state.SHARED_END, -1
        for thread in range(warp, warp + WARP_SIZE):
            address = base[thread] + offset
            counted = (active[thread] != 0) & (
                0 <= address < state.SHARED_END
            )  # `and` would branch
            low = min(low, address if counted else state.SHARED_END)
            high = max(high, address if counted else -1)
        if high < 0:
            continue
        ins.latest_counts[state.SHARED_REQUESTS] += 1
        if (high >> word_bits) - (low >> word_bits) < words_a_pass:
            continue  # within 128 bytes, every word has a bank to itself
        lanes = words_a_pass  # that are served together
        if is_wide_load and (
            reads_in_pairs(machine, ins, warp, 1) or reads_in_pairs(machine, ins, warp, 2)
        ):
            lanes *= 2
        for first in range(warp, warp + WARP_SIZE, lanes):
            conflicts = extra_passes(machine, ins, first, first + lanes, word_bits)
            ins.latest_counts[state.CONFLICTS] += conflicts


@inlined
def count(machine: Machine, ins: Instruction, pattern: int) -> None:
    """A loop mostly repeats one pattern of addresses, so count anew only when that changes."""
    if pattern != ins.pattern or pattern == NO_PATTERN:
        ins.pattern = pattern
        for counter in range(state.COUNTERS):
            ins.latest_counts[counter] = 0
        count_sectors(machine, ins)
        count_conflicts(machine, ins)
    for counter in range(state.COUNTERS):
        ins.counts[counter] += ins.latest_counts[counter]
