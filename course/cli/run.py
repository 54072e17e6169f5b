"""`course run`: builds and runs a CUDA program, and says what is wrong with it."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from course.cli.nvcc import main as compile_only
from course.cuda import nvcc
from course.cuda.source import Source
from course.device.findings import Cause, Finding, Kind
from course.device.report import Outcome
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


def print_remarks(outcome: Outcome, source: Source, warnings: str) -> None:
    """After the program's own output."""
    from course.rendering import render

    remarks = [warnings]
    if outcome.findings or outcome.notes or outcome.exit_status:
        quiet = replace(outcome, stdout="")
        remarks.append(render.text("outcome", outcome=quiet, source=source, checked=False))
    if any(remarks) and not outcome.stdout.endswith("\n") and outcome.stdout:
        print(file=sys.stderr)  # the program left its last line open
    for remark in filter(None, remarks):
        print(remark, file=sys.stderr)


def exit_status_for(outcome: Outcome) -> int:
    if outcome.findings and all(each.kind == Kind.UNSUPPORTED for each in outcome.findings):
        return NOT_RUN
    return int(bool(outcome.findings or outcome.exit_status))


def inputs_of(command: nvcc.Command) -> list[Source | Path]:
    """A later word that names no file is most likely meant for the program."""
    for word in command.files[1:]:
        is_a_name = word == "-" or Path(word).suffix[1:2].isalpha()
        if not is_a_name and not Path(word).exists():
            raise CourseError(
                f"There is no file {word}. If it is an argument for the program, put `--` before "
                f"it, as in `{command.files[0]} -- {word}`."
            )
    return command.inputs()


def run_python(options: argparse.Namespace) -> int:
    from course.jupyter.scripts import run_script

    script, *arguments = options.extra
    if options.trace or options.device == "gpu":
        raise CourseError("--trace and --device are for C++. Python uses a GPU if CuPy finds one.")
    outcome = run_script(Path(script), [*arguments, *options.arguments], options.json)
    if options.json:
        print_json(outcome.exit_status, outcome.stdout, outcome.findings)
    return exit_status_for(outcome)


def main(options: argparse.Namespace) -> int:
    name = ""
    echo = None if options.json else lambda text: print(text, end="", flush=True)
    try:
        if options.extra and Path(options.extra[0]).suffix == ".py":
            name = options.extra[0]
            return run_python(options)
        command = nvcc.parse(options.extra)
        if command.product != nvcc.Product.PROGRAM or command.asks_version:
            return compile_only(options)
        command.files = command.files or ["-"]
        piped = "-" in command.files
        name = "<stdin>" if piped else command.files[0]
        inputs = inputs_of(command)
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
        for remark in filter(None, [warnings, *outcome.notes]):
            print(remark, file=sys.stderr)
    else:
        print_remarks(outcome, inputs[0] if isinstance(inputs[0], Source) else Source(""), warnings)
    return exit_status_for(outcome)
