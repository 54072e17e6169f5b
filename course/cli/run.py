"""`course run`: builds and runs a CUDA program, and says what is wrong with it."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace

from course.cli.nvcc import main as compile_only
from course.cuda import nvcc
from course.cuda.source import Source
from course.device.findings import Cause, Finding, Kind
from course.errors import CompileError, CourseError, UnsupportedError
from course.jupyter import programs

NOT_RUN = 2


def print_json(status: int, stdout: str, findings: Sequence[Finding]) -> None:
    rows = [
        {
            "kind": f.kind,
            "cause": f.cause,
            "file": f.file,
            "line": f.line,
            "message": f.sentence(),
            "related_lines": f.related_lines,
        }
        for f in findings
    ]
    print(json.dumps({"exit_status": status, "stdout": stdout, "findings": rows}))


def as_finding(error: CourseError, file: str) -> Finding:
    if isinstance(error, CompileError):
        cause = Cause.NOT_COMPILED
    elif isinstance(error, UnsupportedError):
        cause = Cause.NOT_SIMULATED
    else:
        cause = Cause.NOT_RUN
    return Finding(cause, error.file or file, error.line, str(error))


def main(options: argparse.Namespace) -> int:
    from course.rendering import render

    name = ""
    echo = None if options.json else lambda text: print(text, end="", flush=True)
    try:
        command = nvcc.parse(options.extra)
        if command.product != nvcc.Product.PROGRAM or command.asks_version:
            return compile_only(options)
        command.files = command.files or ["-"]
        piped = "-" in command.files
        name = "<stdin>" if piped else command.files[0]
        inputs = command.inputs()
        merge = options.trace and not options.json  # so that calls and output keep their order
        outcome, warnings = programs.run(
            inputs, command, options, inherit_input=not piped, echo=echo, merge_errors=merge
        )
    except CourseError as error:
        if options.json:
            print_json(NOT_RUN, "", [as_finding(error, name)])
        raise
    if options.json:
        print_json(outcome.exit_status, outcome.stdout, outcome.findings)
        remarks = [warnings, *outcome.notes]
    elif outcome.findings or outcome.notes or outcome.exit_status:
        source = inputs[0] if isinstance(inputs[0], Source) else Source("")
        remarks = [
            warnings,
            render.text(
                "outcome", outcome=replace(outcome, stdout=""), source=source, checked=False
            ),
        ]
    else:
        remarks = [warnings]
    if echo and any(remarks) and not outcome.stdout.endswith("\n") and outcome.stdout:
        print(file=sys.stderr)  # the program left its last line open
    for remark in filter(None, remarks):
        print(remark, file=sys.stderr)
    if outcome.findings and all(each.kind == Kind.UNSUPPORTED for each in outcome.findings):
        return NOT_RUN
    return int(bool(outcome.findings or outcome.exit_status))
