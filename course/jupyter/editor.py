"""Tells the editor extension which cell an output is about, and which of its lines to mark.

That note travels in the output's metadata, which is saved with it, and which other editors ignore.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from IPython.core.getipython import get_ipython

from course.checking.cells import read_cell
from course.cuda.source import CELL, Source
from course.device.findings import Finding
from course.errors import CourseError, Diagnostic
from course.rendering import render

MAX_PLACES = 100


def running_source() -> Source | None:
    """The kernel's request has the cell as it was typed, even where that very cell loaded the course."""
    request = getattr(get_ipython(), "parent_header", {})
    cell = read_cell(request.get("content", {}).get("code", ""))
    return cell.source if cell else None


def places_of(errors: Iterable[Diagnostic], findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """Those that are in the cell, and not in a header."""
    places = [(each.file, each.line, each.reason, list[int]()) for each in errors]
    places += [(each.file, each.line, each.message, list(each.related_lines)) for each in findings]
    return [
        {"line": line, "message": message, "related_lines": related}
        for file, line, message, related in places
        if line and file in (CELL, "")
    ][:MAX_PLACES]


def metadata_for(data: Mapping[str, Any]) -> dict[str, Any]:
    """`data` is what a view is drawn from."""
    own = running_source()
    source = own or data.get("source")  # a launch has that of an earlier cell
    if not source or source.name != CELL or source.first_line == 1:  # a file, or a Python string
        return {}
    verdict = data.get("verdict")
    errors = verdict.errors if verdict else data.get("errors", ())
    run = verdict.failure if verdict else data.get("outcome")
    findings = run.findings if run else data.get("findings", ())
    note = {"code": source.text, "first_line": source.first_line, "is_own": source is own}
    return {"course": note | {"places": places_of(errors, findings)}}


def after_cell(result: Any) -> None:
    """An error's output has no metadata, so its places follow in one that shows only in our editor."""
    shell, error = get_ipython(), result.error_in_exec if result else None
    if not shell or not isinstance(error, CourseError):
        return
    metadata = metadata_for({"errors": error.places})
    if metadata and metadata["course"]["places"]:
        links = render.fragment("go_to", errors=error.places)
        shell.display_pub.publish({"text/html": links, "text/plain": ""}, metadata)


def attach(shell: Any) -> None:
    """Called each time that the course is loaded into IPython."""
    render.metadata_for = metadata_for
    if after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", after_cell)
