"""Profiles whole programs, for `course profile` and `%%cuda --profile`."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from course.cuda.nvcc import Command
from course.cuda.program import Input, has_main
from course.cuda.source import Source
from course.device.profile import Profiling
from course.device.report import Outcome
from course.errors import CourseError
from course.jupyter import programs

if TYPE_CHECKING:
    from course.views.profiles.page import Page

NOTHING_LAUNCHED = "No launch or library call could be timed, so there is nothing to profile."
MAX_LINES = 20  # that a cell shows of what a program printed about made-up results


class Run(NamedTuple):
    outcome: Outcome
    source: Source
    warnings: str


def programs_among(inputs: Sequence[Input]) -> list[list[Input]]:
    """Each source with a main() is a program, and has all the files without one."""
    mains = [each for each in inputs if isinstance(each, Source) and has_main(each.text)]
    if len(mains) < 2:
        return [list(inputs)]
    return [[main, *(each for each in inputs if each not in mains)] for main in mains]


def runs(
    inputs: Sequence[Input],
    command: Command,
    options: argparse.Namespace,
    echo_for_each: Callable[[], Callable[[str], Any] | None] = lambda: None,
    **settings: Any,
) -> Iterator[Run]:
    profiling = Profiling.FULL if options.full else Profiling.SAMPLED
    all_files = programs_among(inputs)
    if command.output and all_files[1:]:
        raise CourseError("-o keeps one program, and these files make several.")
    for files in all_files:
        source = files[0] if isinstance(files[0], Source) else Source("")
        try:
            outcome, warnings = programs.run(
                files, command, options, profiling, echo=echo_for_each(), **settings
            )
        except CourseError as error:
            raise without_main(error, files) or error from None
        assert outcome.profile
        outcome.profile.label = source.name
        yield Run(outcome, source, warnings)


def without_main(error: CourseError, files: Sequence[Input]) -> CourseError | None:
    """A better error, if the cause of this one is that the files have only kernels."""
    if error.line or any(isinstance(each, Path) or has_main(each.text) for each in files):
        return None
    return CourseError(
        f"{error} A kernel's time depends on its grid and its arguments, so add a main() that "
        "launches it, or name the file that has one. In a notebook, you can also use "
        "`kernel[grid, block].profile(...)`."
    )


def without_excused_status(outcome: Outcome) -> Outcome:
    """A program that was given made-up results may well fail. Its notes say so."""
    is_excused = outcome.profile and outcome.profile.misled_the_program
    return replace(outcome, exit_status=0) if is_excused else outcome


def page_of(outcomes: Sequence[Outcome]) -> "Page":
    from course.views.profiles.page import Page

    return Page([each.profile for each in outcomes if each.profile], can_run_in_full=True)


def in_cell(inputs: Sequence[Input], command: Command, options: argparse.Namespace) -> None:
    from course.rendering import render

    outcomes = []
    for outcome, source, warnings in runs(inputs, command, options):
        assert outcome.profile
        outcomes.append(outcome)
        checked = not outcome.profile.was_sampled
        lines = outcome.stdout.splitlines(keepends=True)
        if outcome.profile.misled_the_program and lines[MAX_LINES:]:
            outcome = replace(outcome, stdout="".join(lines[:MAX_LINES]) + "...")
        shown = without_excused_status(outcome)
        render.show("outcome", outcome=shown, source=source, warnings=warnings, checked=checked)
    if (page := page_of(outcomes)).entries:
        render.show("profile", page=page, source=inputs[0], has_links=True)
    else:
        render.show("note", text=NOTHING_LAUNCHED)
