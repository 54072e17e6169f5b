"""Follows the chain of dependent instructions through one block's run, from barrier to barrier.

Between two real branches the compiler may order instructions as it likes. So each starts as soon
as its operands are ready, and loads overlap until the registers for them run out.
"""

from typing import Any

from course.simulator.engine import measures
from course.simulator.engine.native import compiled, doubles_at, inlined, longs_at, view

ORDINARY, LOAD, SHARED_LOAD, STORE, SHARED_STORE, COPY, WAIT, BRANCH, BARRIER = range(9)

# fmt: off
LINK = measures.record(
    "kind is_recorded "  # it has an event of its own
    "first_source first_result last_result "  # places in `operands`
    "may_alias "  # a load that must follow the stores before it
    "leaves_pending "  # a wait for all but the newest copies
    "period turn",  # a branch is real once in `period` turns
    "slots latency miss_latency words "  # of registers, that a load fills
    "arithmetic passes "  # the cycles that the whole block takes of each, in one turn
    "waits",  # the cycles that it has added to the chain
)
TIMELINE = measures.record(
    "links link_count operands events event_count ready arrives",
    "words_in_flight resource_overlap "
    "floor "  # no instruction can start earlier
    "clock latest "  # when the scheduler is free, and the latest start of any instruction
    "words loaded stored shared_stored copied copied_before "
    "chain own arithmetic passes "  # the cycles of this phase so far
    "cycles",
)
# fmt: on

timeline_at, link_at, event_at = view(TIMELINE), view(LINK), view(measures.EVENT)
LINK_BYTES, EVENT_BYTES = LINK.itemsize, measures.EVENT.itemsize


@inlined
def now(time: Any) -> float:
    return float(max(time.clock, time.latest))


@compiled
def advance(time: Any, link: Any, has_missed: bool) -> None:
    operands, ready = longs_at(time.operands), doubles_at(time.ready)
    arrives, kind = doubles_at(time.arrives), link.kind
    latency = link.miss_latency if has_missed else link.latency
    if kind == LOAD:
        if time.words + link.words > time.words_in_flight:
            time.floor, time.words = max(time.floor, time.loaded), 0.0
        time.words += link.words
    start = time.floor
    for place in range(link.first_source, link.first_result):
        start = max(start, ready[operands[place]])
        time.clock = max(time.clock, arrives[operands[place]])
    if link.may_alias:
        start = max(start, time.stored if kind == LOAD else time.shared_stored)
    if kind == WAIT:
        start = max(start, time.copied_before if link.leaves_pending else time.copied)
        time.copied_before = time.copied
    time.clock += link.slots
    time.latest = max(time.latest, start)
    for place in range(link.first_result, link.last_result):
        ready[operands[place]] = start + latency
        arrives[operands[place]] = start + latency if kind == LOAD else 0.0
    if kind == LOAD:
        time.loaded = max(time.loaded, start + latency)
    elif kind == COPY:
        time.copied = max(time.copied, start + latency)
    elif kind == STORE:
        time.stored = start + 1
    elif kind == SHARED_STORE:
        time.shared_stored = start + 1
    elif kind in (BRANCH, BARRIER):
        link.turn += 1
        if link.turn >= link.period:
            time.floor = time.clock = now(time) + latency
            link.turn, time.words = 0, 0.0


@compiled
def end_phase(time: Any) -> None:
    """The block's warps wait together, so nothing of the next phase fills this one's gaps."""
    p = time.resource_overlap
    busy = (time.arithmetic**p + time.passes**p) ** (1 / p)
    twice = min(time.own, busy, time.chain)  # a warp's own instructions are part of both
    time.cycles += time.chain + busy - twice
    time.chain = time.own = time.arithmetic = time.passes = 0.0


def replay(address: int) -> None:
    time = timeline_at(address)
    for number in range(time.event_count):
        event = event_at(time.events + number * EVENT_BYTES)
        for step in range(event.step, time.link_count):
            link = link_at(time.links + step * LINK_BYTES)
            if link.is_recorded and step > event.step:
                break
            before = now(time)
            advance(time, link, event.has_missed != 0 and step == event.step)
            time.chain += (now(time) - before) * event.weight
            link.waits += (now(time) - before) * event.weight
            time.own += link.slots * event.weight
            time.arithmetic += link.arithmetic * event.weight
            time.passes += link.passes * event.weight
            if link.kind == BARRIER:
                end_phase(time)
    end_phase(time)
