"""`course status`: scores and the next step, from saved notebooks."""

import argparse
import json

from course.authoring.locating import pack_for
from course.authoring.pack import best_verdicts
from course.cli.check import as_json, read_notebooks
from course.jupyter import progress, updating, workspace
from course.rendering import render


def main(options: argparse.Namespace) -> int:
    folder = options.folder or workspace.folder_in_use(options.pack)
    paths, pack = workspace.notebooks_in(folder), pack_for(folder, options.pack)
    answers, readable = read_notebooks(paths, pack)
    if options.json:
        verdicts = best_verdicts(answers, pack.lessons, pack.judge)
        print(json.dumps([as_json(verdict) for verdict in verdicts], indent=1))
    else:
        standings, news = progress.standings(answers, pack), updating.offer(folder, pack)
        print(render.text("progress", standings=standings, problems=news))
    return 0 if readable else 2
