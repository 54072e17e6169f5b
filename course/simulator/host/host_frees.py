"""Explains a bad free, realloc or delete in the host code."""

from dataclasses import replace
from typing import Any

from course.cuda.heap import Home
from course.device.findings import Cause
from course.simulator.host.host_arrays import Report
from course.simulator.host.host_spelling import spelt_arguments
from course.simulator.host.session import Session
from course.simulator.memory import Allocation, from_line
from course.system.words import amount

ALLOCATORS = {Home.MALLOC: "malloc", Home.NEW: "new", Home.NEW_ARRAY: "new[]"}
RELEASERS: dict[int, str] = {Home.MALLOC: "free", Home.NEW: "delete", Home.NEW_ARRAY: "delete[]"}
CALLEES = {"free": "free", "realloc": "realloc", "_ZdlPv": "delete", "_ZdaPv": "delete[]"}


def releaser_here(s: Session) -> str:
    """The one that the current line calls, if it does."""
    return next((name for start, name in CALLEES.items() if s.site.callee.startswith(start)), "")


def is_freeing(s: Session) -> bool:
    return s.site.callee in CALLEES or s.site.callee.startswith("_Zd")


def report_free(
    s: Session, routine: str, cause: Cause, message: str, advice: str, *related: int, **facts: Any
) -> None:
    s.record(replace(s.finding(cause, message, advice, *related, **facts), routine=routine))


def report_cuda_memory(s: Session, allocation: Allocation, routine: str = "") -> None:
    routine = routine or releaser_here(s)
    name = f"`{allocation.name}`" if allocation.name else "an array"
    right = "cudaFreeHost" if allocation.mapped == "pinned" else "cudaFree"
    message = (
        f"{routine} is given {name}, which is {allocation.mapped or 'device'} memory"
        f"{from_line(allocation.line)}. A real program crashes here."
    )
    advice = f"Free it with {right}."
    report_free(
        s, routine, Cause.WRONG_FREE, message, advice, allocation.line, array=allocation.name
    )


def explain_bad_free(s: Session, report: Report) -> bool:
    """The runtime has left the memory alone, or freed it properly, so the program carries on."""
    array = report.array
    if not array:
        return True
    routine = "realloc" if s.site.callee == "realloc" else RELEASERS.get(report.how, "free")
    if array.home == Home.MAPPED and (allocation := s.memory.find(array.start)):
        report_cuda_memory(s, allocation, routine)
        return True
    name = array.site.name or "".join(spelt_arguments(s, s.site)[:1])
    title, line = f"`{name}`" if name else "an array", array.site.line
    offset, facts = report.address - array.start, dict[str, Any](array=name)
    if array.home not in ALLOCATORS:
        cause = Cause.WRONG_FREE
        kind = "local" if array.home == Home.LOCAL else "static"
        message = f"{routine} is given {title}, which is a {kind} array{from_line(line)}."
        advice = "Only memory from malloc or new is freed. Leave this one alone."
    elif array.has_ended and array.ended_at:
        cause = Cause.FREED_TWICE
        message = f"{routine} is given {title}, which was already freed, at line {array.ended_at}."
        advice = "Free it once. If a destructor frees it, copies of that object free it again."
    elif report.how in RELEASERS and report.how != array.home:
        cause = Cause.WRONG_FREE
        maker = ALLOCATORS[array.home] + (f" at line {line}" if line else "")
        message = f"{routine} is given {title}, which came from {maker}."
        advice = f"Free it with {RELEASERS[array.home]}."
    else:
        cause, facts["offset"] = Cause.INTERIOR_FREE, offset
        message = (
            f"{routine} is given a pointer {amount(offset, 'byte')} into {title}{from_line(line)}."
        )
        advice = "Free the pointer that you were given."
    ended_at = array.ended_at if array.has_ended else 0
    report_free(s, routine, cause, message, advice, ended_at, line, **facts)
    return True
