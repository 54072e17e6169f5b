"""Runs a whole program on either device, for a `%%cuda` cell that has a main() and for `course run`."""

import argparse
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course.errors import CourseError

if TYPE_CHECKING:
    from course.cuda.source import Source
    from course.device.report import Outcome
    from course.system.child import Settings


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-I", action="append", default=[], metavar="DIR", help="look for headers here")
    add("-D", action="append", default=[], metavar="X", help="define a macro")
    add("--device", choices=["simulator", "gpu"], default="simulator")
    add("--trace", action="store_true", help="list each call, and matrices as cuBLAS reads them")
    add("--seconds", type=int, default=20, metavar="N", help="the host code's time (default 20)")


def split_at_dashes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words before `--`, which are options, and those after it, which go to the program."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end + 1 :])


def run_on(device: str, source: "Source", settings: "Settings") -> tuple["Outcome", str]:
    """What happened, and the compiler's warnings."""
    if device == "simulator":
        from course.simulator.host import programs

        return programs.run(source, settings)
    from course.gpu.program import run_program_on_gpu

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return run_program_on_gpu(source, Path(folder), settings), ""


def run(source: "Source", options: argparse.Namespace, **more: Any) -> tuple["Outcome", str]:
    from course.system.child import Settings

    if not 1 <= options.seconds <= 10**5:
        raise CourseError("--seconds must be from 1 to 100,000.")
    if options.trace and options.device == "gpu":
        raise CourseError("--trace needs the simulator.")
    flags = [*(f"-I{folder}" for folder in options.I), *(f"-D{macro}" for macro in options.D)]
    settings = Settings(options.arguments, options.seconds, options.trace, **more)
    return run_on(options.device, replace(source, flags=(*source.flags, *flags)), settings)


def in_cell(source: "Source", line: str) -> None:
    from course.rendering import render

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
