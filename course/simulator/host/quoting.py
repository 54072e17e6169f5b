"""Gives each finding the text of its lines, in whichever of a program's files they are."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from course.cuda.source import LineIn, Source, read_source
from course.device.findings import Finding, Quote
from course.errors import CourseError


def with_quotes(findings: Sequence[Finding], sources: Sequence[Source]) -> list[Finding]:
    @functools.cache
    def source_named(file: str) -> Source:
        compiled = next((source for source in sources if source.shown_name == file), None)
        try:
            return compiled or read_source(Path(file))
        except CourseError:  # a header has gone since the build
            return Source("")

    quoted = []
    for finding in findings:
        places = {(finding.file, int(finding.line))}
        for line in finding.related_lines:
            places.add((line.file if isinstance(line, LineIn) else finding.file, int(line)))
        quotes = [Quote(file, line, source_named(file).line(line)) for file, line in sorted(places)]
        related = [line for line in finding.related_lines if (finding.file, line) in places]
        quoted.append(
            replace(
                finding,
                line=int(finding.line),
                related_lines=tuple(map(int, related)),
                quotes=tuple(quote for quote in quotes if quote.text),
            )
        )
    return quoted
