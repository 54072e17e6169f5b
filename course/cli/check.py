"""`course check`: the verdicts on saved notebooks."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course.authoring import catalogue
from course.checking.cells import Answer
from course.checking.verdict import Verdict
from course.errors import CourseError
from course.jupyter.progress import gather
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


def read_notebooks(paths: Sequence[Path]) -> tuple[list[Answer], bool]:
    """The answers, and whether everything could be read."""
    answers, problems = gather(paths)
    for problem in problems:
        print(f"course: {problem}", file=sys.stderr)
    return answers, not problems


def main(options: argparse.Namespace) -> int:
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
