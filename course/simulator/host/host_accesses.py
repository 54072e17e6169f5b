"""Explains what cuda/runtime/checker.c finds in the host's own loads and stores.

Each explanation gives True if the program can carry on.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from course.cuda.accesses import Bounds, How
from course.cuda.heap import Home
from course.device.findings import Cause
from course.simulator.host import unset_marks
from course.simulator.host.gaps import explain_gap
from course.simulator.host.host_arrays import HostArray, Report, array_at
from course.simulator.host.host_spelling import may_count_elements, spelt_access, spelt_arguments
from course.simulator.host.ordering import READ_WRITE, Manner, Touch, Work
from course.simulator.host.process import Request
from course.simulator.host.session import Session
from course.simulator.memory import Allocation, from_line
from course.system.words import amount

SYSTEM_WIDE_ATOMIC = re.compile(r"\batomic\w+_system\b|\bthread_scope_system\b")
MAX_BUSY = 4096  # as in cuda/runtime/arrays.c
VECTOR_BYTES = 24
MAX_NOTES = 10
STOPPED = "The program was stopped here."


@dataclass(frozen=True)
class Target:
    """What an access was meant to stay in."""

    name: str
    line: int  # that made it
    element: int  # bytes; 1 if that is not known
    shape: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        return f"`{self.name}`" if self.name else "an array"

    def place(self, offset: int) -> str:
        index = offset // self.element
        if len(self.shape) > 1 and all(self.shape):
            row, within = divmod(index, math.prod(self.shape[1:]))
            indices = [row, *np.unravel_index(within, self.shape[1:])]
            return "element " + "".join(f"[{each}]" for each in indices)
        return f"{'element' if self.element > 1 else 'byte'} {index:,}"

    def extent(self, size: int) -> str:
        if self.element == 1 or size % self.element:
            return amount(size, "byte")
        count = amount(size // self.element, "element")
        if len(self.shape) > 1 and all(self.shape):
            count = " x ".join(map(str, self.shape)) + " elements"
        return f"{count} ({amount(size, 'byte')})"


def mapped_at(s: Session, array: HostArray | None) -> Allocation | None:
    return s.memory.find(array.start) if array and array.home == Home.MAPPED else None


def target_of(s: Session, report: Report, array: HostArray | None) -> Target:
    spelling, indexed = spelt_access(s, s.site)
    is_one_value = bool(spelling) or report.size in (2, 4, 8)
    element = report.size if is_one_value and report.size > 0 else 1
    if s.site.bounds == Bounds.VECTOR and report.how == How.REFERS and element == VECTOR_BYTES:
        indexed = indexed.partition("[")[0]  # the row is what is missing, in `m[i][j]`
    if s.site.bounds in (Bounds.VECTOR, Bounds.MEMBER) or not array:
        return Target(indexed, array.site.line if array else 0, element)
    if allocation := mapped_at(s, array):
        return Target(allocation.name or indexed, allocation.line, element)
    if not array.element:
        return Target(array.site.name or indexed, array.site.line, element)
    size = max(array.element.size, 1)
    return Target(array.site.name or indexed, array.site.line, size, array.element.shape)


def subject(s: Session, report: Report, target: Target, offset: int) -> str:
    """Such as "writes `a[i]`, element 7 of `a`"."""
    if spelling := spelt_access(s, s.site)[0]:
        return f"{report.verb} `{spelling}`, {target.place(offset)} of {target.title}"
    return f"{report.verb} {target.place(offset)} of {target.title}"


def explain_bad_access(s: Session, report: Report) -> bool:
    if on_device := s.memory.symbols.get(s.registered.get(report.start, "")):
        report_device_variable(s, report, on_device)
        return False
    array, offset = report.array, report.address - report.start
    target = target_of(s, report, array)
    if array and array.has_ended and 0 <= report.address - array.start < array.size:
        s.report(
            Cause.HOST_USES_FREED,
            f"The host {subject(s, report, target, offset)}, {array.ending()}. {STOPPED}",
            array.advice_on_ending(),
            array.ended_at if array.home != Home.LOCAL else 0,
            target.line,
            array=target.name,
        )
        return False
    is_stretch = report.size > target.element and not spelt_access(s, s.site)[0]
    if is_stretch or report.size < 0:
        start = f", from {target.place(offset)} on" if offset else ""
        access = f"{report.verb} {amount(report.size % 2**64, 'byte')} of {target.title}{start}"
    else:
        access = subject(s, report, target, offset)
    if offset not in (0, report.bytes) and target.element > 1:
        access += f" (at byte {offset:,})"
    made = "allocated" if array and array.home not in (Home.LOCAL, Home.GLOBAL) else "declared"
    origin = f", {made} at line {target.line}" if target.line else ""
    s.report(
        Cause.HOST_OVERRUN,
        f"The host {access}, but {target.title if target.name else 'it'} has "
        f"{target.extent(report.bytes)}{origin}. {STOPPED}",
        advice_on_overrun(s, report, target, is_stretch),
        target.line,
        array=target.name,
        offset=offset,
    )
    return False


def report_device_variable(s: Session, report: Report, allocation: Allocation) -> None:
    assert allocation.variable
    name = allocation.variable.name
    copy = "cudaMemcpyToSymbol" if report.how == How.WRITES else "cudaMemcpyFromSymbol"
    s.report(
        Cause.HOST_USES_DEVICE,
        f"The host {report.verb} `{name}` directly, but that variable is on the device. A real "
        f"program would use a stand-in that no kernel sees. {STOPPED}",
        f"Use {copy}.",
        array=name,
    )


def advice_on_overrun(s: Session, report: Report, target: Target, is_stretch: bool) -> str:
    array, offset = report.array, report.address - report.start
    if offset < 0:
        return (
            "The index is negative. Check where the loop starts, and whether an int has overflowed."
        )
    if s.site.bounds == Bounds.VECTOR and (not report.bytes or (array and offset < array.size)):
        return (
            "A vector has only the elements that its constructor, resize or push_back gave it. "
            "reserve and [] add none."
        )
    if array and array.element and s.site.bounds != Bounds.MEMBER:
        kind = "*" if array.element.target else ""
        kind = f"{array.element.target or array.element.name}{kind}"
        if array.home == Home.NEW and array.size == target.element:
            return (
                f"`new {kind}(n)` makes one {kind} with the value n. An array is `new {kind}[n]`."
            )
        size_text = "".join(spelt_arguments(s, array.site))
        if array.element.target and f"sizeof({array.element.target.name})" in size_text:
            return f"Its elements are pointers, so line {target.line} needs sizeof({kind})."
        is_sized_in_bytes = array.home == Home.MALLOC and target.element > 1
        if is_sized_in_bytes and may_count_elements(s, array.site, target.element):
            return (
                f"{array.site.callee} counts bytes, and the size at line {target.line} has no "
                f"sizeof. If {array.size:,} is the number of elements, multiply it by sizeof({kind})."
            )
    size = f", and the size at line {target.line}" if target.line else ""
    if is_stretch:
        return f"Check how much this line asks for{size}."
    if offset == report.bytes:
        return f"That is the first past the end. Check the index, or where its loop stops (< or <=){size}."
    return f"Check the index{size}."


def explain_large_local(s: Session, report: Report) -> bool:
    others = f", on top of {report.bytes:,} bytes of other local arrays" if report.bytes else ""
    if report.size < 0:
        message = (
            f"The local array `{s.site.name}` is given a negative size, which overflows the stack."
        )
        advice = "Check its size."
    else:
        message = (
            f"The host's stack overflows: the local array `{s.site.name}` takes {report.size:,} "
            f"bytes{others}, and a stack holds about 8 MiB."
        )
        advice = "Put large arrays in std::vector or malloc, or make them static."
        if report.size * 64 < report.bytes:
            advice = f"If this function is recursive, check that the recursion ends. {advice}"
    s.report(Cause.STACK_OVERFLOW, message, advice, array=s.site.name)
    return False


def report_race(s: Session, allocation: Allocation, work: Work, verb: str) -> None:
    texts = (source.text for source in s.executable.sources)
    if work.touch.manner != Manner.PLAIN and any(map(SYSTEM_WIDE_ATOMIC.search, texts)):
        return  # those are for sharing with the host while the kernel runs
    name = f"`{allocation.name}`" if allocation.name else "an array"
    s.report(
        Cause.RACE_WITH_HOST,
        f"The host {verb} {name} while the work that line {work.line} started may still be "
        f"{'writing' if work.touch.write else 'reading'} it.",
        "Launches and asynchronous copies return at once. Wait first, with "
        "cudaStreamSynchronize or cudaDeviceSynchronize.",
        work.line,
        allocation.line,
        array=allocation.name,
    )


def stretches_of(touch: Touch) -> np.ndarray:
    """A row for each unbroken run of its bytes: the start, the stop, and whether they are written."""
    edges = np.array([touch.start, touch.stop])
    if touch.pattern:
        flags = touch.flags(touch.start, touch.stop)
        edges = touch.start + np.flatnonzero(np.diff(flags, prepend=False, append=False))
    runs = edges.reshape(-1, 2)[:MAX_BUSY]
    return np.column_stack([runs, np.full(len(runs), touch.write)]).astype(np.int64)


def explain_busy_access(s: Session, report: Report) -> bool:
    """An access to pinned or managed memory that unfinished work uses a part of.

    If it is harmless, the program is told which bytes are in use, so that it need not ask again.
    """
    allocation = s.memory.find(report.address)
    if not allocation or not allocation.mapped or allocation.freed_at is not None:
        return True
    start, works = report.address - allocation.address, s.ordering.works(allocation)
    access = Touch(allocation, start, start + report.size, report.how == How.WRITES)
    for work in reversed(works):
        if (work.touch.write or access.write) and work.touch.first_shared(access) is not None:
            report_race(s, allocation, work, "changes" if access.write else "uses")
            s.ordering.protect(allocation, 0, allocation.size, READ_WRITE)  # once is enough
            return True
    busy = np.concatenate(
        [np.zeros((0, 3), np.int64), *(stretches_of(each.touch) for each in works)]
    )
    busy = np.unique(busy, axis=0)[:MAX_BUSY]
    s.process.stage(busy.tobytes())
    s.process.ask(Request.BUSY, allocation.address, len(busy))
    return True


def explain_unset_read(s: Session, report: Report) -> bool:
    """True if the word is really a mark, and not a number that looks like one."""
    word = s.read(report.address - report.address % unset_marks.WORD, unset_marks.WORD)
    number = (
        unset_marks.number_in(int.from_bytes(word.tobytes(), "little")) if word is not None else -1
    )
    copied = s.host.copied_back.get(number)
    if not copied and number not in (unset_marks.FRESH, unset_marks.FRESH_MAPPED):
        return False
    array = array_at(s, report.address)
    if number == unset_marks.FRESH and array and is_by_chance(s, report, array):
        return False
    target = target_of(s, report, array)
    access = subject(s, report, target, report.address - array.start) if array else "reads a value"
    line, allocation = s.site.line, mapped_at(s, array)
    if copied:
        if not (copied.may_be_padding and report.how == How.REFERS):
            unset_marks.report_copied_back(
                s, copied, f"Line {line} then {access}, one of them.", line
            )
    elif allocation and allocation.written_at and report.how == How.READS:
        report_unwritten_result(s, allocation, access)
    elif len(s.notes) < MAX_NOTES and report.how == How.READS:
        note = (
            f"Line {line}: the host {access}{from_line(target.line)}, which nothing has set. New "
            "memory holds garbage, and is often zero only by luck."
        )
        s.notes[note] = None
    return True


def is_by_chance(s: Session, report: Report, array: HostArray) -> bool:
    """Is this the only word hereabouts that looks unset?"""
    word = unset_marks.WORD
    here = report.address - report.address % word
    start, stop = max(here - word, array.start), min(here + 2 * word, array.start + array.size)
    around = s.read(start, stop - start)
    return around is not None and unset_marks.marked_bytes(around, start, s.host, False) is None


def report_unwritten_result(s: Session, allocation: Allocation, access: str) -> None:
    """The device wrote straight into pinned or managed memory, so there was no copy back."""
    advice, store_lines = explain_gap(s, allocation)
    s.advice_on_axes.pop(allocation.written_at, None)  # the finding gives it
    s.report(
        Cause.UNWRITTEN_RESULT,
        f"The host {access}, which was never written.",
        advice,
        *store_lines,
        allocation.written_at,
        allocation.line,
        array=allocation.name,
    )
