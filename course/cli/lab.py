"""`course lab`: copies the lessons to a work folder, and opens them."""

import argparse
from pathlib import Path

from course.authoring.locating import pack_for
from course.jupyter import updating, workspace


def main(options: argparse.Namespace) -> int:
    folder: Path = options.folder or workspace.usual_folder(options.pack)
    pack = pack_for(folder, options.pack)
    if workspace.is_authors(folder, pack):
        print("These are the pack's own notebooks. What you save in an answer cell is its starter.")
        folder = pack.folder / "notebooks"
    else:
        if options.pack:
            workspace.tie_to(folder, pack)
        for path in workspace.copy_lessons(folder, pack):
            print(f"Copied {path}", flush=True)
        for news in [*workspace.mend_lessons(folder, pack), *updating.offer(folder, pack)]:
            print(news, flush=True)
    return workspace.start_lab(folder, next(iter(pack.notebooks)), options.extra)
