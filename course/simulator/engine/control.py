"""Branches, barriers, and the loop that runs blocks.

Threads at the same instruction run together, and those at the lowest one go first. The code is laid
out so that this makes them join again as early as they can.
"""

from course.simulator.engine import state
from course.simulator.engine.access import NOTHING
from course.simulator.engine.background import land
from course.simulator.engine.native import (
    bytes_at,
    call,
    code,
    compiled,
    inlined,
    longs_at,
    machine_at,
    report,
    row,
)
from course.simulator.engine.state import (
    AT_BARRIER,
    EXITED,
    PC_BITS,
    STOPPED,
    YIELDED,
    Instruction,
    Machine,
)
from course.simulator.engine.warps import hold_meetings

OVERHEAD = 4  # what an instruction costs beyond its threads
PATIENCE = 16  # turns of a spin loop before other threads get to run


@inlined
def park(m: Machine, at: int) -> None:
    active, resume = row(m, state.ACTIVE), row(m, state.RESUME)
    for t in range(m.first, m.last):
        resume[t] = at if active[t] else resume[t]
    m.pc = STOPPED


def jump(m: Machine, ins: Instruction) -> None:
    m.pc = ins.target


def branch(m: Machine, ins: Instruction) -> None:
    """Jump where the predicate equals `mode`."""
    active, predicate, wanted = row(m, state.ACTIVE), row(m, ins.sources[0]), ins.mode != 0
    taken = 0
    for t in range(m.first, m.last):
        taken += active[t] & ((predicate[t] != 0) == wanted)
    if taken == m.count:
        m.pc = ins.target
    elif taken:
        resume, fork = row(m, state.RESUME), row(m, state.FORK)
        for t in range(m.first, m.last):
            if active[t]:
                resume[t] = ins.target if (predicate[t] != 0) == wanted else m.pc
                fork[t] = ins.site
        m.pc = STOPPED


def loop(m: Machine, ins: Instruction) -> None:
    """The one jump back to the top of a loop. `mode` says that it may be waiting for a flag."""
    ins.last_taken = m.work
    if m.waiting and ins.target <= m.barrier < ins.site and not m.has_yielded:
        report(m, m.barrier, state.SPLIT_BARRIER + NOTHING, m.first, NOTHING, m.waiting, ins.site)
    m.pc = ins.target
    m.spins += ins.mode
    if m.spins >= PATIENCE and ins.mode:
        m.spins, m.has_yielded = 0, 1
        park(m, ins.target + YIELDED)


def barrier(m: Machine, ins: Instruction) -> None:
    if m.waiting and m.barrier != ins.site:
        report(m, m.barrier, state.SPLIT_BARRIER + NOTHING, m.first, NOTHING, m.waiting, ins.site)
    active, vote, offered = row(m, state.ACTIVE), row(m, ins.sources[0]), row(m, state.OFFERED)
    for t in range(m.first, m.last):
        offered[t] = vote[t] if active[t] else offered[t]
    m.waiting, m.barrier = m.waiting + m.count, ins.site
    park(m, m.pc + AT_BARRIER)


def leave(m: Machine, ins: Instruction) -> None:
    park(m, EXITED)


def fence(m: Machine, ins: Instruction) -> None:
    m.now += 1
    longs_at(m.fences)[m.block] = m.now


def acquire(m: Machine, ins: Instruction) -> None:
    """After an atomic or volatile read, this block may have seen any fence passed so far."""
    m.acquired, m.acquired_fence = 1, longs_at(m.fences)[m.block]


def require(m: Machine, ins: Instruction) -> None:
    """Report finding `mode` for the threads whose first operand is not zero."""
    active, fault, value = row(m, state.ACTIVE), row(m, ins.sources[0]), row(m, ins.sources[1])
    for t in range(m.first, m.last):
        if active[t] and fault[t]:
            report(m, ins.site, ins.mode, t, value[t], NOTHING, fault[t])


def host_call(m: Machine, ins: Instruction) -> None:
    m.pause, m.pause_at = state.HOST_CALL, 0


