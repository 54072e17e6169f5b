"""Shuffles, votes and __syncwarp.

All three are a meeting: each thread offers a value and waits for the others in its mask. It leaves
with its partner's value and the tally of the vote, from which arithmetic makes the result.
Usually whole warps arrive together, and then nobody need wait.
"""

from typing import Any

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.lanes import (
    ballot,
    int_to_long,
    lane_numbers,
    maximum,
    read,
    where,
    write,
)
from course.simulator.engine.native import (
    active_warps,
    code,
    compiled,
    count_ones,
    inlined,
    longs_at,
    report,
    row,
)
from course.simulator.engine.state import (
    AT_MEETING,
    NO,
    NOTHING,
    PC_BITS,
    WARP_SIZE,
    Instruction,
    Machine,
)

SYNC, VOTE, MATCH, SHUFFLE = range(4)
ALL_LANES: Any = np.int64((1 << WARP_SIZE) - 1)  # NumPy's for the same reason as NOTHING
MARK_SHIFT = 32  # a shuffled value has 32 bits, and carries its mark above them: see unset.py


@inlined
def has(lanes: int, lane: int) -> bool:
    """A set of lanes has one bit for each."""
    return (lanes >> lane) & 1 == 1


@inlined
def lowest_lane(lanes: int) -> int:
    return int(count_ones(~lanes & (lanes - 1)))


@inlined
def reason_of(resume: int) -> int:
    """Why a thread is parked, such as AT_MEETING; 0 if it is ready to run."""
    return resume & ~PC_BITS


@inlined
def meeting_of(machine: Machine, resume: int) -> Instruction:
    """The instruction that a thread waits at, which is the one before it resumes."""
    return code(machine, (resume & PC_BITS) - 1)


@inlined
def clock_of(machine: Machine, thread: int) -> Any:
    """For each thread in its span, the time up to which `thread` has seen that one's accesses."""
    return longs_at(machine.thread_clocks + thread * machine.clock_span * state.WORD_BYTES)


@inlined
def merge(clock: Any, other: Any, length: int) -> None:
    for at in range(length):
        clock[at] = max(clock[at], other[at])


@compiled
def order_memory(machine: Machine, warp: int, members: int) -> None:
    """After __syncwarp, each member has seen all that any member did or had seen."""
    span = machine.clock_span
    machine.now += 1
    machine.work += span - WARP_SIZE
    for start in range(0, span, WARP_SIZE):  # what they have seen of one warp
        seen_now = members if start == warp & (span - 1) else 0
        joint = ((seen_now >> int_to_long(lane_numbers())) & 1) * machine.now
        if seen_now != ALL_LANES:  # or else no clock has anything later to add
            for lane in range(WARP_SIZE):
                if has(members, lane):
                    joint = maximum(joint, read(clock_of(machine, warp + lane), start))
        for lane in range(WARP_SIZE):
            if has(members, lane):
                write(clock_of(machine, warp + lane), start, joint)


@inlined
def give(result: Any, warp: int, members: int, value: int) -> None:
    """The same value to each member."""
    is_member = ((members >> int_to_long(lane_numbers())) & 1) == 1
    write(result, warp, where(is_member, value, read(result, warp)))


@inlined
def source_of(lane: int, partner: int) -> int:
    """The lane whose value a shuffle gives. One with no partner keeps its own."""
    return partner % WARP_SIZE if partner >= 0 else lane


@inlined
def exchange(
    machine: Machine, warp: int, members: int, meeting: int, offered: Any, partner: Any
) -> None:
    """Give each member its results."""
    give(row(machine, state.MEMBERS), warp, members, members)
    if meeting == SHUFFLE:
        received = row(machine, state.RECEIVED)
        for lane in range(WARP_SIZE):
            if has(members, lane):
                received[warp + lane] = offered[warp + source_of(lane, partner[warp + lane])]
    elif meeting == VOTE:
        give(row(machine, state.BALLOT), warp, members, ballot(read(offered, warp) != 0) & members)
    elif meeting == MATCH:
        matches, values = row(machine, state.MATCHES), read(offered, warp)
        for lane in range(WARP_SIZE):
            if has(members, lane):
                matches[warp + lane] = ballot(values == offered[warp + lane]) & members
    else:
        order_memory(machine, warp, members)


