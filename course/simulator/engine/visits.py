"""Checks accesses that lie inside their array, for races and unwritten bytes, and makes the stores."""

from course.simulator.engine import state
from course.simulator.engine.background import note_copy
from course.simulator.engine.native import bytes_at, compiled, inlined, report, row
from course.simulator.engine.races import (
    SETTLED,
    is_atomic,
    is_signal,
    is_swap,
    races,
    remember,
    rival,
    stamp_of,
    thread_of,
)
from course.simulator.engine.regions import cell_bits, history_bytes, is_input, peek, poke, records
from course.simulator.engine.state import NOTHING, Instruction, Machine, Region

EACH_BYTE = 0x0101010101010101  # a byte times this is eight copies of it


@inlined
def put(machine: Machine, ins: Instruction, thread: int, region: Region, at: int) -> bool:
    """Store one thread's values, and say whether the same ones were already there."""
    size, place, written = ins.size, region.data + at, region.written + at
    same = True
    for index in range(ins.count):
        old = peek(place + index * size, size)
        poke(place + index * size, size, row(machine, ins.sources[1 + index])[thread])
        poke(written + index * size, size, region.tag * EACH_BYTE)
        same &= old == peek(place + index * size, size)
    return same


@compiled
def report_unwritten(machine: Machine, ins: Instruction, thread: int, address: int) -> None:
    """The cause may be a thread that returned early, so say where it left and what it missed."""
    absent, sites = machine.absent_thread, 0
    if absent >= 0:
        sites = (row(machine, state.FORK)[absent] << state.PC_WIDTH) | machine.absent_barrier
    report(machine, ins.site, state.UNWRITTEN, thread, address, absent, sites)


@compiled
def note_rewrite(machine: Machine, ins: Instruction, thread: int, address: int, last: int) -> None:
    """Two threads that store the same value do no harm, but may explain a gap elsewhere."""
    if races(machine, last, thread, state.LAUNCH_START):
        report(machine, ins.site, state.REWRITTEN, thread, address, last, NOTHING)


@compiled
def visit_private(
    machine: Machine, ins: Instruction, region: Region, first: int, last: int
) -> None:
    """Memory that cannot be raced for: each thread's own, or read-only."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    places = row(machine, state.PLACES)
    for thread in range(first, last):
        if active[thread]:
            address = base[thread] + ins.offset
            at = address - region.start
            if region.space == state.LOCAL:
                at += thread * region.size
            places[thread] = region.data + at
            if ins.action == state.WRITE:
                put(machine, ins, thread, region, at)
            elif not region.complete and not bytes_at(region.written)[at]:
                report_unwritten(machine, ins, thread, address)


@compiled
def read_input(machine: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    """Nothing can race for an array that the launch never writes, so a flag is record enough."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    flags, written = bytes_at(region.history), bytes_at(region.written)
    shift, bias = machine.global_cell, ins.offset - region.start
    cell_size, size = 1 << shift, ins.size * ins.count
    for part in range(0, size, cell_size):
        for thread in range(first, last):
            cell = (base[thread] + bias + part) >> shift
            if active[thread] and not flags[cell]:  # several cores may share these flags
                flags[cell] = state.WAS_READ
    if region.complete:
        return
    for thread in range(first, last):
        at = start = base[thread] + bias
        while active[thread] and at < start + size:
            if not (written[at] and written[at + cell_size - 1]):
                report_unwritten(machine, ins, thread, region.start + at)
                break
            at += cell_size


@compiled
def note_quiet_reads(
    machine: Machine, ins: Instruction, region: Region, first: int, last: int
) -> bool:
    """A short cut for the common case: reads of an array that nobody is writing.

    They cannot race with anything so far, and need only be remembered. False if it does not apply.
    """
    shared = region.space == state.SHARED
    quiet_since = machine.epoch_start if shared else state.LAUNCH_START
    if region.last_change >= quiet_since or machine.has_fence or machine.has_warp_sync:
        return False
    if machine.has_background if shared else machine.round_start:
        return False
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    reads = records(machine, region, state.READS)
    more_reads = records(machine, region, state.MORE_READS)
    shift, bias = cell_bits(machine, region), ins.offset - region.start
    cell_size, stamp = 1 << shift, stamp_of(machine, ins)
    written, complete = bytes_at(region.written), region.complete
    # The lowest stamps since the last barrier, and since the block began.
    this_epoch = machine.epoch_start << state.TIME_SHIFT
    this_block = 0 if shared else machine.block_start << state.TIME_SHIFT
    for part in range(0, ins.size * ins.count, cell_size):
        for thread in range(first, last):
            at = base[thread] + bias + part
            cell = at >> shift
            if active[thread] and more_reads[cell] < this_epoch:  # two readers are enough
                earlier = reads[cell]
                if earlier >= this_epoch:
                    more_reads[cell] = stamp | thread if thread_of(earlier) != thread else 0
                elif 0 < earlier < this_block:
                    more_reads[cell] = SETTLED  # another block's read already races with any write
                elif complete or (written[at] and written[at + cell_size - 1]):
                    reads[cell] = stamp | thread
                else:
                    return False
    return True


