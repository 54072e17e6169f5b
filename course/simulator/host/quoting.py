"""Finishes a program's findings with what its source files say."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from course.cuda import loops
from course.cuda.source import LineIn, Source, read_source
from course.cuda.toolchain import is_own_file
from course.device.estimate import Estimate
from course.device.findings import Cause, Finding, Quote
from course.device.profile import Profile
from course.errors import CourseError

LARGE_ARRAYS = 4 * 2**20  # bytes
TOO_LONG = (
    "This loop counts its way to an end, so the program is probably just too long for the "
    "simulator. If it should be short, check its limit, and that its step is not 0. Otherwise, "
)


def source_finder(sources: Sequence[Source]) -> Callable[[str], Source]:
    @functools.cache
    def source_named(file: str) -> Source:
        compiled = next((source for source in sources if source.shown_name == file), None)
        try:
            return compiled or read_source(Path(file))
        except CourseError:  # a header has gone since the build
            return Source("")

    return source_named


def add_texts(profile: Profile, sources: Sequence[Source]) -> None:
    """Of the learner's lines that its kernels run."""
    source_named = source_finder(sources)
    for timed in profile.timed:
        for cost in timed.estimate.lines if isinstance(timed.estimate, Estimate) else ():
            if (cost.file, cost.line) not in profile.texts and is_own_file(cost.file):
                profile.texts[cost.file, cost.line] = source_named(cost.file).line(cost.line)


def with_sources(
    findings: Sequence[Finding], sources: Sequence[Source], device_bytes: int
) -> list[Finding]:
    source_named = source_finder(sources)
    return [
        quoted(long_or_endless(each, source_named(each.file), sources, device_bytes), source_named)
        for each in findings
    ]


def long_or_endless(
    finding: Finding, source: Source, others: Sequence[Source], device_bytes: int
) -> Finding:
    """A program that had to be stopped has a mistake only if its loop may have no end."""
    was_stopped = finding.cause in (Cause.ENDLESS_HOST, Cause.ENDLESS_CALLS, Cause.ENDLESS_KERNEL)
    # Over small arrays, a kernel's loop that takes so long is more likely to have a step of 0.
    trusts_steps = finding.cause != Cause.ENDLESS_KERNEL or device_bytes >= LARGE_ARRAYS
    if was_stopped and loops.has_an_end(source, finding.line, others, trusts_steps):
        remedy = (
            "use smaller sizes or more blocks."
            if finding.cause == Cause.ENDLESS_KERNEL
            else "use smaller sizes or fewer repeats, or allow more with --seconds."
        )
        return replace(finding, cause=Cause.NOT_SIMULATED, advice=TOO_LONG + remedy)
    return finding


def quoted(finding: Finding, source_named: Callable[[str], Source]) -> Finding:
    """With the text of its lines. Only those of its own file remain as bare numbers."""
    places = {(finding.file, int(finding.line))}
    for line in finding.related_lines:
        places.add((line.file if isinstance(line, LineIn) else finding.file, int(line)))
    quotes = [Quote(file, line, source_named(file).line(line)) for file, line in sorted(places)]
    related = [int(line) for line in finding.related_lines if (finding.file, line) in places]
    return replace(
        finding,
        line=int(finding.line),
        related_lines=tuple(related),
        quotes=tuple(quote for quote in quotes if quote.text),
    )
