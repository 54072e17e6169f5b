"""The `course` command. Each subcommand is the module of its name, imported only when it is used."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from course.errors import CourseError
from course.jupyter import programs


def add_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lessons", nargs="+", metavar="LESSON", help="ids or numbers")
    parser.add_argument(
        "--settings", type=Path, metavar="TOML", help="exercises, points, credit and exam"
    )


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="course", description="Matrix multiplication with CUDA and cuBLAS."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, with_json: bool = False, with_pack: bool = False
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(command=name)
        if with_json:
            sub.add_argument("--json", action="store_true", help="print JSON")
        if with_pack:
            sub.add_argument(
                "--pack",
                type=Path,
                metavar="DIR",
                help="your own lessons, in place of the built-in ones",
            )
        return sub

    sub = command(
        "lab", "copy the lessons to a work folder and open them in JupyterLab", with_pack=True
    )
    sub.add_argument("folder", nargs="?", type=Path, metavar="DIR")
    sub.epilog = "Other options, such as --port=8899 or --no-browser, go to JupyterLab."
    sub = command(
        "status", "show your progress, from the saved notebooks", with_json=True, with_pack=True
    )
    sub.add_argument("folder", nargs="?", type=Path, metavar="DIR")
    sub = command("check", "check the answers in saved notebooks", with_json=True, with_pack=True)
    sub.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    sub.add_argument("--hints", type=int, default=0, metavar="N", help="show the first N hints")
    sub.add_argument("--solutions", action="store_true", help="show solutions to passed exercises")
    sub = command("reset", "put an exercise's starter back, or take newer lessons", with_pack=True)
    sub.usage = "course reset [--pack DIR] (ID | --update) [DIR]"
    sub.add_argument("words", nargs="*", metavar="ID, DIR", help="the exercise, and your folder")
    sub.add_argument(
        "--update", action="store_true", help="take newer lessons, with your answers and cells"
    )
    sub.epilog = "What you had is kept in the folder course-backups."
    sub = command(
        "run",
        "run a CUDA program or a CuPy script, and say what is wrong with it",
        with_json=True,
    )
    sub.usage = "course run [OPTIONS] [NVCC OPTIONS] FILE... [-- ARGUMENTS]"
    sub.allow_abbrev = False  # nvcc's options pass through
    programs.add_options(sub)
    sub.epilog = (
        "It takes nvcc's files and options, such as -I, -D, -O3, -arch and -lcublas. With no file "
        "it reads standard input. Arguments after -- go to the program. Exits with 0 for a clean "
        "run, 1 for findings or a failing program, and 2 where it could not be built or run."
    )
    sub = command(
        "profile",
        "estimate how long a program's kernels would take on a GPU, and say why",
        with_json=True,
    )
    sub.usage = "course profile [OPTIONS] [NVCC OPTIONS] FILE... [-- ARGUMENTS]"
    sub.allow_abbrev = False
    programs.add_full(sub)
    programs.add_seconds(sub)
    sub.set_defaults(device="simulator", trace=False)
    sub.epilog = (
        "It takes the files and nvcc options that `course run` takes, and needs no GPU. Files that "
        "each have a main() are shown side by side. Of a large launch only a sample runs, so its "
        "results are not computed or checked."
    )
    sub = command("nvcc", "stand in for nvcc, and build a program that runs on the simulator")
    sub.usage = "course nvcc [NVCC OPTIONS] FILE..."
    sub.allow_abbrev = False
    sub.epilog = 'It takes -c, -dc, -lib and -o. For a Makefile, use make NVCC="course nvcc".'
    command("list", "list the exercises", with_json=True, with_pack=True)
    command("doctor", "say which device is in use, and how to get a GPU working")
    sub = command("bench", "time the course's kernels beside cuBLAS", with_json=True)
    sub.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    sub.add_argument(
        "--shape", nargs=3, type=int, action="append", metavar=("M", "N", "K"),
        help="measure the suite at this shape instead of its own",
    )  # fmt: skip
    sub.add_argument("--seed", type=int, help="draw other shapes for the drawn suites")
    sub.add_argument("--recorded", action="store_true", help="show recorded results; needs no GPU")
    sub.add_argument("--plot", type=Path, metavar="FILE", help="default: course-roofline.png")
    sub.add_argument("--card", type=Path, metavar="FILE", help="measure the table for estimates")
    sub.epilog = (
        "The suites are drawn, drawn-tensor, tensor, ladder, ladder-top, shared-b, shared-b-large "
        "and shared-b-rows."
    )
    sub = command("release", "for instructors: write what students get", with_pack=True)
    sub.add_argument("out", type=Path, metavar="OUT")
    add_choice(sub)
    sub.add_argument("--solved", action="store_true", help="write the answer key")
    sub.add_argument("--format", choices=["student", "gradescope", "nbgrader"], default="student")
    sub = command(
        "grade", "for instructors: grade a folder or a download of submissions", with_pack=True
    )
    sub.add_argument("submissions", type=Path, nargs="?", metavar="SUBMISSIONS")
    sub.add_argument("--out", type=Path, required=True, help="the assignment's grade folder")
    sub.epilog = "OUT remembers its class and these options. A later run adds to them."
    add_choice(sub)
    sub.add_argument("--worksheet", type=Path, metavar="CSV", help="a Moodle worksheet to fill in")
    sub.add_argument("--roster", type=Path, metavar="CSV", help="the class, to see who is missing")
    sub.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    sub.add_argument("--seed", type=int, help="for the inputs (default: a secret one, kept in OUT)")
    sub = command("site", "build a static site of the lessons, with slides", with_pack=True)
    sub.add_argument("out", type=Path, metavar="OUT", help="a new folder, or an earlier site")
    sub.add_argument("--lessons", nargs="+", metavar="LESSON", help="ids or numbers (default: all)")
    sub.epilog = "It has no solutions, and works offline. It needs the `site` extra."
    sub = command("new", "for authors: write a small pack of lessons to start from")
    sub.add_argument("folder", type=Path, metavar="DIR")
    sub = command(
        "verify", "for authors: check the exercises against their solutions", with_pack=True
    )
    sub.add_argument("lessons", nargs="*", metavar="LESSON", help="ids or numbers (default: all)")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    # nbformat would load this optional checker of web addresses, which takes half a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    top = parser()
    ours, theirs = programs.split_at_dashes(sys.argv[1:] if arguments is None else arguments)
    options, extra = top.parse_known_args(ours)
    options.extra, options.arguments = extra, theirs
    if options.extra and options.command not in ("lab", "run", "profile", "nvcc"):
        top.error(f"unrecognized arguments: {' '.join(options.extra)}")
    try:
        return int(importlib.import_module(f"course.cli.{options.command}").main(options))
    except CourseError as error:
        print(f"course: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