@compiled
def check_each(machine: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    """The full check: compare each thread's access with its cells' records, then record it."""
    active = row(machine, state.ACTIVE)
    base = row(machine, ins.sources[0])
    groups = row(machine, state.GROUPS)
    writes = records(machine, region, state.LAST_WRITES)
    reads = records(machine, region, state.READS)
    more_reads = records(machine, region, state.MORE_READS)
    updates = records(machine, region, state.UPDATES)
    more_updates = records(machine, region, state.MORE_UPDATES)
    action, shift, stamp = ins.action, cell_bits(machine, region), stamp_of(machine, ins)
    cell_size = 1 << shift
    # Each block has shared memory of its own, so what earlier blocks did there does not count.
    oldest = machine.block_start if region.space == state.SHARED else state.LAUNCH_START
    rewriter, rewritten = -1, 0  # the first thread to repeat a store, and that store
    for thread in range(first, last):
        if not active[thread]:
            continue
        at = base[thread] + ins.offset - region.start
        own = stamp | thread
        if ins.background:
            own += groups[thread] << state.TIME_SHIFT  # see state.IN_FLIGHT
            note_copy(machine, region.start + at, region.start + at + ins.size * ins.count)
        # Threads that all store the same value, such as a flag, leave no doubt about it.
        changes_nothing = action == state.WRITE and put(machine, ins, thread, region, at)
        if changes_nothing and rewriter < 0 and writes[at >> shift] >> state.TIME_SHIFT >= oldest:
            rewriter, rewritten = thread, writes[at >> shift]
        racing, racing_at, unwritten_at = 0, 0, -1  # the first of each
        for cell in range(at >> shift, (at + ins.size * ins.count) >> shift):
            cell_start, found = cell << shift, 0
            if races(machine, writes[cell], thread, oldest):
                if changes_nothing:
                    machine.equal_stores += 1
                else:
                    found = writes[cell]
            if not found and action in (state.WRITE, state.ATOMIC):
                found = rival(machine, reads, more_reads, cell, thread, oldest)
            if not found and machine.has_atomic and not is_atomic(action):
                found = rival(machine, updates, more_updates, cell, thread, oldest)
                if action == state.READ and is_swap(found):
                    found = 0
            if found and not racing:
                racing, racing_at = found, cell_start
            if action == state.WRITE:
                writes[cell] = own
                continue
            written = bytes_at(region.written + cell_start)
            is_written = region.complete or (written[0] and written[cell_size - 1])
            if not is_written and unwritten_at < 0:
                unwritten_at = cell_start
            if action == state.READ:
                remember(machine, reads, more_reads, cell, own, oldest)
            else:
                remember(machine, updates, more_updates, cell, own, oldest)
        if racing and not (is_signal(machine, stamp) and is_signal(machine, racing)):
            report(machine, ins.site, state.RACE, thread, region.start + racing_at, racing, NOTHING)
        if unwritten_at >= 0 and not ins.ignores_old_value:
            report_unwritten(machine, ins, thread, region.start + unwritten_at)
        if is_atomic(action):
            poke(region.written + at, ins.size, region.tag * EACH_BYTE)
        if action != state.READ or unwritten_at >= 0:
            region.last_change = machine.now  # no quiet reads here for now
    if rewriter >= 0 and region.space == state.GLOBAL:
        note_rewrite(machine, ins, rewriter, base[rewriter] + ins.offset, rewritten)


@compiled
def visit(machine: Machine, ins: Instruction, region: Region, first: int, last: int) -> None:
    """Check the accesses of threads `first` to `last`, which all lie inside `region`."""
    if region.space != state.GLOBAL and region.space != state.SHARED:
        visit_private(machine, ins, region, first, last)
        return
    if region.launch != machine.number:  # its first use in this launch, so it needs race records
        size = history_bytes(machine, region)
        if machine.history + size > machine.history_end:
            machine.pause, machine.pause_at = state.OUT_OF_HISTORY, 0
            return
        region.launch = machine.number
        region.history = machine.history
        region.last_change = 0
        machine.history += size
        region.low[state.READ] = region.low[state.WRITE] = region.start + region.size
        region.high[state.READ] = region.high[state.WRITE] = 0
    base = row(machine, ins.sources[0])
    places = row(machine, state.PLACES)
    bias = region.data + ins.offset - region.start
    for thread in range(first, last):
        places[thread] = base[thread] + bias
    if is_input(machine, region):
        read_input(machine, ins, region, first, last)
    elif ins.action != state.READ or not note_quiet_reads(machine, ins, region, first, last):
        check_each(machine, ins, region, first, last)
