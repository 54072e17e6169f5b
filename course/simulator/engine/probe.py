"""The steps that measure a block. They take the place of the engine's accesses and its trace.

They check nothing, and they note what each store replaces, so that it can be put back.
"""

import math
from typing import Any, cast

import numpy as np

from course.simulator.engine import measures, state
from course.simulator.engine.measures import BANK_BYTES, BANKS, LINE_BYTES
from course.simulator.engine.native import (
    active_warps,
    compiled,
    count_ones,
    inlined,
    ints_at,
    longs_at,
    row,
    view,
)
from course.simulator.engine.regions import allows, peek, poke, region_of
from course.simulator.engine.state import WARP_SIZE, WORD_BYTES, Instruction, Machine

TAGS_A_PASS = 4  # L1 looks up this many lines at once
RECENT = 8  # a warp issues this many accesses in a burst, before others can push its lines out
LOOP_WORK = 2**20  # thread-instructions that are enough to know a loop by
FEWEST_TURNS, MOST_TURNS = 4, 256
LOCAL_START = 1 << 40  # where local memory is taken to lie
SCATTER = 0x1E3779B97F4A7C15  # spreads the numbers of lines over the buckets
FIRST_OF_EACH_SECTOR = 0x01010101
EIGHT, SIXTEEN, ALL_LANES = cast(list[int], np.array([8, 16, WARP_SIZE]))  # see state.NOTHING

probe_at, site_at, event_at = view(measures.PROBE), view(measures.SITE), view(measures.EVENT)
line_at, change_at = view(measures.LINE), view(measures.CHANGE)
SITE_BYTES, EVENT_BYTES = measures.SITE.itemsize, measures.EVENT.itemsize
ENTRY_BYTES, CHANGE_BYTES = measures.LINE.itemsize, measures.CHANGE.itemsize


@inlined
def site_of(machine: Machine, ins: Instruction) -> Any:
    return site_at(probe_at(machine.events).sites + ins.site * SITE_BYTES)


@inlined
def work_list(machine: Machine, which: int) -> Any:
    """Room for a number for each lane."""
    return longs_at(machine.scratch + which * WARP_SIZE * WORD_BYTES)


@compiled
def add_event(probe: Any, step: int, has_missed: bool) -> None:
    probe.turns += probe.weight
    if probe.event_count < measures.MAX_EVENTS:
        event = event_at(probe.events + probe.event_count * EVENT_BYTES)
        event.step, event.has_missed, event.weight = step, has_missed, probe.weight
        probe.event_count += 1
        probe.recorded_turns += probe.weight


def tally(machine: Machine, ins: Instruction) -> None:
    """At the start of a stretch: count the warps and the lanes that run it."""
    probe, site, active = (
        probe_at(machine.events),
        site_of(machine, ins),
        row(machine, state.ACTIVE),
    )
    for warp in active_warps(machine):
        lanes = 0
        for thread in range(warp, warp + WARP_SIZE):
            lanes |= active[thread]
        site.warps += lanes * probe.weight
    site.turns += probe.weight
    site.lanes += machine.count * probe.weight
    add_event(probe, site.step, state.NO)


def hurry(machine: Machine, ins: Instruction) -> None:
    """Before a counted loop's exit. In a long loop, a few turns stand for all that are left.

    Its result is how many turns to skip, so that those few come from the middle.
    """
    probe, site, active = (
        probe_at(machine.events),
        site_of(machine, ins),
        row(machine, state.ACTIVE),
    )
    predicate = row(machine, ins.sources[0])
    a, b = row(machine, ins.sources[1]), row(machine, ins.sources[2])
    site.turn += 1
    skipped = 0
    if site.turn <= 2:
        gap = 0.0
        for thread in range(machine.first, machine.last):
            difference = b[thread] - a[thread]
            gap += active[thread] * (difference if ins.size == 8 else np.int32(difference))
        gap /= machine.count
        if site.turn == 1:
            site.first_gap, site.first_work, site.visits = gap, machine.work, machine.count
        elif gap != site.first_gap and machine.count == site.visits:
            left, turns = gap / (site.first_gap - gap), MOST_TURNS
            while turns > FEWEST_TURNS and turns * (machine.work - site.first_work) > LOOP_WORK:
                turns //= 2
            if left > 2 * turns:
                site.factor, site.last_turn = left / turns, site.turn + turns
                site.first_fills, skipped = probe.fills, int((left - turns) / 2)
                probe.weight *= site.factor
    staying = 0
    for thread in range(machine.first, machine.last):
        row(machine, ins.results[0])[thread] = skipped
        if active[thread] and site.turn == site.last_turn:
            predicate[thread] = ins.jump_if
        staying += active[thread] and (predicate[thread] != 0) != (ins.jump_if != 0)
    if not staying:
        if site.last_turn:
            probe.weight /= site.factor
            skipped_fills = (probe.fills - site.first_fills) * (site.factor - 1)
            probe.fills += int(min(skipped_fills, probe.capacity))
        site.entries += probe.weight
        site.turn = site.last_turn = 0