@compiled
def conclude(machine: Machine, warp: int, members: int, meeting: int) -> None:
    """Let the members that have been waiting go on, with their results."""
    resume = row(machine, state.RESUME)
    partner = row(machine, state.PARTNER)
    exchange(machine, warp, members, meeting, row(machine, state.OFFERED), partner)
    for thread in range(warp, warp + WARP_SIZE):
        if not has(members, thread - warp):
            continue
        resume[thread] &= PC_BITS
        if meeting == SHUFFLE and not has(members, source_of(thread - warp, partner[thread])):
            unset = meeting_of(machine, resume[thread]).unset_mark << MARK_SHIFT
            row(machine, state.RECEIVED)[thread] = unset


@compiled
def hold_meetings(machine: Machine, warp: int, force: bool) -> None:
    """Release the threads of one warp whose partners have all arrived or returned.

    With `force`, release the others too, and report a partner that never came.
    """
    resume = row(machine, state.RESUME)
    mask = row(machine, state.MASK)
    for thread in range(warp, warp + WARP_SIZE):
        if reason_of(resume[thread]) != AT_MEETING:
            continue
        ins = meeting_of(machine, resume[thread])
        members, late = 0, -1
        for other in range(warp, warp + WARP_SIZE):
            is_named = other == thread or has(mask[thread], other - warp)
            if not is_named or resume[other] == state.EXITED:
                continue
            is_waiting = reason_of(resume[other]) == AT_MEETING and mask[other] == mask[thread]
            if is_waiting and meeting_of(machine, resume[other]).meeting == ins.meeting:
                members |= 1 << (other - warp)
            elif late < 0:
                late = other
        if late >= 0 and force:
            report(machine, ins.site, state.BAD_MASK, thread, NOTHING, late, mask[thread])
        if late < 0 or force:
            conclude(machine, warp, members, ins.meeting)


@inlined
def is_everyone_here(machine: Machine, mask: Any) -> bool:
    """Are the active threads whole warps, in which every lane names every other?"""
    first, last = machine.first, machine.last
    if machine.count != last - first or first % WARP_SIZE or last % WARP_SIZE:
        return False
    named_by_all = ALL_LANES
    for thread in range(first, last):
        named_by_all &= mask[thread]
    return bool(named_by_all == ALL_LANES)


def meet(machine: Machine, ins: Instruction) -> None:
    active = row(machine, state.ACTIVE)
    resume = row(machine, state.RESUME)
    mask = row(machine, ins.sources[0])
    value = row(machine, ins.sources[1])
    partner = row(machine, ins.sources[2])
    if is_everyone_here(machine, mask):
        for warp in active_warps(machine):
            exchange(machine, warp, ALL_LANES, ins.meeting, value, partner)
        return
    for thread in range(machine.first, machine.last):
        if active[thread]:
            lanes = mask[thread] & ALL_LANES
            resume[thread] = machine.pc + AT_MEETING
            row(machine, state.MASK)[thread] = lanes
            row(machine, state.OFFERED)[thread] = value[thread]
            row(machine, state.PARTNER)[thread] = partner[thread]
            if not has(lanes, thread % WARP_SIZE):
                report(machine, ins.site, state.BAD_MASK, thread, NOTHING, thread, lanes)
    for warp in active_warps(machine):
        hold_meetings(machine, warp, force=NO)
    machine.pc = state.STOPPED


def active_mask(machine: Machine, ins: Instruction) -> None:
    active = row(machine, state.ACTIVE)
    result = row(machine, ins.results[0])
    for warp in active_warps(machine):
        lanes = ballot(read(active, warp) != 0)
        give(result, warp, lanes, lanes)
