"""`course profile`: estimates how long a program's kernels would take on a GPU, and says why."""

import argparse
import json
import sys
from collections.abc import Callable
from typing import TextIO

from course.cli.run import NOT_RUN, exit_status_for, inputs_of, print_remarks
from course.cuda import nvcc
from course.errors import CourseError
from course.jupyter import profiling

MAX_LINES = 60  # of the program's own output


def first_lines_to(stream: TextIO) -> Callable[[str], None]:
    """A program that checks made-up results may complain about each one."""
    room = MAX_LINES

    def echo(text: str) -> None:
        nonlocal room
        lines = text.split("\n")
        if 0 <= room < len(lines) - 1:
            print(*lines[:room], "... `course run` shows the rest ...", sep="\n", file=stream)
        elif room >= 0:
            print(text, end="", file=stream, flush=True)
        room -= len(lines) - 1

    return echo


def main(options: argparse.Namespace) -> int:
    command = nvcc.parse(options.extra)
    if command.product != nvcc.Product.PROGRAM or command.asks_version:
        raise CourseError("`course profile` runs a whole program. To compile, use `course nvcc`.")
    if not command.files and sys.stdin.isatty():
        raise CourseError("Name a program, as in `course profile main.cu`.")
    command.files = command.files or ["-"]
    stream, outcomes = sys.stderr if options.json else sys.stdout, []
    for run in profiling.runs(
        inputs_of(command),
        command,
        options,
        inherit_input="-" not in command.files,
        echo_for_each=lambda: first_lines_to(stream),
    ):
        print_remarks(profiling.without_excused_status(run.outcome), run.source, run.warnings)
        outcomes.append(run.outcome)
    page = profiling.page_of(outcomes)
    if options.json:
        print(json.dumps(page.as_json()))
        print(f"{page.label} {page.sampling}".strip(), file=sys.stderr)
    elif page.entries:
        print("\n" if any(each.stdout or each.notes for each in outcomes) else "", page, sep="")
    if not page.entries:
        print(profiling.NOTHING_LAUNCHED, file=sys.stderr)
    status = max(exit_status_for(profiling.without_excused_status(each)) for each in outcomes)
    return status or (0 if all(each.is_complete for each in page.profiles) else NOT_RUN)
