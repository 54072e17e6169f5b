"""`course run`, and its twin: a `%%cuda` cell that has a main()."""

import argparse
import json
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course.errors import CompileError, CourseError, UnsupportedError

if TYPE_CHECKING:
    from course.child import Outcome
    from course.cuda.compiler import Source
    from course.launch import Finding

NOT_RUN = 2


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-I", action="append", default=[], metavar="DIR", help="look for headers here")
    add("-D", action="append", default=[], metavar="X", help="define a macro")
    add("--device", choices=["simulator", "gpu"], default="simulator")
    add("--trace", action="store_true", help="list each call, and matrices as cuBLAS reads them")
    add("--seconds", type=int, default=20, metavar="N", help="the host code's time (default 20)")


def split_at_dashes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Ours, and the program's."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end + 1 :])


def run(source: "Source", options: argparse.Namespace, **more: Any) -> tuple["Outcome", str]:
    from course import programs
    from course.child import Settings

    if not 1 <= options.seconds <= 10**5:
        raise CourseError("--seconds must be from 1 to 100,000.")
    if options.trace and options.device == "gpu":
        raise CourseError("--trace needs the simulator.")
    flags = [*(f"-I{folder}" for folder in options.I), *(f"-D{macro}" for macro in options.D)]
    settings = Settings(options.arguments, options.seconds, options.trace, **more)
    return programs.run(replace(source, flags=(*source.flags, *flags)), settings, options.device)


def in_cell(source: "Source", line: str) -> None:
    from course.views import render

    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    add_options(parser)
    try:
        ours, arguments = split_at_dashes(shlex.split(line))
        options, unknown = parser.parse_known_args(ours, argparse.Namespace(arguments=arguments))
    except (ValueError, argparse.ArgumentError) as error:
        raise CourseError(f"Cannot read the program's options: {error}.") from None
    if unknown:
        raise CourseError(
            f"{unknown[0]} is not one of --trace, --device, --seconds, -I, -D and --."
        )
    outcome, warnings = run(source, options)
    checked = options.device == "simulator"
    render.show("outcome", outcome=outcome, source=source, warnings=warnings, checked=checked)


def print_json(status: int, stdout: str, findings: Sequence["Finding"]) -> None:
    rows = [
        {
            "kind": f.kind,
            "file": f.file,
            "line": f.line,
            "message": f.sentence(),
            "related_lines": f.related_lines,
        }
        for f in findings
    ]
    print(json.dumps({"exit_status": status, "stdout": stdout, "findings": rows}))


def as_finding(error: CourseError, file: str) -> "Finding":
    from course.launch import Finding

    place = re.search(r"(?m)^(.+?):(\d+):\d+: (?:fatal )?error|^Line (\d+)", str(error))
    file, line = (place[1] or file, int(place[2] or place[3])) if place else (file, 0)
    kind = {CompileError: "compile", UnsupportedError: "unsupported"}.get(type(error), "input")
    return Finding(kind, file, line, str(error))


def main(options: argparse.Namespace) -> int:
    from course import programs
    from course.views import render

    piped = options.file == "-"
    name = "<stdin>" if piped else options.file
    echo = None if options.json else lambda text: print(text, end="", flush=True)
    try:
        source = (
            programs.decode_source(sys.stdin.buffer.read(), name)
            if piped
            else programs.read_source(Path(name))
        )
        merge = options.trace and not options.json  # so that calls and output keep their order
        outcome, warnings = run(
            source, options, inherit_input=not piped, echo=echo, merge_errors=merge
        )
    except CourseError as error:
        if options.json:
            print_json(NOT_RUN, "", [as_finding(error, name)])
        raise
    if options.json:
        print_json(outcome.exit_status, outcome.stdout, outcome.findings)
        remarks = outcome.notes
    elif outcome.findings or outcome.notes or outcome.exit_status:
        remarks = [
            warnings,
            render.text(
                "outcome", outcome=replace(outcome, stdout=""), source=source, checked=False
            ),
        ]
    else:
        remarks = [warnings]
    for remark in filter(None, remarks):
        print(remark, file=sys.stderr)
    return int(bool(outcome.findings or outcome.exit_status))
