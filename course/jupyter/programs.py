"""Runs a whole program on either device, for a `%%cuda` cell that has a main() and for `course run`."""

import argparse
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course.errors import CourseError

if TYPE_CHECKING:
    from course.cuda.nvcc import Command
    from course.cuda.program import Input
    from course.cuda.source import Source
    from course.device.profile import Profiling
    from course.device.report import Outcome
    from course.system.child import Settings


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", choices=["simulator", "gpu"], default="simulator")
    add("--trace", action="store_true", help="list each call, and matrices as cuBLAS reads them")
    add_seconds(parser)


def add_seconds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds", type=int, default=20, metavar="N", help="the host code's time (default 20)"
    )


def add_full(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--full", action="store_true", help="run and check large launches too, and not a sample"
    )


def split_at_dashes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words before `--`, which are options, and those after it, which go to the program."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end + 1 :])


def run_on(
    device: str,
    first: "Input",
    settings: "Settings",
    others: Sequence["Input"] = (),
    keep_as: Path | None = None,
    profiling: "Profiling | None" = None,
) -> tuple["Outcome", str]:
    """What happened, and the compiler's warnings."""
    if device == "simulator":
        from course.simulator.host import programs

        return programs.run(first, settings, others, keep_as, profiling)
    from course.gpu.program import run_program_on_gpu

    sources = [each for each in (first, *others) if not isinstance(each, Path)]
    if keep_as or len(sources) <= len(others):
        raise CourseError("--device gpu takes only sources, and no -o. Use nvcc to keep a build.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return run_program_on_gpu(sources, Path(folder), settings), ""


def run(
    inputs: Sequence["Input"],
    command: "Command",
    options: argparse.Namespace,
    profiling: "Profiling | None" = None,
    **more: Any,
) -> tuple["Outcome", str]:
    from course.system.child import Settings

    if not 1 <= options.seconds <= 10**5:
        raise CourseError("--seconds must be from 1 to 100,000.")
    if options.trace and options.device == "gpu":
        raise CourseError("--trace needs the simulator.")
    arguments = [*command.arguments, *options.arguments]
    settings = Settings(arguments, options.seconds, options.trace, **more)
    return run_on(options.device, inputs[0], settings, inputs[1:], command.output, profiling)


def in_cell(source: "Source", line: str) -> None:
    from course.cuda import nvcc
    from course.rendering import render

    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False, allow_abbrev=False)
    add_options(parser)
    add_full(parser)
    parser.add_argument("--profile", action="store_true")
    try:
        ours, arguments = split_at_dashes(shlex.split(line))
        options, for_nvcc = parser.parse_known_args(ours, argparse.Namespace(arguments=arguments))
    except (ValueError, argparse.ArgumentError) as error:
        raise CourseError(f"Cannot read the program's options: {error}.") from None
    command = nvcc.parse(for_nvcc)
    if command.product != nvcc.Product.PROGRAM or "-" in command.files:
        raise CourseError("A cell builds and runs a whole program. For more, use `!course nvcc`.")
    inputs = [command.with_flags(source), *command.inputs()]
    if options.profile:
        from course.jupyter import profiling

        if options.device == "gpu":
            raise CourseError("--profile estimates times on the simulator. Leave out --device gpu.")
        profiling.in_cell(inputs, command, options)
        return
    outcome, warnings = run(inputs, command, options)
    checked = options.device == "simulator"
    render.show("outcome", outcome=outcome, source=source, warnings=warnings, checked=checked)
