"""Shuffles, votes and __syncwarp.

All three are a meeting: each thread offers a value and waits for the others in its mask. It leaves
with its partner's value and the tally of the vote, from which arithmetic makes the result.
"""

from course.simulator.engine import state
from course.simulator.engine.access import NOTHING
from course.simulator.engine.native import code, compiled, inlined, longs_at, report, row
from course.simulator.engine.state import AT_MEETING, PC_BITS, Instruction, Machine

SYNC, VOTE, MATCH, SHUFFLE = range(4)


@inlined
def has(lanes: int, lane: int) -> bool:
    return lanes >> lane & 1 == 1


@compiled
def order_memory(m: Machine, warp: int, members: int) -> None:
    """After __syncwarp, each member has seen all that any member did or had seen."""
    m.now += 1
    clocks = longs_at(m.warp_clocks + warp * 32 * 8)
    for other in range(32):
        latest = m.now if has(members, other) else 0
        for lane in range(0 if latest else 32):
            latest = max(latest, clocks[lane * 32 + other] if has(members, lane) else 0)
        for lane in range(32):
            if has(members, lane):
                clocks[lane * 32 + other] = latest


@compiled
def conclude(m: Machine, warp: int, members: int, mode: int) -> None:
    resume, offered, partner = row(m, state.RESUME), row(m, state.OFFERED), row(m, state.PARTNER)
    ballot = 0
    for lane in range(32):
        ballot |= (offered[warp + lane] != 0) << lane
    for t in range(warp, warp + 32):
        if not has(members, t - warp):
            continue
        resume[t] &= PC_BITS
        row(m, state.BALLOT)[t], row(m, state.MEMBERS)[t] = ballot & members, members
        if mode == SHUFFLE:
            lane = partner[t] % 32 if partner[t] >= 0 else t - warp
            # The top half of the register marks a value from a lane that did not take part.
            missing = code(m, resume[t] - 1).target << 32
            row(m, state.RECEIVED)[t] = offered[warp + lane] if has(members, lane) else missing
        if mode == MATCH:
            matches = 0
            for lane in range(32):
                matches |= (offered[warp + lane] == offered[t]) << lane
            row(m, state.MATCHES)[t] = matches & members
    if mode == SYNC:
        order_memory(m, warp, members)


@compiled
def hold_meetings(m: Machine, warp: int, force: bool) -> None:
    """Release the threads of one warp whose partners have all arrived or returned."""
    resume, mask = row(m, state.RESUME), row(m, state.MASK)
    for t in range(warp, warp + 32):
        if resume[t] & ~PC_BITS != AT_MEETING:
            continue
        site = (resume[t] & PC_BITS) - 1
        members, late = 0, -1
        for other in range(warp, warp + 32):
            if (other == t or has(mask[t], other - warp)) and resume[other] != state.EXITED:
                here = resume[other] & ~PC_BITS == AT_MEETING and mask[other] == mask[t]
                if here and code(m, (resume[other] & PC_BITS) - 1).mode == code(m, site).mode:
                    members |= 1 << (other - warp)
                elif late < 0:
                    late = other
        if late < 0 or force:
            if late >= 0:
                report(m, site, state.BAD_MASK + NOTHING, t, NOTHING, late, mask[t])
            conclude(m, warp, members, code(m, site).mode)


def meet(m: Machine, ins: Instruction) -> None:
    active, resume = row(m, state.ACTIVE), row(m, state.RESUME)
    mask, value, partner = row(m, ins.sources[0]), row(m, ins.sources[1]), row(m, ins.sources[2])
    for t in range(m.first, m.last):
        if active[t]:
            resume[t] = m.pc + AT_MEETING
            row(m, state.MASK)[t] = mask[t] & 0xFFFFFFFF
            row(m, state.OFFERED)[t], row(m, state.PARTNER)[t] = value[t], partner[t]
            if not has(mask[t], t % 32):
                report(m, ins.site, state.BAD_MASK + NOTHING, t, NOTHING, t, mask[t] & 0xFFFFFFFF)
    for warp in range(m.first & -32, m.last, 32):
        hold_meetings(m, warp, m.last < 0)
    m.pc = state.STOPPED


def active_mask(m: Machine, ins: Instruction) -> None:
    active, result = row(m, state.ACTIVE), row(m, ins.results[0])
    for warp in range(m.first & -32, m.last, 32):
        lanes = 0
        for lane in range(32):
            lanes |= active[warp + lane] << lane
        for t in range(warp, warp + 32):
            result[t] = lanes if active[t] else result[t]
