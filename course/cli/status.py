"""`course status`: scores and the next step, from saved notebooks."""

import argparse
import json
from pathlib import Path

from course.authoring.locating import pack_for
from course.authoring.pack import best_verdicts
from course.cli.check import as_json, read_notebooks
from course.jupyter import progress, workspace
from course.rendering import render


def main(options: argparse.Namespace) -> int:
    usual = workspace.usual_folder(options.pack)
    folder = options.folder or (usual if usual.is_dir() else Path())
    paths, pack = workspace.notebooks_in(folder), pack_for(folder, options.pack)
    answers, readable = read_notebooks(paths, pack)
    if options.json:
        verdicts = best_verdicts(answers, pack.lessons, pack.judge)
        print(json.dumps([as_json(verdict) for verdict in verdicts], indent=1))
    else:
        print(render.text("progress", standings=progress.standings(answers, pack), problems=[]))
    return 0 if readable else 2
