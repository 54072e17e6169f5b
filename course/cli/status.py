"""`course status`: scores and the next step, from saved notebooks."""

import argparse
import json
from pathlib import Path

from course.authoring import catalogue
from course.cli.check import as_json, read_notebooks
from course.jupyter import progress, workspace
from course.rendering import render


def main(options: argparse.Namespace) -> int:
    folder = options.folder or (workspace.DEFAULT if workspace.DEFAULT.is_dir() else Path())
    answers, readable = read_notebooks(workspace.notebooks_in(folder))
    if options.json:
        verdicts = catalogue.judge_all(answers, catalogue.LESSONS)
        print(json.dumps([as_json(verdict) for verdict in verdicts], indent=1))
    else:
        print(render.text("progress", standings=progress.standings(answers), problems=[]))
    return 0 if readable else 2
