"""Translates the barriers for part of a block and for a whole grid, and sleep."""

from collections.abc import Callable
from dataclasses import replace

from course.cuda.ptx import number
from course.simulator.engine import phases, state, warps
from course.simulator.parts import Parts, Steps, UnknownError, access, address
from course.simulator.steps import Step, branch, calculate, convert, label

NAMED_BARRIERS = 16
ANY_MBARRIER = ("shared", "shared::cta", "cta", "acquire", "release")


def locate(parts: Parts, operand: str) -> Steps:
    """Put an mbarrier's address in %key. A shared address may come in a 32-bit register."""
    base, offset = address(operand)
    is_shared = any(modifier.startswith("shared") for modifier in parts.modifiers)
    yield convert("u64", "u32" if is_shared else "u64", "%key", base)
    if offset:
        yield calculate("add", "s64", "%key", "%key", str(offset))


def use(parts: Parts, operand: str) -> Steps:
    """The engine keeps a barrier's state. This read is to find a bad address, or a race with its set-up."""
    yield from locate(parts, operand)
    yield replace(access(["shared"], "b64", state.READ, "[%key]", ["%t0"]), ignores_old_value=True)


def mbarrier(parts: Parts) -> Steps:
    action = parts.modifiers[0]
    if action in ("init", "inval"):
        parts.allow(action, *ANY_MBARRIER)
        yield from locate(parts, parts.operands[0])
        yield convert("u64", "u32", "%count", parts.operands[1] if action == "init" else "0")
        yield access(["shared"], "b64", state.WRITE, "[%key]", ["%count"])
        if action == "init":
            yield Step("set_up_barrier", [], ["%key", "%count"])
    elif action in ("arrive", "arrive_drop"):
        parts.allow(action, "noComplete", *ANY_MBARRIER)
        token, where, *count = parts.operands
        yield from use(parts, where)
        yield convert("u64", "u32", "%count", count[0] if count else "1")
        yield Step("arrive", [token], ["%key", "%count", "1" if action == "arrive_drop" else "0"])
    elif action in ("test_wait", "try_wait"):
        parts.allow(action, "parity", *ANY_MBARRIER)
        result, where, phase, *_ = parts.operands  # try_wait may also have a time limit
        manner = phases.BY_PARITY if "parity" in parts.modifiers else phases.BY_TOKEN
        yield from use(parts, where)
        yield Step("test_phase", [result], ["%key", phase, str(manner)])
    else:
        raise UnknownError


def tie_copies(parts: Parts) -> Steps:
    parts.allow("async", "mbarrier", "arrive", "noinc", *ANY_MBARRIER)
    yield from use(parts, parts.operands[0])
    yield Step("tie_copies", [], ["%key"])
    if "noinc" in parts.modifiers:  # then the end of the copies is one of the expected arrivals
        yield Step("arrive", ["%t0"], ["%key", "1", "0"])


def named_barrier(parts: Parts) -> Steps:
    """These count whole warps. So a warp meets, and its first lane arrives and waits for it."""
    parts.allow("sync", "arrive", "cta", "aligned")
    name, count = parts.operands
    if not 0 <= (number(name) or 0) < NAMED_BARRIERS:
        raise UnknownError
    meeting = Step("meet", ["%received"], ["-1", "0", "0"], meeting=warps.SYNC)
    wait, done = parts.unique_label("wait"), parts.unique_label("done")
    yield meeting
    yield calculate("and", "b32", "%t0", "%members", "%lanemask_lt")
    yield branch("%t0", done)
    yield convert("u64", "u32", "%key", name)
    yield calculate("sub", "s64", "%key", "-1", "%key")
    yield convert("u64", "u32", "%count", count)
    yield Step("set_up_barrier", [], ["%key", "%count"])
    yield Step("arrive", ["%token"], ["%key", str(state.WARP_SIZE), "0"])
    if "arrive" in parts.modifiers:
        yield label(done)
        return
    yield label(wait)
    yield Step("test_phase", ["%t0"], ["%key", "%token", str(phases.BY_NAME)])
    yield branch("%t0", done)
    yield Step("loop", jumps_to=wait)
    yield label(done)
    yield replace(meeting)


def sync_grid(_: Parts) -> Steps:
    """Not PTX. It comes from course/grid_barrier.h."""
    yield Step("barrier", [], ["0"])
    yield Step("end_turn")


def nanosleep(parts: Parts) -> Steps:
    yield convert("u64", "u32", "%t0", *parts.operands)
    yield Step("sleep", [], ["%t0"])


TRANSLATORS: dict[str, Callable[[Parts], Steps]] = {
    function.__name__: function for function in (mbarrier, sync_grid, nanosleep)
}


def translator_for(parts: Parts) -> Callable[[Parts], Steps] | None:
    """None for a statement that is not one of these."""
    if parts.name == "cp" and "mbarrier" in parts.modifiers:
        return tie_copies
    if parts.name in ("bar", "barrier") and len(parts.operands) == 2:
        return named_barrier
    return TRANSLATORS.get(parts.name)
