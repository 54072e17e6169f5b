"""Puts what the engine found into words that a beginner can act on."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.cuda.debuginfo import local_symbol
from course.device.findings import Action, Cause, Finding, Kind, Space
from course.simulator import evidence, explain_wmma, tickets, unused_reads
from course.simulator.engine import state
from course.simulator.events import ACTIONS, Event, Stamp, unpack_stamp
from course.simulator.execution import MAX_OUTPUT, MAX_PRINTS, Execution
from course.simulator.explain_addresses import (
    bad_address,
    block_beside_tile,
    misaligned,
    overrun,
    past_row,
)
from course.simulator.explain_barriers import stop_at_barrier
from course.simulator.naming import block_running_at, position
from course.simulator.unset import origin_of
from course.system.words import amount

WARP_SIZE = 32
EVERY_THREAD = (
    "Every thread of the block must reach the same __syncthreads(), the same number of times. "
    "Keep it outside any `if` or loop whose test differs between threads."
)


def early_return(e: Event) -> Finding:
    absent_thread = e.other
    fork_site, barrier_site = divmod(e.detail, 2**32)
    fork, barrier = e.line_of(fork_site), e.line_of(barrier_site)
    finding = e.about_array(
        Cause.EARLY_RETURN,
        f"{e.name_thread(absent_thread).capitalize()} leaves here, before the barrier at line "
        f"{barrier}, so it never loaded its part of {e.array.title}. {e.access} at line "
        f"{e.line_of(e.site)} and gets garbage.",
        "A thread with no output of its own must still help to load the tiles. Let every thread "
        "run the whole loop, and guard only the loads and the final store.",
    )
    return replace(finding, line=fork, related_lines=(barrier, finding.line))


def unwritten(e: Event) -> Finding:
    array, allocation = e.array, e.array.allocation
    a_thread_missed_a_barrier = e.other >= 0
    if array.space == Space.SHARED and a_thread_missed_a_barrier:
        return early_return(e)
    if array.space == Space.SHARED:
        advice = (
            "Shared memory starts out as garbage. Every element that is read must first be written, "
            "with a zero if there is no real value for it, and a __syncthreads() must come between."
        )
    elif array.space == Space.LOCAL:
        advice = "Give it its first values, for example with `= {}`."
        if array.type.shape and e.run.threads > 1:
            advice = (
                "Each thread has its own copy of this array. If the block is meant to share it, declare "
                "it `__shared__`. Otherwise give it its first values, for example with `= {}`."
            )
    else:
        advice = evidence.fresh_memory_advice(e.run, array, e.address)
    message = f"{e.access}, which has not been written yet.{block_beside_tile(e)}"
    if allocation.line:
        message += f" {allocation.origin()}"
    return e.about_array(Cause.UNWRITTEN_READ, message, advice, allocation.written_at)


def advice_on_one_owner(e: Event, earlier: Stamp, block: int) -> str:
    """For two threads that use one element, of which at least one writes it."""
    launch = e.run.launch
    threads = evidence.unused_axes(e.run, e.site, "%tid", launch.block, e.thread, earlier.thread)
    blocks = evidence.unused_axes(e.run, e.site, "%ctaid", launch.grid, e.block, block)
    unused = [f"blockIdx.{axis}" for axis in blocks] or [f"threadIdx.{axis}" for axis in threads]
    mend = "Give each element to just one thread, or use an atomic such as atomicAdd."
    if e.array.is_scalar_at(e.address):
        return mend
    if unused:
        return (
            f"This index does not use {' or '.join(unused)}, so both get the same element. {mend}"
        )
    ask = "a thread past an edge reach this element, or is a row's length wrong in the index?"
    if Action.READS in (e.action, ACTIONS[earlier.action]):
        return (
            "If threads need their neighbours' old values, write to a second array. If several add "
            f"to one element, use atomicAdd. Otherwise, can {ask}"
        )
    return f"Can {ask} {mend}"


def assumes_lockstep(e: Event) -> bool:
    """For a race in a block: the old way to finish a reduction, with `volatile` and no barrier."""
    is_volatile = ".volatile" in e.run.program.steps[e.site].statement.opcode
    return is_volatile and unpack_stamp(e.other).thread // WARP_SIZE == e.thread // WARP_SIZE


def race(e: Event) -> Finding | None:
    earlier = unpack_stamp(e.other)
    line, action = e.line_of(earlier.site), ACTIONS[earlier.action]
    block = block_running_at(e.run, e.other)
    message = f"{e.access}, which {e.name_thread(earlier.thread)}"
    someone_reads = Action.READS in (action, e.action)
    if earlier.time >= state.IN_FLIGHT:
        cause = Cause.COPY_IN_FLIGHT
        message += f" is still copying to, in the background, since line {line}."
        advice = (
            "A copy is finished only when its thread has committed it and waited for its group. "
            "Other threads also need a __syncthreads() after that wait."
        )
    elif block != e.block:
        if action == Action.UPDATES and tickets.waits_for_ticket(
            e.run.program, earlier.site, e.site
        ):
            return None
        cause = Cause.RACE_BETWEEN_BLOCKS
        message += (
            f" of block {position(block, e.run.launch.grid)} {action} at line {line}. "
            "Blocks run in any order, so either may come first."
        )
        if not someone_reads or line == e.line_of(e.site):
            advice = f"No barrier works between blocks. {advice_on_one_owner(e, earlier, block)}"
        else:
            advice = (
                "No barrier works between blocks. If one needs what another makes, use two launches. "
                "If it needs the old value, write to a second array. Otherwise check both indices."
            )
        if e.run.machine["has_atomic"] and someone_reads:
            advice += " If an atomic announces the value, it needs a __threadfence() before it."
    else:
        cause = Cause.RACE_IN_BLOCK
        message += f" {action} at line {line}, with no barrier between. Either may come first."
        if Action.UPDATES in (action, e.action):
            advice = (
                "An atomic is not ordered with a plain access. Put __syncthreads() between the two."
            )
        elif not someone_reads:
            advice = advice_on_one_owner(e, earlier, block)
        elif assumes_lockstep(e):
            advice = (
                "`volatile` was enough while a warp always ran in step, and this often still works. "
                "Since Volta it may not. In each step, read, call __syncwarp(), write, and call it "
                "again. Or use __shfl_down_sync."
            )
        elif e.run.code["background"][earlier.site]:
            advice = "A thread waits only for its own copies. Put __syncthreads() after the wait."
        elif line == e.line_of(e.site):
            advice = (
                "If threads use each other's results, put __syncthreads() between one round's writes "
                "and the next round's reads. If they all add to one element, use atomicAdd."
            )
        elif e.action == Action.READS:
            advice = "Put __syncthreads() after the write, so that the value is there before anyone reads it."
        else:
            advice = "Put __syncthreads() after the read, so that everyone has finished with the old value."
    return e.about_array(cause, message, advice, line, other_action=action)


def unset_value(e: Event) -> Finding:
    origin = origin_of(e.detail, e.run.program.origins)
    line = origin.statement.place.line
    if origin.variable_key:
        cause = Cause.UNSET_VARIABLE
        variable = e.run.launch.module.variable(local_symbol(origin.variable_key))
        kind, name = variable.type, f"`{variable.name}`"
        source = f"{name}, which is declared at line {line} and has not been given a value"
        if kind.shape or kind.is_struct:
            part = "an element" if kind.shape else "a member"
            source = f"{part} of {name} that has not been given a value. {name} is declared at line {line}"
        start = "= {}" if kind.shape or kind.is_struct else "= 0"
        advice = f"Variables do not start at zero. Set it where it is declared, as with `{start}`."
        if kind.target and not kind.shape:
            advice = "A pointer has no memory of its own. Point it at an array before it is used."
    else:
        cause = Cause.ABSENT_LANE
        source = f"the shuffle at line {line}, which read a lane that took no part in it"
        advice = (
            "Keep every lane of the warp running until after the shuffle, with a neutral value."
        )
        if e.run.threads % WARP_SIZE:
            advice += f" A block of {amount(e.run.threads, 'thread')} also leaves its last warp short of lanes."
    return e.finding(cause, f"{e.who} uses a value that comes from {source}.", advice, line)


def zero_divisor(e: Event) -> Finding:
    message = f"{e.who} divides an integer by zero. A GPU carries on with a meaningless result."
    return e.finding(Cause.KERNEL_DIVIDES_BY_ZERO, message, "Test the divisor first.")


def split_barrier(e: Event) -> Finding:
    waiting, other_site = e.other, e.detail
    line = e.line_of(other_site)
    if e.run.program.steps[other_site].name == "loop":
        elsewhere = f"goes round the loop at line {line} without it"
    else:
        elsewhere = f"waits at a different one, at line {line}"
    message = f"{only_some_reach(e, waiting)} {e.who} {elsewhere}."
    return e.finding(Cause.SPLIT_BARRIER, message, EVERY_THREAD, line)


def skipped_barrier(e: Event) -> Finding | None:
    waiting, barrier_site = e.other, e.detail
    program = e.run.program
    # A thread may leave early, and may store something on its way out.
    if program.steps[e.site].statement.merged or not program.reaches(barrier_site, e.site):
        return None
    line = e.line_of(e.site)
    message = f"{only_some_reach(e, waiting)} {e.who} skips it and carries on at line {line}."
    return replace(e, site=barrier_site).finding(Cause.SKIPPED_BARRIER, message, EVERY_THREAD, line)


def only_some_reach(e: Event, waiting: int) -> str:
    return f"Only {waiting} of the block's {e.run.threads} threads reach this barrier."


def bad_mask(e: Event) -> Finding:
    culprit, mask = e.other, e.detail
    if culprit == e.thread:
        problem = "does not name its own lane"
    else:
        lane = culprit % WARP_SIZE
        problem = f"names lane {lane}, but {e.name_thread(culprit)} never arrives with that mask"
    return e.finding(
        Cause.WRONG_MASK,
        f"{e.who} uses the mask {mask:#010x}, which {problem}.",
        "The mask must name just the lanes that make this call, and all of them must make it.",
    )


def part_of_warp(e: Event) -> Finding:
    absent_thread = e.other
    opcode = e.run.program.steps[e.site].statement.opcode
    name = explain_wmma.function_of(opcode) or opcode.partition(".")[0]
    if absent_thread < e.run.threads:
        absent = f"{e.name_thread(absent_thread)} does not"
    else:
        absent = f"it has no lane {absent_thread % WARP_SIZE}"
    return e.finding(
        Cause.PART_OF_WARP,
        f"{e.who} runs {name}, which needs all {WARP_SIZE} lanes of its warp, but {absent}.",
        "Launch whole warps, and keep every lane running. An `if` around it must have the same "
        "answer for all the lanes of a warp.",
    )


def early_stop(e: Event, kind: Kind, condition: str) -> Finding:
    run, m = e.run, e.run.machine
    if kind == Kind.ASSERTION and condition:
        return e.finding(Cause.FAILED_ASSERT, f"{e.who} fails the assertion `{condition}`.", "")
    if kind == Kind.ASSERTION:
        return e.finding(Cause.TRAP, f"{e.who} stops the kernel with a trap.", "")
    if kind == Kind.BARRIER:
        return stop_at_barrier(e)
    if kind == Kind.OUTPUT:
        return e.finding(
            Cause.KERNEL_FLOODS,
            f"The kernel has printed more than {MAX_PRINTS:,} times or {MAX_OUTPUT:,} characters, "
            "and was stopped.",
            "Print from one thread only, and check that its loops end.",
        )
    # The outermost loop that is still turning is the one that never ends. The optimiser may have
    # left that loop no line of its own, hence "or one around it".
    turning = np.flatnonzero(run.code["last_taken"] > m["work"] - m["budget"] // 2)
    if len(turning):
        e.site = int(turning[-1])
    return e.finding(
        Cause.ENDLESS_KERNEL,
        f"{e.who} is still in this loop, or one around it, after its block has run "
        f"{m['budget']:,} instructions.",
        "Check that the loop's variable moves towards its limit. If the loop is only very long, "
        "share the work among more blocks or use smaller inputs.",
    )


EXPLAINERS: dict[int, Callable[[Event], Finding | None]] = {
    state.LANES_DIFFER: explain_wmma.lanes_differ,
    state.OVERRUN: overrun, state.BAD_ADDRESS: bad_address, state.MISALIGNED: misaligned,
    state.PAST_ROW: past_row,
    state.SPLIT_BARRIER: split_barrier, state.SKIPPED_BARRIER: skipped_barrier,
    state.BAD_MASK: bad_mask, state.PART_OF_WARP: part_of_warp,
    state.RACE: race, state.UNWRITTEN: unwritten,
    state.UNSET_VALUE: unset_value, state.ZERO_DIVISOR: zero_divisor,
}  # fmt: skip


def merge_key(finding: Finding) -> tuple[Any, ...]:
    """Equal for repeats of one mistake. A race is the same whichever of its lines ran first."""
    lines = {finding.line, *finding.related_lines} if finding.kind == Kind.RACE else {finding.line}
    return finding.kind, finding.file, frozenset(lines), finding.array


def explain_events(
    run: Execution, tags: unused_reads.Tags | None = None
) -> list[tuple[Finding, Event]]:
    """Causes come before their effects, and repeats at one line become one finding."""
    stop = []
    if run.stopped:
        kind, thread, condition = run.stopped
        pc, block, moment = (int(run.machine[name]) for name in ("pc", "block", "steps"))
        last = Event(run, max(pc - 1, 0), count=1, block=block, thread=thread, moment=moment)
        stop.append((early_stop(last, kind, condition), last))
    counts = run.findings["count"]
    if not counts.any():
        return stop
    merged: dict[tuple[Any, ...], tuple[Finding, Event]] = {}
    columns: dict[tuple[Any, ...], int] = {}
    for column, explainer in EXPLAINERS.items():
        if column == state.UNWRITTEN and unused_reads.are_harmless(run, tags or {}):
            continue
        for site in map(int, np.flatnonzero(counts[:, column])):
            event = Event(run, site, *run.findings[site, column].item())
            if not (finding := explainer(event)):
                continue
            finding = explain_wmma.reworded(finding, event)
            key = merge_key(finding)
            if finding.cause == Cause.RACE_IN_BLOCK and assumes_lockstep(event):
                key = (finding.cause, finding.array)  # its unrolled steps are one mistake
            if key not in merged:
                merged[key], columns[key] = (finding, event), column
            elif column == columns[key]:  # two kinds of check may see the same access
                first, first_event = merged[key]
                merged[key] = replace(first, count=first.count + finding.count), first_event
    return stop + list(merged.values())


def explain(run: Execution, tags: unused_reads.Tags) -> list[Finding]:
    return [finding for finding, _ in explain_events(run, tags)]
