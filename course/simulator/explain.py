"""Puts what the engine found into words that a beginner can act on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from course.cuda.debuginfo import local_symbol
from course.cuda.instrument import UNNAMED
from course.device.findings import Action, Cause, Finding, Kind, Space, other_lines
from course.simulator import explain_wmma
from course.simulator.engine import state
from course.simulator.execution import MAX_OUTPUT, MAX_PRINTS, Execution
from course.simulator.explain_barriers import stop_at_barrier
from course.simulator.naming import Array, array_at, block_running_at, position, subscript
from course.simulator.sizes import amount, partly_filled_advice

WARP_SIZE = 32
ACTIONS = {
    state.READ: Action.READS,
    state.WRITE: Action.WRITES,
    state.ATOMIC: Action.UPDATES,
    state.SWAP: Action.UPDATES,
}
EVERY_THREAD = (
    "Every thread of the block must reach the same __syncthreads(), the same number of times. "
    "Keep it outside any `if` or loop whose test differs between threads."
)


class Stamp(NamedTuple):
    """An earlier access, as the race check recorded it."""

    time: int
    site: int
    action: int
    thread: int


def unpack_stamp(packed: int) -> Stamp:
    time, rest = divmod(packed, 2**state.TIME_SHIFT)
    site, rest = divmod(rest, 2**state.SITE_SHIFT)
    action, thread = divmod(rest, 2**state.ACTION_SHIFT)
    return Stamp(time, site, action, thread)


@dataclass
class Event:
    """The first time that one instruction went wrong in one way.

    The engine has two spare numbers for particulars, `other` and `detail`. Each explainer that
    uses them starts by naming what they hold.
    """

    run: Execution
    site: int
    count: int
    block: int
    thread: int
    address: int = 0
    other: int = 0
    detail: int = 0
    moment: int = 0

    def line_of(self, site: int) -> int:
        return self.run.program.steps[site].statement.place.line

    def name_thread(self, thread: int) -> str:
        return f"thread {position(thread, self.run.launch.block)}"

    @property
    def who(self) -> str:
        block = position(self.block, self.run.launch.grid)
        return f"{self.name_thread(self.thread)} of block {block}".capitalize()

    @property
    def action(self) -> Action:
        return ACTIONS[self.run.code["action"][self.site]]

    @property
    def array(self) -> Array:
        array = array_at(self.run, self.address)
        assert array
        return array

    @property
    def access(self) -> str:
        """Such as "Thread 3 of block 0 reads `x[3]`"."""
        return f"{self.who} {self.action} {self.array.element(self.address)}"

    def finding(
        self, cause: Cause, message: str, advice: str, *related: int, **facts: Any
    ) -> Finding:
        file, line = self.run.program.steps[self.site].statement.place
        others = other_lines(line, related)
        line = line or self.run.launch.kernel.line
        return Finding(cause, file, line, message, advice, others, self.count, **facts)

    def about_array(
        self, cause: Cause, message: str, advice: str, *related: int, **facts: Any
    ) -> Finding:
        """A finding with the facts that `access` puts into words."""
        array = self.array
        return self.finding(
            cause,
            message,
            advice,
            *related,
            array.allocation.line,
            array=array.name,
            element=array.element(self.address).replace("`", ""),
            is_scalar=array.is_scalar_at(self.address),
            space=Space(array.space),
            action=self.action,
            **facts,
        )


def bad_address(e: Event) -> Finding:
    if not array_at(e.run, e.address):
        if 0 <= e.address < 1 << state.SMALL_BITS:
            message = f"{e.who} {e.action} through a null pointer (address {e.address:#x})."
            return e.finding(Cause.NULL_ACCESS, message, "Give the pointer memory from cudaMalloc.")
        return e.finding(
            Cause.HOST_ADDRESS,
            f"{e.who} {e.action} address {e.address % 2**64:#x}, which is not device memory.",
            "A kernel cannot follow a host pointer. Pass it memory from cudaMalloc, also for "
            "pointers inside structs and arrays.",
        )
    array, ins = e.array, e.run.code[e.site]
    if (freed := array.allocation.freed_at) is not None:
        message = f"{e.access}, which was freed at line {freed}."
        return e.about_array(Cause.KERNEL_USES_FREED, message, "Free it after its last use.", freed)
    at = e.address - array.allocation.address
    if 0 <= at <= array.allocation.size - ins["size"] * ins["count"]:
        message = f"{e.access}, but this instruction cannot do that in {array.space} memory."
        return e.about_array(
            Cause.WRONG_SPACE, message, "Constant memory is read-only in a kernel."
        )
    if at >= 0:  # a wide access may start inside; name the first element that is not
        e.address = max(e.address, array.start + array.length * array.type.size)
    message = f"{e.access}, but {array.extent()}."
    if array.allocation.line:
        message += f" {array.allocation.origin()}"
        advice = (
            f"Check the index, and the size at line {array.allocation.line}: it counts bytes, "
            f"{array.type.size} for each element."
        )
    elif array.space == Space.SHARED and not array.type.shape and array.length != 1:
        advice = (
            "The launch's third setting, after grid and block, sets this array's size in bytes."
        )
    elif array.space == Space.GLOBAL:
        advice = (
            "Check how the index is built, and guard the access with an `if` on each of its parts."
        )
    else:
        advice = "Check the index against the size in the array's declaration."
    return e.about_array(Cause.INDEX_OUTSIDE, message, advice)


def misaligned(e: Event) -> Finding:
    ins = e.run.code[e.site]
    size = int(max(ins["size"] * ins["count"], ins["alignment"]))
    return e.about_array(
        Cause.MISALIGNED_ACCESS,
        f"{e.who} {e.action} {size} bytes at once from {e.array.element(e.address)}, which is "
        f"{amount(e.address % size, 'byte')} past a multiple of {size}. A GPU stops the kernel here.",
        f"Use a wide access only at an address that is a multiple of {size} bytes: pad each row to "
        "such a length, or take the elements one by one.",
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
        advice = (
            "Each thread has its own copy of this array. If the block is meant to share it, declare "
            "it `__shared__`. Otherwise give it its first values, for example with `= {}`."
        )
    else:
        advice = "New device memory holds garbage. Copy or store values there before reading it."
    message = f"{e.access}, which has not been written yet."
    if not allocation.line:
        return e.about_array(Cause.UNWRITTEN_READ, message, advice)
    message += f" {allocation.origin()}"
    advice = partly_filled_advice(allocation, array.type.size) or advice
    return e.about_array(Cause.UNWRITTEN_READ, message, advice, allocation.written_at)


def race(e: Event) -> Finding:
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
        cause = Cause.RACE_BETWEEN_BLOCKS
        message += (
            f" of block {position(block, e.run.launch.grid)} {action} at line {line}. "
            "Blocks run in any order, so either may come first."
        )
        advice = (
            "No barrier works between blocks. Give each element to just one thread: does the index "
            "use blockIdx, and can a thread past an edge reach it? Or use atomicAdd, or two launches."
        )
        if e.run.machine["has_atomic"] and someone_reads:
            advice += " If an atomic announces the value, it needs a __threadfence() before it."
    else:
        cause = Cause.RACE_IN_BLOCK
        message += f" {action} at line {line}, with no barrier between. Either may come first."
        if not someone_reads:
            advice = "Give each element to just one thread, or use an atomic such as atomicAdd."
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
    origin = e.run.program.origins[e.detail - 1]  # counted from 1, since 0 marks a set value
    line = origin.statement.place.line
    if origin.name == "unset":
        cause = Cause.UNSET_VARIABLE
        name = e.run.launch.module.variable(local_symbol(origin.variable_key)).name
        source = f"`{name}`, which is declared at line {line} and has not been given a value"
        advice = "Variables do not start at zero. Set it where it is declared: `= 0`, or `= {}` for an array."
    else:
        cause = Cause.ABSENT_LANE
        source = f"the shuffle at line {line}, which read a lane that took no part in it"
        advice = (
            "Keep every lane of the warp running until after the shuffle, with a neutral value."
        )
    return e.finding(cause, f"{e.who} uses a value that comes from {source}.", advice, line)


def overrun(e: Event) -> Finding | None:
    """Of a local array, which may live in registers. `address` counts from the array's start."""
    array_number = e.detail
    if array_number == UNNAMED:
        sites = np.flatnonzero(e.run.findings["count"][:, state.BAD_ADDRESS])
        if e.line_of(e.site) in map(e.line_of, sites.tolist()):
            return None  # the access itself was made, and its finding says more
        message = f"{e.who} goes outside an array here, through a pointer or a reference to it."
        advice = "Compare the index with the size of the array that was passed in."
        return e.finding(Cause.LOCAL_POINTER_OUTSIDE, message, advice, space=Space.LOCAL)
    variable = e.run.launch.module.variable(local_symbol(str(array_number)))
    element = subscript(variable.name, e.address // variable.type.size, variable.type.shape)
    declared = variable.name + "".join(f"[{size}]" for size in variable.type.shape)
    return e.finding(
        Cause.LOCAL_INDEX_OUTSIDE,
        f"{e.who} uses {element}, which is outside an array declared as `{declared}`.",
        "Indices run from 0 to one less than the size.",
        variable.line,
        array=variable.name,
        space=Space.LOCAL,
    )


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
        "Launch whole warps, and keep every lane running: guard only the loads and the stores.",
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
    state.SPLIT_BARRIER: split_barrier, state.SKIPPED_BARRIER: skipped_barrier,
    state.BAD_MASK: bad_mask, state.PART_OF_WARP: part_of_warp,
    state.RACE: race, state.UNWRITTEN: unwritten,
    state.UNSET_VALUE: unset_value, state.ZERO_DIVISOR: zero_divisor,
}  # fmt: skip


def merge_key(finding: Finding) -> tuple[Any, ...]:
    """Equal for repeats of one mistake. A race is the same whichever of its lines ran first."""
    lines = {finding.line, *finding.related_lines} if finding.kind == Kind.RACE else {finding.line}
    return finding.kind, finding.file, frozenset(lines), finding.array


def explain_events(run: Execution) -> list[tuple[Finding, Event]]:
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
    for column, explainer in EXPLAINERS.items():
        for site in map(int, np.flatnonzero(counts[:, column])):
            event = Event(run, site, *run.findings[site, column].item())
            if not (finding := explainer(event)):
                continue
            finding = explain_wmma.reworded(finding, event)
            key = merge_key(finding)
            is_counted_as_overrun = column == state.BAD_ADDRESS and finding.space == Space.LOCAL
            if key not in merged:
                merged[key] = finding, event
            elif not is_counted_as_overrun:
                first, first_event = merged[key]
                merged[key] = replace(first, count=first.count + finding.count), first_event
    return stop + list(merged.values())


def explain(run: Execution) -> list[Finding]:
    return [finding for finding, _ in explain_events(run)]
