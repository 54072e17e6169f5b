"""Runs blocks, a stretch at a time. As in the interpreter, the threads at the lowest one go first."""

from typing import Any

from course.simulator.engine import state as engine
from course.simulator.engine import warps
from course.simulator.engine.control import OVERHEAD, fill, place_block
from course.simulator.engine.native import (
    call,
    compiled,
    count_ones,
    inlined,
    leading_zeros,
    longs_at,
    machine_at,
    row,
)
from course.simulator.engine.state import Instruction, Machine
from course.simulator.fast import state
from course.simulator.fast.log import tag_stores, undo_stores
from course.simulator.fast.native import (
    call_compiled,
    group_of,
    instruction_of,
    mixed,
    sign,
    stretch_of,
    worker_at,
)
from course.simulator.fast.shapes import (
    admit,
    admit_any,
    describe_pattern,
    is_inside,
    region_used_by,
    sign_distances,
    spacing_in,
)
from course.simulator.fast.state import WORD_BITS, Stretch, Worker


@compiled
def show_mask(worker: Worker, machine: Machine) -> None:
    """Make the mask's threads the machine's active ones, for the interpreter's steps."""
    if worker.shown_hash == worker.mask_hash:
        return
    active = row(machine, engine.ACTIVE)
    machine.first, machine.count = machine.threads, 0
    for word in range(worker.mask_words):
        bits, start = worker.mask[word], word * WORD_BITS
        for bit in range(min(WORD_BITS, machine.stride - start)):
            active[start + bit] = (bits >> bit) & 1
        if bits:
            machine.first = min(machine.first, start + count_ones((bits - 1) & ~bits))
            machine.last = start + WORD_BITS - leading_zeros(bits)
            machine.count += count_ones(bits)
    worker.shown_hash = worker.mask_hash


@inlined
def run_compiled(worker: Worker, address: int, machine: Machine, stretch: Stretch) -> bool:
    """False, with nothing done, if its addresses do not follow the patterns that it was made for."""
    if stretch.probe:
        call_compiled(stretch.probe, address)
    for index in range(stretch.first_group, stretch.last_group):
        group = group_of(worker, index)
        if group.is_fixed:
            if group.mask_hash == worker.mask_hash:
                continue
            group.base = group.fixed_base
        if group.base == state.NO_BASE:
            return False
        if group.mask_hash != worker.mask_hash:
            show_mask(worker, machine)
            describe_pattern(worker, machine, group)
        region = region_used_by(machine, group)
        fits = is_inside(region, group, group.reach_low, group.reach_high)
        is_misplaced = group.is_fixed and region.space != engine.SHARED
        if not fits or is_misplaced or spacing_in(region) != group.spacing:
            group.mask_hash = 0
            return False
        group.place = region.data + group.base - region.start
    for index in range(stretch.first_group, stretch.last_group):
        group = group_of(worker, index)
        if not group.is_fixed:
            admit(worker, machine, group)
    if not worker.is_suspect:
        call_compiled(stretch.run, address)
    return True


def take_vote(machine: Machine, ins: Instruction) -> None:
    """At a barrier, which all the block's running threads have reached together."""
    active, vote = row(machine, engine.ACTIVE), row(machine, ins.sources[0])
    votes = 0
    for thread in range(machine.first, machine.last):
        votes += 1 if active[thread] and vote[thread] else 0
    fill(machine, engine.BALLOT, votes)
    fill(machine, engine.MEMBERS, machine.count)


@compiled
def meet(worker: Worker, machine: Machine, ins: Instruction) -> None:
    """Only the interpreter can make threads wait for their partners."""
    resume, lanes = row(machine, engine.RESUME), row(machine, ins.sources[0])
    machine.pc = ins.site + 1
    call(ins.run, machine, ins)
    latest, named = 0, 0
    if machine.pc == engine.STOPPED:
        for thread in range(machine.first, machine.last):
            latest = max(latest, resume[thread])
    if latest >= engine.AT_MEETING:
        worker.is_suspect = 1
    if ins.meeting == warps.SYNC:
        active, weights = row(machine, engine.ACTIVE), longs_at(machine.weights)
        for thread in range(machine.first, machine.last):
            named += lanes[thread] % 2**engine.WARP_SIZE * weights[thread] * active[thread]
        sign(worker, named)


