"""Branches, barriers, and the loop that runs blocks.

Threads at the same instruction run together, and those at the lowest one go first. The code is laid
out so that this makes them join again as early as they can.
"""

from course.simulator.engine import phases, state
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
    wipe_at,
)
from course.simulator.engine.state import (
    AT_BARRIER,
    AT_PHASE,
    EXITED,
    NO,
    NOTHING,
    PC_BITS,
    STOPPED,
    WARP_SIZE,
    YES,
    YIELDED,
    Instruction,
    Machine,
)
from course.simulator.engine.warps import hold_meetings, reason_of

OVERHEAD = 4  # what an instruction costs beyond its threads
PATIENCE = 16  # turns of a spin loop before other threads get to run

WIPE_BYTES = state.WIPE.itemsize


@inlined
def park(machine: Machine, at: int) -> None:
    """Set the active threads aside, to go on from `at`."""
    active = row(machine, state.ACTIVE)
    resume = row(machine, state.RESUME)
    for thread in range(machine.first, machine.last):
        resume[thread] = at if active[thread] else resume[thread]
    machine.pc = STOPPED


def jump(machine: Machine, ins: Instruction) -> None:
    machine.pc = ins.target


def branch(machine: Machine, ins: Instruction) -> None:
    """Jump where the predicate equals `jump_if`."""
    active = row(machine, state.ACTIVE)
    predicate = row(machine, ins.sources[0])
    wanted = ins.jump_if != 0
    taken = 0
    for thread in range(machine.first, machine.last):
        is_active, would_jump = active[thread] != 0, (predicate[thread] != 0) == wanted
        if is_active and would_jump:
            taken += 1
    if taken == machine.count:
        machine.pc = ins.target
    elif taken:
        resume = row(machine, state.RESUME)
        fork = row(machine, state.FORK)
        for thread in range(machine.first, machine.last):
            if active[thread]:
                resume[thread] = ins.target if (predicate[thread] != 0) == wanted else machine.pc
                fork[thread] = ins.site
        machine.pc = STOPPED


def loop(machine: Machine, ins: Instruction) -> None:
    """The one jump back to the top of a loop."""
    ins.last_taken = machine.work
    if machine.waiting and ins.target <= machine.barrier < ins.site and not machine.has_yielded:
        report(
            machine,
            machine.barrier,
            state.SPLIT_BARRIER,
            machine.first,
            NOTHING,
            machine.waiting,
            ins.site,
        )
    machine.pc = ins.target
    if ins.only_waits:
        machine.has_yielded = 1
        park(machine, ins.target + AT_PHASE)
    elif ins.may_spin:
        machine.spins += 1
        if machine.spins >= PATIENCE:
            machine.spins, machine.has_yielded = 0, 1
            park(machine, ins.target + YIELDED)


def barrier(machine: Machine, ins: Instruction) -> None:
    if machine.waiting and machine.barrier != ins.site:
        report(
            machine,
            machine.barrier,
            state.SPLIT_BARRIER,
            machine.first,
            NOTHING,
            machine.waiting,
            ins.site,
        )
    active = row(machine, state.ACTIVE)
    vote = row(machine, ins.sources[0])
    offered = row(machine, state.OFFERED)
    for thread in range(machine.first, machine.last):
        offered[thread] = vote[thread] if active[thread] else offered[thread]
    machine.waiting += machine.count
    machine.barrier = ins.site
    park(machine, machine.pc + AT_BARRIER)


def end_turn(machine: Machine, ins: Instruction) -> None:
    """The block has reached a barrier for the whole grid: see turns.py."""
    machine.pause, machine.pause_at = state.AT_GRID_BARRIER, 0


def leave(machine: Machine, ins: Instruction) -> None:
    park(machine, EXITED)


def fence(machine: Machine, ins: Instruction) -> None:
    machine.now += 1
    longs_at(machine.fences)[machine.block] = machine.now


def acquire(machine: Machine, ins: Instruction) -> None:
    """After an atomic or volatile read, this block may have seen any fence passed so far."""
    machine.acquired, machine.acquired_fence = 1, longs_at(machine.fences)[machine.block]


def require(machine: Machine, ins: Instruction) -> None:
    """Report a finding for the threads whose first operand is not zero."""
    active = row(machine, state.ACTIVE)
    fault = row(machine, ins.sources[0])
    value = row(machine, ins.sources[1])
    for thread in range(machine.first, machine.last):
        if active[thread] and fault[thread]:
            report(machine, ins.site, ins.finding, thread, value[thread], NOTHING, fault[thread])


def host_call(machine: Machine, ins: Instruction) -> None:
    machine.pause, machine.pause_at = state.HOST_CALL, 0


@compiled
def release_barrier(machine: Machine) -> None:
    resume = row(machine, state.RESUME)
    offered = row(machine, state.OFFERED)
    stored = row(machine, state.STORED)
    votes = 0
    for thread in range(machine.threads):
        if resume[thread] != EXITED and offered[thread] != 0:
            votes += 1
    for thread in range(machine.threads):
        if resume[thread] != EXITED:
            resume[thread] &= PC_BITS
            row(machine, state.BALLOT)[thread] = votes
            row(machine, state.MEMBERS)[thread] = machine.waiting
        elif (
            machine.absent_thread < 0 and not stored[thread]
        ):  # it may have left its part of a tile unloaded
            machine.absent_thread, machine.absent_barrier = thread, machine.barrier
    opened = code(machine, machine.barrier)
    opened.releases += 1
    opened.absentees += machine.threads - machine.waiting
    machine.now += 1
    machine.epoch_start, machine.waiting, machine.has_yielded = machine.now, 0, 0


