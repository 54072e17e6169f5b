"""Puts what the engine found into words that a beginner can act on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course.cuda.debuginfo import local_symbol
from course.cuda.instrument import UNNAMED
from course.device.findings import Finding
from course.simulator.engine import state
from course.simulator.execution import MAX_OUTPUT, Execution
from course.simulator.naming import Array, array_at, block_running_at, position, subscript
from course.simulator.sizes import amount, size_advice

ACTIONS = ("reads", "writes", "updates", "updates")
EVERY_THREAD = (
    "Every thread of the block must reach the same __syncthreads(), the same number of times. "
    "Keep it outside any `if` or loop whose test differs between threads."
)


@dataclass
class Event:
    """The first time that one instruction went wrong in one way."""

    run: Execution
    site: int
    count: int
    block: int
    thread: int
    address: int = 0
    other: int = 0
    detail: int = 0

    def line_of(self, site: int) -> int:
        return self.run.program.steps[site].statement.place.line

    def name_thread(self, thread: int) -> str:
        return f"thread {position(thread, self.run.launch.block)}"

    @property
    def who(self) -> str:
        block = position(self.block, self.run.launch.grid)
        return f"{self.name_thread(self.thread)} of block {block}".capitalize()

    @property
    def action(self) -> str:
        return ACTIONS[self.run.code["mode"][self.site]]

    @property
    def array(self) -> Array:
        array = array_at(self.run, self.address)
        assert array
        return array

    @property
    def deed(self) -> str:
        return f"{self.who} {self.action} {self.array.element(self.address)}"

    def finding(self, kind: str, message: str, advice: str, *related: int) -> Finding:
        file, line = self.run.program.steps[self.site].statement.place
        others = tuple(dict.fromkeys(other for other in related if other not in (0, line)))
        return Finding(
            kind, file, line or self.run.launch.kernel.line, message, advice, others, self.count
        )

    def about_array(self, kind: str, message: str, advice: str, *related: int) -> Finding:
        allocation = self.array.allocation
        if allocation.line and kind in ("out-of-bounds", "uninitialised"):
            message += f" {allocation.origin()}"
            advice = size_advice(allocation, self.array.type.size, kind) or advice
            related += (allocation.written_at,) * (kind == "uninitialised")
        finding = self.finding(kind, message, advice, *related, allocation.line)
        element = self.array.element(self.address).strip("`")
        return replace(
            finding,
            element=element,
            array=self.array.name,
            space=self.array.space,
            action=self.action,
        )


def bad_address(e: Event) -> Finding:
    if not array_at(e.run, e.address):
        if 0 <= e.address < 1 << state.SMALL_BITS:
            message = f"{e.who} {e.action} through a null pointer (address {e.address:#x})."
            return e.finding("null-pointer", message, "Give the pointer memory from cudaMalloc.")
        return e.finding(
            "pointer-space",
            f"{e.who} {e.action} address {e.address % 2**64:#x}, which is not device memory.",
            "A kernel cannot follow a host pointer. Pass it memory from cudaMalloc, also for "
            "pointers inside structs and arrays.",
        )
    array, ins = e.array, e.run.code[e.site]
    if (freed := array.allocation.freed_at) is not None:
        message = f"{e.deed}, which was freed at line {freed}."
        return e.about_array("use-after-free", message, "Free it after its last use.", freed)
    at = e.address - array.allocation.address
    if 0 <= at <= array.allocation.size - ins["size"] * ins["count"]:
        message = f"{e.deed}, but this instruction cannot do that in {array.space} memory."
        return e.about_array("pointer-space", message, "Constant memory is read-only in a kernel.")
    if at >= 0:  # a wide access may start inside; name the first element that is not
        e.address = max(e.address, array.start + array.length * array.type.size)
    if array.space == "shared" and not array.type.shape and array.length != 1:
        advice = (
            "The launch's third setting, after grid and block, sets this array's size in bytes."
        )
    elif array.space == "global":
        advice = (
            "Check how the index is built, and guard the access with an `if` on each of its parts."
        )
    else:
        advice = "Check the index against the size in the array's declaration."
    return e.about_array("out-of-bounds", f"{e.deed}, but {array.extent()}.", advice)


def misaligned(e: Event) -> Finding:
    ins = e.run.code[e.site]
    size = int(max(ins["size"] * ins["count"], ins["alignment"]))
    return e.about_array(
        "misaligned",
        f"{e.who} {e.action} {size} bytes at once from {e.array.element(e.address)}, which is "
        f"{amount(e.address % size, 'byte')} past a multiple of {size}. A GPU stops the kernel here.",
        f"Use a wide access only at an address that is a multiple of {size} bytes: pad each row to "
        "such a length, or take the elements one by one.",
    )


def unwritten(e: Event) -> Finding:
    message = f"{e.deed}, which has not been written yet."
    if e.array.space == "shared" and e.other >= 0:
        fork, barrier = e.line_of(e.detail >> 32), e.line_of(e.detail & state.PC_BITS)
        finding = e.about_array(
            "barrier",
            f"{e.name_thread(e.other).capitalize()} leaves here, before the barrier at line {barrier}, so it "
            f"never loaded its part of {e.array.title}. {e.deed} at line {e.line_of(e.site)} and gets garbage.",
            "A thread with no output of its own must still help to load the tiles. Let every thread "
            "run the whole loop, and guard only the loads and the final store.",
            *(fork, barrier),
        )
        return replace(finding, line=fork, related_lines=(barrier, finding.line))
    advice = {
        "shared": "Shared memory starts out as garbage. Every element that is read must first be "
        "written, with a zero if there is no real value for it, and a __syncthreads() must come between.",
        "local": "Each thread has its own copy of this array. If the block is meant to share it, declare it "
        "`__shared__`. Otherwise give it its first values, for example with `= {}`.",
    }.get(
        e.array.space,
        "New device memory holds garbage. Copy or store values there before reading it.",
    )
    return e.about_array("uninitialised", message, advice)


def race(e: Event) -> Finding:
    site = (e.other >> state.SITE_SHIFT) % state.MAX_SITES
    line = e.line_of(site)
    action, thread = ACTIONS[e.other >> state.MODE_SHIFT & 3], e.other & 1023
    block = block_running_at(e.run, e.other)
    message = f"{e.deed}, which {e.name_thread(thread)}"
    if e.other >> state.TIME_SHIFT >= state.IN_FLIGHT:
        message += f" is still copying to, in the background, since line {line}."
        advice = (
            "A copy is finished only when its thread has committed it and waited for its group. "
            "Other threads also need a __syncthreads() after that wait."
        )
        return replace(e.about_array("unfinished-copy", message, advice, line), other_action=action)
    if block != e.block:
        message += (
            f" of block {position(block, e.run.launch.grid)} {action} at line {line}. "
            "Blocks run in any order, so either may come first."
        )
        advice = (
            "No barrier works between blocks. Give each element to just one thread: does the index "
            "use blockIdx, and can a thread past an edge reach it? Or use atomicAdd, or two launches."
        )
        if e.run.machine["has_atomic"] and "reads" in (action, e.action):
            advice += " If an atomic announces the value, it needs a __threadfence() before it."
    else:
        message += f" {action} at line {line}, with no barrier between. Either may come first."
        if "reads" not in (action, e.action):
            advice = "Give each element to just one thread, or use an atomic such as atomicAdd."
        elif e.run.code["background"][site]:
            advice = "A thread waits only for its own copies. Put __syncthreads() after the wait."
        elif line == e.line_of(e.site):
            advice = (
                "If threads use each other's results, put __syncthreads() between one round's writes "
                "and the next round's reads. If they all add to one element, use atomicAdd."
            )
        elif e.action == "reads":
            advice = "Put __syncthreads() after the write, so that the value is there before anyone reads it."
        else:
            advice = "Put __syncthreads() after the read, so that everyone has finished with the old value."
    return replace(e.about_array("race", message, advice, line), other_action=action)


def unset_value(e: Event) -> Finding:
    origin = e.run.program.origins[e.detail - 1]
    line = origin.statement.place.line
    if origin.name == "unset":
        name = e.run.launch.module.variable(local_symbol(origin.label)).name
        source = f"`{name}`, which is declared at line {line} and has not been given a value"
        advice = "Variables do not start at zero. Set it where it is declared: `= 0`, or `= {}` for an array."
    else:
        source = f"the shuffle at line {line}, which read a lane that took no part in it"
        advice = (
            "Keep every lane of the warp running until after the shuffle, with a neutral value."
        )
    return e.finding(
        "uninitialised", f"{e.who} uses a value that comes from {source}.", advice, line
    )


def overrun(e: Event) -> Finding | None:
    if e.detail == UNNAMED:
        sites = np.flatnonzero(e.run.findings["count"][:, state.BAD_ADDRESS])
        if e.line_of(e.site) in map(e.line_of, sites.tolist()):
            return None  # the access itself was made, and its finding says more
        message = f"{e.who} goes outside an array here, through a pointer or a reference to it."
        advice = "Compare the index with the size of the array that was passed in."
        return replace(e.finding("out-of-bounds", message, advice), space="local")
    variable = e.run.launch.module.variable(local_symbol(str(e.detail)))
    element = subscript(variable.name, e.address // variable.type.size, variable.type.shape)
    declared = variable.name + "".join(f"[{size}]" for size in variable.type.shape)
    finding = e.finding(
        "out-of-bounds",
        f"{e.who} uses {element}, which is outside an array declared as `{declared}`.",
        "Indices run from 0 to one less than the size.",
        variable.line,
    )
    return replace(finding, array=variable.name, space="local")


def zero_divisor(e: Event) -> Finding:
    message = f"{e.who} divides an integer by zero. A GPU carries on with a meaningless result."
    return e.finding("division-by-zero", message, "Test the divisor first.")


def split_barrier(e: Event) -> Finding:
    line = e.line_of(e.detail)
    if e.run.program.steps[e.detail].name == "loop":
        elsewhere = f"goes round the loop at line {line} without it"
    else:
        elsewhere = f"waits at a different one, at line {line}"
    waiting = f"{e.other} of the block's {e.run.threads} threads"
    message = f"Only {waiting} reach this barrier. {e.who} {elsewhere}."
    return e.finding("barrier", message, EVERY_THREAD, line)


def skipped_barrier(e: Event) -> Finding | None:
    # A thread may leave early, and may store something on its way out.
    if e.run.program.steps[e.site].statement.merged or not e.run.program.reaches(e.detail, e.site):
        return None
    line, waiting = e.line_of(e.site), f"{e.other} of the block's {e.run.threads} threads"
    message = f"Only {waiting} reach this barrier. {e.who} skips it and carries on at line {line}."
    return replace(e, site=e.detail).finding("barrier", message, EVERY_THREAD, line)


def bad_mask(e: Event) -> Finding:
    if e.other == e.thread:
        problem = "does not name its own lane"
    else:
        problem = (
            f"names lane {e.other % 32}, but {e.name_thread(e.other)} never arrives with that mask"
        )
    return e.finding(
        "barrier",
        f"{e.who} uses the mask {e.detail:#010x}, which {problem}.",
        "The mask must name just the lanes that make this call, and all of them must make it.",
    )


def part_of_warp(e: Event) -> Finding:
    name = e.run.program.steps[e.site].statement.opcode.partition(".")[0]
    exists = e.other < e.run.threads
    absent = f"{e.name_thread(e.other)} does not" if exists else f"it has no lane {e.other % 32}"
    return e.finding(
        "barrier",
        f"{e.who} runs {name}, which needs all 32 lanes of its warp, but {absent}.",
        "Launch whole warps, and keep every lane running: guard only the loads and the stores.",
    )


def early_stop(run: Execution, kind: str, thread: int, condition: str) -> Finding:
    m = run.machine
    e = Event(run, max(int(m["pc"]) - 1, 0), 1, int(m["block"]), thread)
    if kind == "assertion":
        what = f"fails the assertion `{condition}`" if condition else "stops the kernel with a trap"
        return e.finding(kind, f"{e.who} {what}.", "")
    if kind == "output":
        message = f"The kernel has printed more than {MAX_OUTPUT:,} characters, and was stopped."
        return e.finding(kind, message, "Print from one thread only, and check that its loops end.")
    # The outermost loop that is still turning is the one that never ends.
    turning = np.flatnonzero(run.code["last_taken"] > m["work"] - m["budget"] // 2)
    e.site = int(turning[-1]) if len(turning) else e.site
    where = (
        "this loop, or one around it,"  # the optimiser may leave an outer loop no line of its own
    )
    return e.finding(
        kind,
        f"{e.who} is still in {where} after its block has run {m['budget']:,} instructions.",
        "Check that the loop's variable moves towards its limit. If the loop is only very long, "
        "share the work among more blocks or use smaller inputs.",
    )


EXPLAINERS: dict[int, Callable[[Event], Finding | None]] = {
    state.OVERRUN: overrun, state.BAD_ADDRESS: bad_address, state.MISALIGNED: misaligned,
    state.SPLIT_BARRIER: split_barrier, state.SKIPPED_BARRIER: skipped_barrier,
    state.BAD_MASK: bad_mask, state.PART_OF_WARP: part_of_warp,
    state.RACE: race, state.UNWRITTEN: unwritten,
    state.UNSET_VALUE: unset_value, state.ZERO_DIVISOR: zero_divisor,
}  # fmt: skip


def explain(run: Execution) -> list[Finding]:
    """Causes come before their effects, and repeats at one line become one finding."""
    merged: dict[Any, Finding] = {}
    counts = run.findings["count"]
    for kind, explainer in EXPLAINERS.items() if counts.any() else ():
        for site in map(int, np.flatnonzero(counts[:, kind])):
            finding = explainer(Event(run, site, *run.findings[site, kind].item()))
            if not finding:
                continue
            lines = (
                {finding.line, *finding.related_lines} if finding.kind == "race" else {finding.line}
            )
            key = (finding.kind, finding.file, frozenset(lines), finding.array)
            if key in merged:
                repeats = (
                    0 if finding.space == "local" and kind == state.BAD_ADDRESS else finding.count
                )
                finding = replace(merged[key], count=merged[key].count + repeats)
            merged[key] = finding
    stop = [early_stop(run, *run.stopped)] if run.stopped else []
    return stop + list(merged.values())
