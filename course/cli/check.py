"""`course check`: the verdicts on saved notebooks."""

import argparse
import dataclasses
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course.authoring.locating import pack_for
from course.authoring.pack import Pack, best_verdicts
from course.checking.cells import Answer
from course.checking.verdict import Verdict
from course.errors import CourseError
from course.jupyter.progress import gather
from course.jupyter.workspace import notebooks_in
from course.rendering import render


def score(verdicts: Sequence[Verdict]) -> str:
    return f"{sum(v.earned for v in verdicts):g} of {sum(v.points for v in verdicts)} points"


def as_json(verdict: Verdict) -> dict[str, Any]:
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


def read_notebooks(paths: Sequence[Path], pack: Pack) -> tuple[list[Answer], bool]:
    """The answers, and whether everything could be read."""
    answers, problems = gather(paths, pack)
    for problem in problems:
        print(f"course: {problem}", file=sys.stderr)
    return answers, not problems


def main(options: argparse.Namespace) -> int:
    by_pack = defaultdict(list)
    for given in options.notebooks:
        for path in notebooks_in(given) if given.is_dir() else [given]:
            by_pack[pack_for(path.parent, options.pack)].append(path)
    verdicts, readable = list[Verdict](), True
    for pack, paths in by_pack.items():
        answers, are_readable = read_notebooks(paths, pack)
        begun = [pack.lesson_of.get(answer.exercise) for answer in answers]
        verdicts += best_verdicts(
            answers, [each for each in pack.lessons if each in begun], pack.judge
        )
        readable = readable and are_readable
    if not verdicts and readable:
        raise CourseError("There is no %%exercise cell to check.")
    if options.json:
        print(json.dumps([as_json(verdict) for verdict in verdicts], indent=1))
    elif verdicts:
        for verdict in verdicts:
            shown = {"hints": options.hints, "solutions": options.solutions}
            print(render.text("verdict", verdict=verdict, **shown), end="\n\n")
        offers = []
        if any(len(each.hints) > options.hints for each in verdicts):
            which = "the next" if options.hints else "a first"
            offers.append(f"--hints {options.hints + 1} for {which} hint")
        if any(each.solution for each in verdicts) and not options.solutions:
            offers.append("--solutions for those you passed")
        print(f"{score(verdicts)}." + (f" Add {', or '.join(offers)}." if offers else ""))
    return 2 if not readable else int(any(v.earned < v.points for v in verdicts))
