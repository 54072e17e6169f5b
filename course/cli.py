"""The `course` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import dataclasses
import io
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course import run_command, workspace
from course.errors import CourseError

if TYPE_CHECKING:
    from course.checking.cells import Answer
    from course.checking.verdict import Verdict


def lab(options: argparse.Namespace) -> int:
    for path in workspace.copy_lessons(options.folder):
        print(f"Copied {path}", flush=True)
    return workspace.start_lab(options.folder, options.extra)


def score(verdicts: Sequence["Verdict"]) -> str:
    return f"{sum(v.earned for v in verdicts):g} of {sum(v.points for v in verdicts)} points"


def as_json(verdict: "Verdict") -> dict[str, Any]:
    findings = verdict.failure.findings if verdict.failure else []
    return {
        "id": verdict.exercise,
        "status": verdict.status,
        "earned": verdict.earned,
        "points": verdict.points,
        "diagnosis": verdict.diagnosis and verdict.diagnosis.name,
        "problem": verdict.problem,
        "findings": [dataclasses.asdict(finding) for finding in findings],
    }


def read_notebooks(paths: Sequence[Path]) -> tuple[list["Answer"], bool]:
    """The answers, and whether everything could be read."""
    from course.progress import gather

    answers, problems = gather(paths)
    for problem in problems:
        print(f"course: {problem}", file=sys.stderr)
    return answers, not problems


def check(options: argparse.Namespace) -> int:
    from course.lessons import catalogue
    from course.views import render

    answers, readable = read_notebooks(options.notebooks)
    begun = [catalogue.LESSON_OF.get(answer.exercise) for answer in answers]
    verdicts = catalogue.judge_all(answers, [each for each in catalogue.LESSONS if each in begun])
    if not verdicts and readable:
        raise CourseError("There is no %%exercise cell to check.")
    if options.json:
        print(json.dumps([as_json(verdict) for verdict in verdicts], indent=1))
    elif verdicts:
        for verdict in verdicts:
            shown = {"hints": options.hints, "solutions": options.solutions}
            print(render.text("verdict", verdict=verdict, **shown), end="\n\n")
        print(
            f"{score(verdicts)}. Add --hints 1 for a first hint, or --solutions for those you passed."
        )
    return 2 if not readable else int(any(v.earned < v.points for v in verdicts))


def status(options: argparse.Namespace) -> int:
    from course import progress
    from course.lessons import catalogue
    from course.views import render

    folder = options.folder or (workspace.DEFAULT if workspace.DEFAULT.is_dir() else Path())
    answers, readable = read_notebooks(workspace.notebooks_in(folder))
    if options.json:
        verdicts = catalogue.judge_all(answers, catalogue.LESSONS)
        print(json.dumps([as_json(verdict) for verdict in verdicts], indent=1))
    else:
        print(render.text("progress", standings=progress.standings(answers), problems=[]))
    return 0 if readable else 2


def list_exercises(options: argparse.Namespace) -> int:
    from course.lessons import catalogue

    rows = [
        {"lesson": lesson.id, "id": each.id, "points": each.points, "language": each.language}
        for lesson in catalogue.LESSONS
        for each in lesson.exercises
    ]
    lines = ("{lesson:<28}{id:<28}{language:<8}{points}".format(**row) for row in rows)
    print(json.dumps(rows, indent=1) if options.json else "\n".join(lines))
    return 0


def doctor(options: argparse.Namespace) -> int:
    from course.doctor import examine

    for line in examine():
        print(line, flush=True)
    return 0


def bench(options: argparse.Namespace) -> int:
    from course.bench_command import main

    return main(options)


def release(options: argparse.Namespace) -> int:
    from course.classroom.commands import release_command

    return release_command(options)


def grade(options: argparse.Namespace) -> int:
    from course.classroom.commands import grade_command

    return grade_command(options)


def add_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lessons", nargs="+", metavar="LESSON", help="ids or numbers")
    parser.add_argument(
        "--settings", type=Path, metavar="TOML", help="exercises, points and credit"
    )


def verify(options: argparse.Namespace) -> int:
    from course.lessons import catalogue, verify

    faults = verify.stray_files()
    if unknown := set(options.lessons) - {lesson.id for lesson in catalogue.LESSONS}:
        raise CourseError(f"There is no lesson {unknown.pop()}. `course list` shows them all.")
    for lesson in (each for each in catalogue.LESSONS if each.id in (options.lessons or [each.id])):
        found = [f"{lesson.id}: {fault}" for fault in verify.lesson_faults(lesson)]
        found += [
            f"{e.id}: {fault}" for e in lesson.exercises for fault in verify.exercise_faults(e)
        ]
        print(f"{lesson.id}: {len(lesson.exercises)} exercises, {len(found)} faults", flush=True)
        faults += found
    for fault in faults:
        print(fault)
    return int(bool(faults))


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="course", description="Matrix multiplication with CUDA and cuBLAS."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, function: Any, summary: str, with_json: bool = False
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(function=function)
        if with_json:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    sub = command("lab", lab, "copy the lessons to a work folder and open them in JupyterLab")
    sub.add_argument("folder", nargs="?", type=Path, default=workspace.DEFAULT, metavar="DIR")
    sub.epilog = "Other options, such as --port=8899 or --no-browser, go to JupyterLab."
    sub = command("status", status, "show your progress, from the saved notebooks", with_json=True)
    sub.add_argument("folder", nargs="?", type=Path, metavar="DIR")
    sub = command("check", check, "check the answers in saved notebooks", with_json=True)
    sub.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    sub.add_argument("--hints", type=int, default=0, metavar="N", help="show the first N hints")
    sub.add_argument("--solutions", action="store_true", help="show solutions to passed exercises")
    sub = command(
        "run",
        run_command.main,
        "build and run a CUDA program, and say what is wrong with it",
        with_json=True,
    )
    sub.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="a .cu or .cpp file (default: standard input)",
    )
    run_command.add_options(sub)
    sub.epilog = (
        "Arguments after -- go to the program. Exits with 0 for a clean run, 1 for findings or a "
        "failing program, and 2 where it could not be built or run."
    )
    command("list", list_exercises, "list the exercises", with_json=True)
    command("doctor", doctor, "say which device is in use, and how to get a GPU working")
    sub = command("bench", bench, "time the course's kernels beside cuBLAS", with_json=True)
    sub.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    sub.add_argument("--shape", nargs=3, type=int, action="append", metavar=("M", "N", "K"))
    sub.add_argument("--recorded", action="store_true", help="show an H100's results; needs no GPU")
    sub.add_argument("--plot", type=Path, metavar="FILE", help="default: course-roofline.png")
    sub.epilog = "The suites are shared-b, shared-b-large, ladder, ladder-top and tensor."
    sub = command("release", release, "for instructors: write what students get")
    sub.add_argument("out", type=Path, metavar="OUT")
    add_choice(sub)
    sub.add_argument("--solved", action="store_true", help="write the answer key")
    sub.add_argument("--format", choices=["student", "gradescope", "nbgrader"], default="student")
    sub = command("grade", grade, "for instructors: grade a folder or a download of submissions")
    sub.add_argument("submissions", type=Path, nargs="?", metavar="SUBMISSIONS")
    sub.add_argument("--out", type=Path, required=True, help="the assignment's grade folder")
    sub.epilog = "OUT remembers its class and these options. A later run adds to them."
    add_choice(sub)
    sub.add_argument("--worksheet", type=Path, metavar="CSV", help="a Moodle worksheet to fill in")
    sub.add_argument("--roster", type=Path, metavar="CSV", help="the class, to see who is missing")
    sub.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    sub.add_argument("--seed", type=int, help="for the inputs (default: a secret one, kept in OUT)")
    sub = command("verify", verify, "for authors: check the exercises against their solutions")
    sub.add_argument("lessons", nargs="*", metavar="LESSON", help="default: all")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    # nbformat would load this optional checker of web addresses, which takes half a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    top = parser()
    ours, theirs = run_command.split_at_dashes(sys.argv[1:] if arguments is None else arguments)
    options, extra = top.parse_known_args(ours)
    options.extra, options.arguments = extra, theirs
    if options.extra and options.function is not lab:
        top.error(f"unrecognized arguments: {' '.join(options.extra)}")
    try:
        return int(options.function(options))
    except CourseError as error:
        print(f"course: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