@compiled
def run_slowly(worker: Worker, machine: Machine, stretch: Stretch) -> None:
    """With the interpreter's own steps."""
    stretch.slow_runs += 1
    show_mask(worker, machine)
    group = stretch.first_group
    for index in range(stretch.first, stretch.last):
        if group < stretch.last_group and group_of(worker, group).leader == index:
            admit_any(worker, machine, group_of(worker, group))
            group += 1
        if worker.is_suspect:
            return
        ins = instruction_of(worker, index)
        if ins.run == worker.meet:
            meet(worker, machine, ins)
        else:
            call(ins.run, machine, ins)
    if stretch.predicate != state.NO_ROW:
        predicate = row(machine, stretch.predicate)
        for word in range(worker.mask_words):
            bits, start = 0, word * WORD_BITS
            for bit in range(min(WORD_BITS, machine.stride - start)):
                bits |= (1 if predicate[start + bit] else 0) << bit
            worker.taken[word] = bits


@inlined
def send(worker: Worker, word: int, threads: int, to: int) -> None:
    if to == state.EXIT:
        worker.alive[word] &= ~threads
    elif threads:
        stretch = stretch_of(worker, to)
        stretch.waiting[word] |= threads
        stretch.has_waiting = 1


@inlined
def take_waiting(worker: Worker, stretch: Stretch) -> None:
    digest, count = 0, 0
    for word in range(worker.mask_words):
        threads = worker.mask[word] = stretch.waiting[word]
        stretch.waiting[word] = 0
        digest, count = mixed(digest, threads), count + count_ones(threads)
        if stretch.is_barrier and threads != worker.alive[word]:
            worker.is_suspect = 1
    stretch.has_waiting, worker.mask_hash = 0, digest
    worker.work += (stretch.last - stretch.first + 1) * (count + OVERHEAD)


@compiled
def run_block(worker: Worker, address: int, machine: Machine) -> None:
    worker.signature = worker.work = worker.outputs_used = worker.old_length = 0
    place_block(machine, worker.block)
    for word in range(worker.mask_words):
        worker.alive[word] = worker.everyone[word]
        send(worker, word, worker.everyone[word], engine.NOTHING)
    at = 0
    while at < worker.stretch_count and not worker.is_suspect:
        stretch = stretch_of(worker, at)
        if not stretch.has_waiting:
            at += 1
            continue
        take_waiting(worker, stretch)
        sign(worker, worker.mask_hash + at)
        is_empty = stretch.first == stretch.last and stretch.predicate == state.NO_ROW
        if not is_empty and not (stretch.run and run_compiled(worker, address, machine, stretch)):
            run_slowly(worker, machine, stretch)
        for word in range(worker.mask_words):
            threads, jumping = worker.mask[word], 0
            if stretch.predicate != state.NO_ROW:
                jumping = threads & (worker.taken[word] if stretch.jump_if else ~worker.taken[word])
                send(worker, word, jumping, stretch.target)
            send(worker, word, threads & ~jumping, stretch.next)
        at = at + 1 if stretch.next == state.EXIT else min(at + 1, stretch.next)
        if worker.work > machine.budget or machine.finding_count or stretch.is_fatal:
            worker.is_suspect = 1


@inlined
def slot_for(signatures: Any, signature: int) -> int:
    """Where a signature is, or else the empty slot where it would go."""
    slot = signature % state.SIGNATURE_SLOTS
    while signatures[slot] and signatures[slot] != signature:
        slot = (slot + 1) % state.SIGNATURE_SLOTS
    return slot


@compiled
def set_up(worker: Worker, machine: Machine) -> None:
    fill(machine, engine.ACTIVE, engine.NOTHING + 1)
    machine.first, machine.last, machine.count = 0, machine.threads, machine.threads
    for index in range(worker.setting_up):
        ins = instruction_of(worker, index)
        call(ins.run, machine, ins)
    worker.setting_up = 0


def run_blocks(address: int) -> None:
    """Up to `end_block`, unless Python is needed sooner. `outcome` then says why."""
    worker = worker_at(address)
    machine, signatures = machine_at(worker.machine), longs_at(worker.signatures)
    fill(machine, engine.RESUME, engine.NOTHING)
    worker.outcome, worker.shown_hash = state.DONE, 0
    if worker.setting_up:
        set_up(worker, machine)
    while worker.block < worker.end_block and worker.log_length < state.LOG_BETWEEN_COMMITS:
        first_entry = worker.log_length
        run_block(worker, address, machine)
        if worker.is_suspect:
            worker.outcome = state.SUSPECT
            return
        sign_distances(worker, first_entry)
        slot = slot_for(signatures, worker.signature)
        if not worker.signature or signatures[slot] != worker.signature:
            undo_stores(worker, first_entry)
            worker.outcome = state.NOVEL
            return
        tag_stores(worker, first_entry)
        longs_at(worker.tallies)[slot] += 1
        worker.block += 1