@compiled
def list_addresses(machine: Machine, ins: Instruction, warp: int) -> int:
    """Put a warp's addresses in the first work list, with -1 for an idle lane. Give the highest."""
    active, base = row(machine, state.ACTIVE), row(machine, ins.sources[0])
    addresses, highest = work_list(machine, 0), -1
    for lane in range(WARP_SIZE):
        addresses[lane] = base[warp + lane] + ins.offset if active[warp + lane] else -1
        highest = max(highest, addresses[lane])
    if highest < state.GLOBAL_START and region_of(machine, highest).space == state.LOCAL:
        # A GPU lays the same word of each lane's array side by side.
        highest = LOCAL_START + (warp << 32)
        for lane in range(WARP_SIZE):
            if addresses[lane] >= 0:
                word = addresses[lane] // BANK_BYTES
                addresses[lane] = highest + word * LINE_BYTES + lane * BANK_BYTES
    return highest


@compiled
def most_alike(machine: Machine, first: int, last: int, size: int, by_bank: bool) -> int:
    """The most different words in one bank, or else the most lanes at one word."""
    addresses, seen, counts = work_list(machine, 0), work_list(machine, 1), work_list(machine, 2)
    for lane in range(WARP_SIZE):
        counts[lane] = 0
    distinct = most = 0
    for lane in range(first, last):
        if addresses[lane] >= 0:
            word, index = addresses[lane] // size, 0
            while index < distinct and seen[index] != word:
                index += 1
            seen[index] = word
            if index == distinct or not by_bank:
                place = word % (LINE_BYTES // size) if by_bank else index
                counts[place] += 1
                most = max(most, counts[place])
            distinct = max(distinct, index + 1)
    return most


@compiled
def lanes_a_pass(machine: Machine, size: int, may_pair: bool) -> int:
    """Banks serve 128 bytes at once, or twice the lanes if neighbours want the same bytes."""
    addresses = work_list(machine, 0)
    if size <= BANK_BYTES:
        return WARP_SIZE
    for distance in (1, 2):
        is_paired = may_pair
        for lane in range(WARP_SIZE):
            own, other = addresses[lane], addresses[lane ^ distance]
            is_paired &= own == other or min(own, other) < 0
        if is_paired:
            return 2 * LINE_BYTES // size
    return LINE_BYTES // size


@compiled
def passes_of(machine: Machine, size: int, may_pair: bool) -> tuple[int, int]:
    """Those that the listed addresses need, and those that they would without conflicts."""
    size = min(max(size, BANK_BYTES), 16)
    lanes, passes, least = lanes_a_pass(machine, size, may_pair), 0, 0
    for first in range(0, WARP_SIZE, lanes):
        needed = most_alike(machine, first, first + lanes, size, state.YES)
        passes, least = passes + needed, least + (needed > 0)
    return passes, least


@compiled
def note_conflicts(machine: Machine, site: Any, size: int, may_pair: bool) -> None:
    """Of the listed addresses, each is compared with the last before it in its bank and pass."""
    addresses, latest = work_list(machine, 0), work_list(machine, 1)
    lanes = lanes_a_pass(machine, min(size, 16), may_pair)
    for first in range(0, WARP_SIZE, lanes):
        for bank in range(BANKS):
            latest[bank] = -1
        for lane in range(first, first + lanes):
            if addresses[lane] >= 0:
                word = addresses[lane] // BANK_BYTES
                if latest[word % BANKS] >= 0:
                    distance = abs(word - latest[word % BANKS]) * BANK_BYTES
                    site.conflict_stride = math.gcd(site.conflict_stride, distance)
                latest[word % BANKS] = word


@compiled
def list_lines(machine: Machine, size: int) -> int:
    """Put the listed addresses' lines in the fourth work list, and their words in the fifth."""
    addresses, lines, words = work_list(machine, 0), work_list(machine, 3), work_list(machine, 4)
    count, highest, own_words = 0, -1, (1 << (size + BANK_BYTES - 1) // BANK_BYTES) - 1
    for lane in range(WARP_SIZE):
        if addresses[lane] >= 0:
            line = addresses[lane] // LINE_BYTES
            index = -1 if line > highest else count - 1  # a new highest needs no search
            while index >= 0 and lines[index] != line:
                index -= 1
            if index < 0:
                index, count, highest = count, count + 1, max(highest, line)
                lines[index], words[index] = line, 0
            words[index] |= own_words << (addresses[lane] // BANK_BYTES % BANKS)
    return count


@compiled
def lookups_of(machine: Machine, size: int) -> int:
    """Lines that are a power of two apart share out evenly, and others as if by chance."""
    count, lines = list_lines(machine, size), work_list(machine, 3)
    is_even = count_ones(abs(lines[1] - lines[0])) == 1
    for index in range(2, count):
        is_even &= abs(lines[index] - lines[index - 1] - (lines[1] - lines[0])) <= 1
    if is_even or count == 1:
        return (count + TAGS_A_PASS - 1) // TAGS_A_PASS
    return int(count / TAGS_A_PASS + 0.6 * math.sqrt(count))  # the fullest of four random heaps


@inlined
def sectors_of(words: int) -> int:
    """A bit at the first word of each sector that has any of them."""
    words |= words >> 4
    words |= words >> 2
    return (words | words >> 1) & FIRST_OF_EACH_SECTOR


@compiled
def entry_for(probe: Any, line: int) -> int:
    """The address of a line's record. When the table is full, the last one serves all new lines."""
    buckets, bucket = ints_at(probe.buckets), (line * SCATTER >> 40) % measures.BUCKETS
    while buckets[bucket]:
        address = probe.lines + (np.int64(buckets[bucket]) - 1) * ENTRY_BYTES
        if line_at(address).number == line:
            return int(address)
        bucket = (bucket + 1) % measures.BUCKETS
    address = probe.lines + probe.line_count * ENTRY_BYTES
    entry = line_at(address)
    entry.number, entry.bucket, entry.weight = line, bucket, probe.weight
    entry.read = entry.written = entry.cached = entry.last_use = entry.last_event = 0
    entry.atomic_sectors = entry.atomic_repeats = 0.0
    if probe.line_count + 1 < measures.MAX_LINES:
        probe.line_count += 1
        buckets[bucket] = probe.line_count
    else:
        probe.unlisted_lines += probe.weight
    return int(address)


@compiled
def note_atomics(machine: Machine, site: Any, entry: Any, weight: float) -> int:
    """L2 updates a sector's different words at once, and one word's lanes in turn. Count the turns."""
    addresses, lanes_at = work_list(machine, 0), work_list(machine, 2)
    for word in range(BANKS):
        lanes_at[word] = 0
    for lane in range(WARP_SIZE):
        if addresses[lane] // LINE_BYTES == entry.number:
            word = addresses[lane] // BANK_BYTES % BANKS
            lanes_at[word] = 1 if site.is_aggregated else lanes_at[word] + 1
    turns = repeats = 0
    for first in range(0, BANKS, 8):
        most = 0
        for word in range(first, first + 8):
            most = max(most, lanes_at[word])
        turns, repeats = turns + most, max(repeats, most)
    entry.atomic_sectors += turns * weight
    entry.atomic_repeats += repeats * site.is_float * weight
    return turns


@compiled
def use_cache(machine: Machine, ins: Instruction, site: Any) -> bool:
    """Count one request's sectors, and say whether it has to wait for L2."""
    probe = probe_at(machine.events)
    lines, words, weight = work_list(machine, 3), work_list(machine, 4), probe.weight
    count, has_missed = list_lines(machine, ins.size * ins.count), False
    site.global_requests += weight
    for index in range(count):
        entry, sectors = line_at(entry_for(probe, lines[index])), sectors_of(words[index])
        is_recent = probe.event_count - entry.last_event <= RECENT
        if probe.fills - entry.last_use > probe.capacity and not is_recent:
            entry.cached = 0
        far = count_ones(sectors)  # a store always goes through to L2
        if ins.action == state.READ:
            far = count_ones(sectors & ~entry.cached)
        elif ins.action != state.WRITE:
            far = note_atomics(machine, site, entry, weight)
        entry.read |= words[index] if ins.action != state.WRITE else 0
        entry.written |= words[index] if ins.action != state.READ else 0
        if ins.action == state.READ or ins.action == state.WRITE:
            probe.fills += entry.cached == 0
            entry.cached |= sectors
            entry.last_use, entry.last_event = probe.fills, probe.event_count
        site.global_bytes += count_ones(words[index]) * BANK_BYTES * weight
        site.sectors += count_ones(sectors) * weight
        site.far_sectors += far * weight
        site.far_lines += (far > 0) * weight
        has_missed |= far > 0
    return has_missed


@compiled
def count_passes(machine: Machine, ins: Instruction, site: Any) -> None:
    """For all the warps, once for each new pattern of addresses."""
    size = ins.size * ins.count
    site.known_requests = site.known_passes = site.known_least = site.known_repeats = 0.0
    site.known_8 = site.known_least_8 = site.known_16 = site.known_least_16 = 0.0
    for warp in active_warps(machine):
        highest = list_addresses(machine, ins, warp)
        is_shared = 0 <= highest < state.SHARED_END
        may_pair = is_shared and ins.action == state.READ and not ins.by_eights
        passes, least = passes_of(machine, size, may_pair)
        if is_shared and passes > least:
            note_conflicts(machine, site, size, may_pair)
        if highest >= LOCAL_START:
            passes = max(passes, lookups_of(machine, size))
        if is_shared and size < 16 and site.distances % 8 == 0:
            wide, least_wide = passes_of(machine, EIGHT, may_pair)
            site.known_8, site.known_least_8 = site.known_8 + wide, site.known_least_8 + least_wide
            wide, least_wide = passes_of(machine, SIXTEEN, may_pair)
            site.known_16 += wide
            site.known_least_16 += least_wide
        if is_shared and ins.action != state.READ and ins.action != state.WRITE:
            site.known_repeats += most_alike(machine, state.NOTHING, ALL_LANES, ins.size, state.NO)
        site.known_requests += is_shared
        site.known_passes += passes
        site.known_least += least


@compiled
def move_data(machine: Machine, ins: Instruction) -> None:
    """A bad address reads as zero, and takes no store."""
    probe, active = probe_at(machine.events), row(machine, state.ACTIVE)
    base, places = row(machine, ins.sources[0]), row(machine, state.PLACES)
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        address = base[thread] + ins.offset
        region = region_of(machine, address)
        place = region.data + address - region.start
        place += thread * region.size if region.space == state.LOCAL else 0
        is_lasting = region.space == state.GLOBAL and ins.action != state.READ
        has_room = probe.change_count + ins.count <= measures.MAX_CHANGES
        is_good = allows(machine, region, ins, address, address) and (has_room or not is_lasting)
        places[thread] = place if is_good else machine.sink
        for index in range(ins.count):
            at = place + index * ins.size
            if ins.action == state.READ:
                row(machine, ins.results[index])[thread] = peek(at, ins.size) if is_good else 0
            if is_good and is_lasting:
                change = change_at(probe.changes + probe.change_count * CHANGE_BYTES)
                change.place, change.size, change.old = at, ins.size, peek(at, ins.size)
                probe.change_count += 1
            if is_good and ins.action == state.WRITE:
                poke(at, ins.size, row(machine, ins.sources[1 + index])[thread])


def measure(machine: Machine, ins: Instruction) -> None:
    """A load, a store, or the address of an atomic."""
    probe, site, active = (
        probe_at(machine.events),
        site_of(machine, ins),
        row(machine, state.ACTIVE),
    )
    base, weights = row(machine, ins.sources[0]), longs_at(machine.weights)
    origin, distances, pattern = base[machine.first], 0, 0
    for thread in range(machine.first, machine.last):
        distance = base[thread] - origin if active[thread] else 0
        distances |= distance
        pattern += (2 * distance + active[thread]) * weights[thread]
    origin += ins.offset
    site.visits += 1
    site.distances |= distances
    if site.visits == 1:
        site.first_address, site.first_pattern = origin, pattern
    elif site.visits == 2:
        site.stride = origin - site.first_address
    # In shared memory, moving every address by whole words only turns the banks round.
    is_shared = origin < state.SHARED_END
    pattern += origin % BANK_BYTES if is_shared else LINE_BYTES + origin % LINE_BYTES
    if pattern != site.pattern:
        site.pattern = pattern
        count_passes(machine, ins, site)
    site.shared_requests += site.known_requests * probe.weight
    site.passes += site.known_passes * probe.weight
    site.least_passes += site.known_least * probe.weight
    site.passes_8 += site.known_8 * probe.weight
    site.least_8 += site.known_least_8 * probe.weight
    site.least_16 += site.known_least_16 * probe.weight
    site.passes_16 += site.known_16 * probe.weight
    site.repeats += site.known_repeats * probe.weight
    if ins.space != state.SHARED:
        has_missed = False
        for warp in active_warps(machine):
            if list_addresses(machine, ins, warp) >= LOCAL_START:
                has_missed |= use_cache(machine, ins, site)
        add_event(probe, site.step, has_missed)
    if site.moves_data:
        move_data(machine, ins)


def undo(address: int) -> None:
    """Put back what the stores replaced."""
    probe = probe_at(address)
    for index in range(probe.change_count - 1, -1, -1):
        change = change_at(probe.changes + index * CHANGE_BYTES)
        poke(change.place, change.size, change.old)
    probe.change_count = 0
