"""Finds races from the accesses, whatever order they happened to run in.

Each cell of memory remembers its last write, two reads and two atomic updates. Two of each are
enough, because no thread can be both. A new access races with a remembered one unless something
orders them: the same thread, a barrier of any sort, a __syncwarp, or a fence followed by an atomic.
"""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.native import code, compiled, inlined, longs_at
from course.simulator.engine.state import TIME_SHIFT, WARP_SIZE, Instruction, Machine

# In place of a second read: no later read in this launch can tell us anything new.
SETTLED = 1 << 62


@inlined
def stamp_of(machine: Machine, ins: Instruction) -> int:
    """The record of an access made now. Its thread is still to be added."""
    when = state.IN_FLIGHT if ins.background else machine.now
    site, action = ins.site << state.SITE_SHIFT, ins.action << state.ACTION_SHIFT
    return int((when << TIME_SHIFT) | site | action)


@inlined
def time_of(stamp: int) -> int:
    return stamp >> TIME_SHIFT


@inlined
def with_time(stamp: int, when: int) -> int:
    return stamp + ((when - time_of(stamp)) << TIME_SHIFT)


@inlined
def thread_of(stamp: int) -> int:
    return stamp & state.THREAD_MASK


@inlined
def warp_of(stamp: int) -> int:
    return thread_of(stamp) // WARP_SIZE


@compiled
def fenced_off(machine: Machine, when: int) -> bool:
    """Did the earlier block that was running at `when` pass a fence afterwards?"""
    starts = longs_at(machine.block_starts)
    low, high = 0, machine.block
    while high - low > 1:  # a binary search for that block
        middle = (low + high) // 2
        if starts[middle] <= when:
            low = middle
        else:
            high = middle
    return bool(when < longs_at(machine.fences)[low])


@inlined
def races(machine: Machine, earlier: int, thread: int, oldest: int) -> bool:
    """Is the `earlier` access unordered with what `thread` does now? Not if it is before `oldest`."""
    when, other = time_of(earlier), thread_of(earlier)
    if when < oldest or when < machine.round_start or earlier == SETTLED:
        return False
    if when >= state.IN_FLIGHT:
        return True
    if when < machine.block_start:  # it was another block's
        return not (machine.acquired and fenced_off(machine, when))
    if when < machine.epoch_start or other == thread or when < machine.acquired_fence:
        return False
    span = machine.clock_span
    if not machine.has_warp_sync or other ^ thread >= span:  # they are in different spans
        return True
    last_synchronised = longs_at(machine.thread_clocks)[thread * span + (other & (span - 1))]
    return bool(last_synchronised <= when)


@inlined
def remember(machine: Machine, first: Any, second: Any, cell: int, stamp: int, oldest: int) -> None:
    """Keep the two accesses that are most likely to race with a later one."""
    thread = thread_of(stamp)
    if not races(machine, first[cell], thread, oldest):
        first[cell] = stamp
    elif not races(machine, second[cell], thread, oldest):
        second[cell] = stamp
    elif warp_of(first[cell]) == warp_of(second[cell]):
        second[cell] = stamp  # one __syncwarp could order both of those, so prefer another warp


@inlined
def rival(machine: Machine, first: Any, second: Any, cell: int, thread: int, oldest: int) -> int:
    """Whichever of a remembered pair races with `thread`, or 0."""
    if races(machine, first[cell], thread, oldest):
        return int(first[cell])
    return int(second[cell]) if races(machine, second[cell], thread, oldest) else 0


@inlined
def is_atomic(action: int) -> bool:
    return action == state.ATOMIC or action == state.SWAP


@inlined
def is_swap(stamp: int) -> bool:
    """A plain read beside atomicCAS is the usual way to start a retry loop, and is harmless."""
    return (stamp >> state.ACTION_SHIFT) & state.ACTION_MASK == state.SWAP


@inlined
def is_signal(machine: Machine, stamp: int) -> bool:
    """Atomics and volatile flags are meant to be used by several threads at once."""
    ins = code(machine, (stamp >> state.SITE_SHIFT) % state.MAX_SITES)
    return bool(ins.signal or is_atomic(ins.action))
