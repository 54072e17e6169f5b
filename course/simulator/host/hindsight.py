"""Gives a finding better advice, where something that the host did earlier explains it."""

import re
from dataclasses import replace

from course.cuda.lost_pointers import LostPointer
from course.cuda.sites import Site
from course.device.findings import Cause, Finding, other_lines
from course.simulator.host.session import Session

UNWRITTEN = (Cause.UNWRITTEN_READ, Cause.UNWRITTEN_OPERAND, Cause.UNWRITTEN_OUTPUT)
NULL = (Cause.NULL_ACCESS, Cause.NULL_ARGUMENT, Cause.HOST_NULL_ACCESS)


def with_hindsight(s: Session, finding: Finding) -> Finding:
    lines = {finding.line, *finding.related_lines}
    if finding.cause in UNWRITTEN:
        for copy_lines, advice in s.host.advice_on_uploads.items():
            if lines.issuperset(copy_lines):
                return replace(finding, advice=advice)
    if finding.cause in NULL and (calls := calls_that_lost(s, lines)):
        lost = calls[0][1]
        # The site's own number also knows its file, in a program of several.
        lines_by_place = {(each.file, each.line): each.line for each in s.executable.sites}
        line = lines_by_place.get((lost.file, lost.line), lost.line)
        names = dict.fromkeys(f"`{each.variable}`" for _, each in calls if each.variable)
        advice = (
            f"Line {line} allocates into `{lost.parameter}`, which is only {lost.helper}'s own "
            f"copy of the pointer, so {' and '.join(names) or 'the pointer of its caller'} stayed "
            f"as {'they were' if len(names) > 1 else 'it was'}. Take the parameter by reference "
            f"(`*&{lost.parameter}`), or return the new pointer."
        )
        related = (*finding.related_lines, line, *(site.line for site, _ in calls))
        return replace(finding, advice=advice, related_lines=other_lines(finding.line, related))
    return finding


def calls_that_lost(s: Session, lines: set[int]) -> list[tuple[Site, LostPointer]]:
    """Those whose pointer these lines name. Failing that, those whose allocation was never freed."""
    sites = s.executable.sites
    calls = [(site, lost) for site in sites for lost in site.lost]
    places = {(site.file, site.line) for site in sites if calls and site.line in lines}
    text = " ".join(s.text_at(Site(*place)).partition(";")[0] for place in places)
    names = set(re.findall(r"\w+", text))
    live = {each.line for each in s.memory.slots.values() if each.freed_at is None}
    named = [(site, lost) for site, lost in calls if lost.variable in names]
    chosen = named or [(site, lost) for site, lost in calls if lost.line in live]
    return [(site, lost) for site, lost in chosen if lost.line == chosen[0][1].line]
