"""Finds races from the accesses, whatever order they happened to run in.

Each cell of memory remembers its last write, two reads and two atomic updates. Two of each are
enough, because no thread can be both. A new access races with a remembered one unless something
orders them: the same thread, a barrier, a __syncwarp, or a fence followed by an atomic.
"""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.native import code, compiled, inlined, longs_at
from course.simulator.engine.state import TIME_SHIFT, Instruction, Machine

# In place of a second read: no later read in this launch can tell us anything new.
SETTLED = 1 << 62


@compiled
def fenced_off(m: Machine, when: int) -> bool:
    """Did the earlier block that was running at `when` pass a fence afterwards?"""
    starts = longs_at(m.block_starts)
    low, high = 0, m.block
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if starts[middle] <= when else (low, middle)
    return bool(when < longs_at(m.fences)[low])


@inlined
def races(m: Machine, earlier: int, thread: int, oldest: int) -> bool:
    """Is the `earlier` access unordered with what `thread` does now?"""
    when, other = earlier >> TIME_SHIFT, earlier & 1023
    if when < oldest or earlier == SETTLED:
        return False
    if when >= state.IN_FLIGHT:
        return True
    if when < m.block_start:
        return not (m.acquired and fenced_off(m, when))
    if when < m.epoch_start or other == thread or when < m.acquired_fence:
        return False
    if other >> 5 != thread >> 5 or not m.has_warp_sync:
        return True
    return bool(longs_at(m.warp_clocks)[thread * 32 + other % 32] <= when)


@inlined
def remember(m: Machine, first: Any, second: Any, cell: int, access: int, oldest: int) -> None:
    """Keep the two accesses that are most likely to race with a later one."""
    thread = access & 1023
    if not races(m, first[cell], thread, oldest):
        first[cell] = access
    elif not races(m, second[cell], thread, oldest) or (first[cell] ^ second[cell]) & 992 == 0:
        second[cell] = access  # which prefers a pair from different warps


@inlined
def rival(m: Machine, first: Any, second: Any, cell: int, thread: int, oldest: int) -> int:
    """Whichever of a remembered pair races with `thread`, or 0."""
    if races(m, first[cell], thread, oldest):
        return int(first[cell])
    return int(second[cell]) if races(m, second[cell], thread, oldest) else 0


@inlined
def is_swap(access: int) -> bool:
    """A plain read beside atomicCAS is the usual way to start a retry loop, and is harmless."""
    return access >> state.MODE_SHIFT & 3 == state.SWAP


@inlined
def is_signal(m: Machine, access: int) -> bool:
    """Atomics and volatile flags are meant to be used by several threads at once."""
    ins = code(m, (access >> state.SITE_SHIFT) % state.MAX_SITES)
    return bool(ins.signal or ins.mode >= state.ATOMIC)


@inlined
def stamp_of(m: Machine, ins: Instruction) -> int:
    """The record of an access made now, less its thread."""
    when = state.IN_FLIGHT if ins.background else m.now
    return int(when << TIME_SHIFT | ins.site << state.SITE_SHIFT | ins.mode << state.MODE_SHIFT)
