"""Says why a launch was stopped at a barrier for part of a block, or for the whole grid."""

from typing import TYPE_CHECKING

from course.device.findings import Cause, Finding
from course.simulator.engine import phases, state
from course.simulator.naming import position
from course.system.words import amount

if TYPE_CHECKING:
    from course.simulator.events import Event

COUNT_ADVICE = "Its count must be the number of arrivals in each phase."


def stop_at_barrier(e: "Event") -> Finding:
    if e.run.machine["pause"] == state.BARRIER_FAULT:
        return faulty_barrier(e)
    return absent_block(e) if e.run.launch.cooperative else ordinary_launch(e)


def ordinary_launch(e: "Event") -> Finding:
    return e.finding(
        Cause.NOT_COOPERATIVE,
        f"{e.who} waits for the whole grid, but the launch is not a cooperative one. "
        "A GPU stops the kernel here.",
        "Launch it with cudaLaunchCooperativeKernel, which runs all its blocks at once. "
        "Or split the kernel in two at this line.",
    )


def absent_block(e: "Event") -> Finding:
    arrived, grid = e.run.turns.arrived, e.run.launch.grid
    absent = min(set(range(len(arrived) + 1)) - arrived.keys())
    e.block, parked = next(iter(arrived.items()))
    e.site, e.thread = parked.site, parked.thread
    return e.finding(
        Cause.ENDLESS_WAIT,
        f"{e.who} waits here for the whole grid, but block {position(absent, grid)} has returned. "
        "A GPU would wait for ever.",
        "Every block must make each grid.sync(), even one that has no work. "
        "Guard the work with an `if`, and do not return early.",
    )


def faulty_barrier(e: "Event") -> Finding:
    machine = e.run.machine
    e.site, e.thread = int(machine["user_site"]), int(machine["user_thread"])
    if machine["barrier_fault"] == phases.NOT_SET_UP:
        return e.finding(
            Cause.BAD_BARRIER,
            f"{e.who} uses a barrier that has not been set up.",
            "One thread must call init() on it, and a __syncthreads() must come before its first use.",
        )
    barrier = e.run.barriers[machine["used_barrier"]]
    key, expected, pending = (int(barrier[name]) for name in ("key", "expected", "pending"))
    if machine["barrier_fault"] == phases.BAD_COUNT:
        rule = "a multiple of 32" if key < 0 else f"from 1 to {phases.MAX_COUNT:,}"
        message = f"{e.who} gives a barrier the count {expected:,}, which must be {rule}."
        return e.finding(Cause.BAD_BARRIER, message, COUNT_ADVICE)
    if machine["barrier_fault"] == phases.OVERTAKEN:
        return e.finding(
            Cause.BAD_BARRIER,
            f"{e.who} uses a barrier that has had more arrivals than the {expected:,} it expects, "
            "and so has gone on without some threads.",
            f"{COUNT_ADVICE} The block has {amount(e.run.threads, 'thread')}.",
        )
    return e.finding(
        Cause.ENDLESS_WAIT,
        f"{e.who} waits here for a barrier that expects {expected:,} arrivals and has had "
        f"{expected - pending:,}. Every other thread is waiting too or has returned, so a GPU "
        "would wait for ever.",
        f"{COUNT_ADVICE} The block has {amount(e.run.threads, 'thread')}. "
        "Check that each one which is counted arrives in every phase.",
    )