@inlined
def fill(machine: Machine, index: int, value: int) -> None:
    values = row(machine, index)
    for thread in range(machine.threads):
        values[thread] = value


@inlined
def place_block(machine: Machine, block: int) -> None:
    rest, x = divmod(block, machine.grid_x)
    z, y = divmod(rest, machine.grid_y)
    for index, value in ((state.BLOCK_X, x), (state.BLOCK_Y, y), (state.BLOCK_Z, z)):
        if row(machine, index)[0] != value:
            fill(machine, index, value)


@compiled
def start_block(machine: Machine) -> None:
    if machine.has_background:
        land(machine, pending=NOTHING, everyone=YES)
    machine.block += 1
    if machine.block == machine.pause_block:
        machine.pause, machine.pause_at = state.AT_BLOCK, 0
    machine.now += 1
    machine.block_start = machine.epoch_start = longs_at(machine.block_starts)[machine.block] = (
        machine.now
    )
    machine.block_work, machine.absent_thread = machine.work, -1
    machine.waiting = machine.spins = machine.has_yielded = machine.acquired = (
        machine.acquired_fence
    ) = 0
    machine.barrier_count = machine.readings = 0
    place_block(machine, machine.block)
    for index in (state.RESUME, state.STORED, state.GROUPS):
        fill(machine, index, NOTHING)
    for index in range(machine.wipe_count):
        wipe = wipe_at(machine.wipes + index * WIPE_BYTES)
        memory, filling = bytes_at(wipe.start), wipe.byte
        for at in range(wipe.size):
            memory[at] = filling


@inlined
def lowest_pc(machine: Machine) -> int:
    resume = row(machine, state.RESUME)
    lowest = EXITED
    for thread in range(machine.threads):
        lowest = min(lowest, resume[thread])
    return lowest


def settle_meetings(machine: Machine, _: Instruction) -> None:
    """Called by its address, so that a kernel with no meetings does not wait for it to be built."""
    for warp in range(0, machine.threads, WARP_SIZE):
        hold_meetings(machine, warp, force=NO)
    if reason_of(lowest_pc(machine)) == state.AT_MEETING:  # nobody can run: a GPU has a deadlock
        for warp in range(0, machine.threads, WARP_SIZE):
            hold_meetings(machine, warp, force=YES)


@compiled
def unblock(machine: Machine, lowest: int) -> None:
    """No thread is ready. Wake those that can go on, or else start the next block."""
    resume = row(machine, state.RESUME)
    if lowest < AT_BARRIER:
        for thread in range(machine.threads):
            waiting_for = reason_of(resume[thread])
            if waiting_for == YIELDED or (waiting_for == AT_PHASE and machine.a_phase_has_ended):
                resume[thread] -= waiting_for
        machine.a_phase_has_ended = 0
        if machine.settle_meetings:
            call(machine.settle_meetings, machine, code(machine, NOTHING))
        if reason_of(lowest_pc(machine)) == AT_PHASE:  # still nobody can run: a GPU has a deadlock
            machine.barrier_fault = phases.NEVER_ENDS
            machine.pause, machine.pause_at = state.BARRIER_FAULT, 0
    elif lowest < EXITED:
        release_barrier(machine)
    elif machine.block + 1 < machine.blocks:
        start_block(machine)
    else:
        machine.pause, machine.pause_at = state.FINISHED, 0


@compiled
def regroup(machine: Machine) -> None:
    """Make the threads at the lowest pc the active ones."""
    lowest = lowest_pc(machine)
    if lowest >= YIELDED:
        unblock(machine, lowest)
        lowest = lowest_pc(machine)
    active = row(machine, state.ACTIVE)
    resume = row(machine, state.RESUME)
    threads = machine.threads
    first = threads
    last = 0
    count = 0
    rejoin = YIELDED
    for thread in range(threads):
        # Written without branches, so that the loop vectorises.
        own = resume[thread]
        here = own == lowest
        active[thread] = 1 if here else 0
        count += 1 if here else 0
        first = min(first, thread if here else threads)
        last = max(last, thread + 1 if here else 0)
        rejoin = min(rejoin, YIELDED if here else own)
    machine.pc = lowest
    machine.first = first
    machine.last = last
    machine.count = count
    machine.rejoin = rejoin


def run(address: int) -> None:
    """Run until the launch ends or Python is needed. `pause` then says which."""
    machine = machine_at(address)
    machine.pause = state.BREATHER
    while machine.work < machine.pause_at:
        if machine.pc >= machine.rejoin:
            if machine.pc != STOPPED:
                park(machine, machine.pc)
            regroup(machine)
        elif machine.work - machine.block_work > machine.budget:
            machine.pause, machine.pause_at = state.OVER_BUDGET, 0
        else:
            ins = code(machine, machine.pc)
            machine.pc += 1
            machine.work += machine.last - machine.first + OVERHEAD
            machine.steps += 1
            machine.thread_steps += machine.count
            call(ins.run, machine, ins)