@compiled
def release_barrier(m: Machine) -> None:
    resume, offered, stored = row(m, state.RESUME), row(m, state.OFFERED), row(m, state.STORED)
    votes = 0
    for t in range(m.threads):
        votes += resume[t] != EXITED and offered[t] != 0
    for t in range(m.threads):
        if resume[t] != EXITED:
            resume[t] &= PC_BITS
            row(m, state.BALLOT)[t], row(m, state.MEMBERS)[t] = votes, m.waiting
        elif m.absent_thread < 0 and not stored[t]:
            m.absent_thread, m.absent_barrier = t, m.barrier
    m.now += 1
    m.epoch_start, m.waiting, m.has_yielded = m.now, 0, 0


@compiled
def start_block(m: Machine) -> None:
    if m.has_background:
        land(m, NOTHING, m.has_background > 0)
    m.block += 1
    m.now += 1
    m.block_start = m.epoch_start = longs_at(m.block_starts)[m.block] = m.now
    m.block_work, m.absent_thread = m.work, -1
    m.waiting = m.spins = m.has_yielded = m.acquired = m.acquired_fence = 0
    x, y, z = m.block % m.grid_x, m.block // m.grid_x % m.grid_y, m.block // m.grid_x // m.grid_y
    for index, value in (
        (state.RESUME, NOTHING), (state.STORED, NOTHING), (state.GROUPS, NOTHING),
        (state.BLOCK_X, x), (state.BLOCK_Y, y), (state.BLOCK_Z, z),
    ):  # fmt: skip
        values = row(m, index)
        for t in range(m.threads):
            values[t] = value
    for index in range(m.wipe_count):
        wipe = longs_at(m.wipes + index * 24)
        memory, filling = bytes_at(wipe[0]), wipe[2]
        for at in range(wipe[1]):
            memory[at] = filling


@inlined
def lowest_pc(m: Machine) -> int:
    resume, lowest = row(m, state.RESUME), EXITED
    for t in range(m.threads):
        lowest = min(lowest, resume[t])
    return lowest


@compiled
def unblock(m: Machine, lowest: int) -> None:
    """No thread is ready. Wake those that can go on, or else start the next block."""
    resume = row(m, state.RESUME)
    if lowest < AT_BARRIER:
        for warp in range(0, m.threads, 32):
            hold_meetings(m, warp, lowest < 0)
        for t in range(m.threads):
            resume[t] -= YIELDED if resume[t] & ~PC_BITS == YIELDED else 0
        if lowest_pc(m) >= YIELDED:
            for warp in range(0, m.threads, 32):
                hold_meetings(m, warp, lowest > 0)  # a deadlock on a GPU
    elif lowest < EXITED:
        release_barrier(m)
    elif m.block + 1 < m.blocks:
        start_block(m)
    else:
        m.pause, m.pause_at = state.FINISHED, 0


@compiled
def regroup(m: Machine) -> None:
    """Make the threads at the lowest pc the active ones."""
    lowest = lowest_pc(m)
    if lowest >= YIELDED:
        unblock(m, lowest)
        lowest = lowest_pc(m)
    active, resume = row(m, state.ACTIVE), row(m, state.RESUME)
    first, last, count, rejoin = m.threads, 0, 0, YIELDED
    for t in range(m.threads):
        here = resume[t] == lowest
        active[t] = here
        first, last = min(first, t if here else 1024), max(last, t + 1 if here else 0)
        count, rejoin = count + here, min(rejoin, YIELDED if here else resume[t])
    m.pc, m.first, m.last, m.count, m.rejoin = lowest, first, last, count, rejoin


def run(address: int) -> None:
    """Run until the launch ends or Python is needed. `pause` then says which."""
    m = machine_at(address)
    m.pause = state.BREATHER
    while m.work < m.pause_at:
        if m.pc >= m.rejoin:
            if m.pc != STOPPED:
                park(m, m.pc)
            regroup(m)
        elif m.work - m.block_work > m.budget:
            m.pause, m.pause_at = state.OVER_BUDGET, 0
        else:
            ins = code(m, m.pc)
            m.pc += 1
            m.work += m.last - m.first + OVERHEAD
            m.steps += 1
            m.thread_steps += m.count
            call(ins.run, m, ins)
