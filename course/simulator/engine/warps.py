"""Shuffles, votes and __syncwarp.

All three are a meeting: each thread offers a value and waits for the others in its mask. It leaves
with its partner's value and the tally of the vote, from which arithmetic makes the result.
"""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.native import (
    active_warps,
    code,
    compiled,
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
ALL_LANES = (1 << WARP_SIZE) - 1
MARK_SHIFT = 32  # a shuffled value has 32 bits, and carries its mark above them: see unset.py


@inlined
def has(lanes: int, lane: int) -> bool:
    """A set of lanes has one bit for each."""
    return (lanes >> lane) & 1 == 1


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
    span, joint = machine.clock_span, longs_at(machine.scratch)
    machine.now += 1
    machine.work += span - WARP_SIZE
    for at in range(span):
        joint[at] = 0
    for lane in range(WARP_SIZE):
        if has(members, lane):
            merge(joint, clock_of(machine, warp + lane), span)
            joint[(warp + lane) & (span - 1)] = machine.now
    for lane in range(WARP_SIZE):
        if has(members, lane):
            merge(clock_of(machine, warp + lane), joint, span)


@compiled
def conclude(machine: Machine, warp: int, members: int, meeting: int) -> None:
    """Give each member its results, and let it go on."""
    resume = row(machine, state.RESUME)
    offered = row(machine, state.OFFERED)
    partner = row(machine, state.PARTNER)
    ballot = 0
    for lane in range(WARP_SIZE):
        if offered[warp + lane]:
            ballot |= 1 << lane
    for thread in range(warp, warp + WARP_SIZE):
        if not has(members, thread - warp):
            continue
        resume[thread] &= PC_BITS
        row(machine, state.BALLOT)[thread] = ballot & members
        row(machine, state.MEMBERS)[thread] = members
        if meeting == SHUFFLE:
            lane = partner[thread] % WARP_SIZE if partner[thread] >= 0 else thread - warp
            unset = meeting_of(machine, resume[thread]).unset_mark << MARK_SHIFT
            row(machine, state.RECEIVED)[thread] = (
                offered[warp + lane] if has(members, lane) else unset
            )
        if meeting == MATCH:
            matches = 0
            for lane in range(WARP_SIZE):
                if offered[warp + lane] == offered[thread]:
                    matches |= 1 << lane
            row(machine, state.MATCHES)[thread] = matches & members
    if meeting == SYNC:
        order_memory(machine, warp, members)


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


def meet(machine: Machine, ins: Instruction) -> None:
    active = row(machine, state.ACTIVE)
    resume = row(machine, state.RESUME)
    mask = row(machine, ins.sources[0])
    value = row(machine, ins.sources[1])
    partner = row(machine, ins.sources[2])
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
        lanes = 0
        for lane in range(WARP_SIZE):
            if active[warp + lane]:
                lanes |= 1 << lane
        for thread in range(warp, warp + WARP_SIZE):
            if active[thread]:
                result[thread] = lanes
