"""`course lab`: copies the lessons to a work folder, and opens them."""

import argparse

from course.jupyter import workspace


def main(options: argparse.Namespace) -> int:
    for path in workspace.copy_lessons(options.folder):
        print(f"Copied {path}", flush=True)
    return workspace.start_lab(options.folder, options.extra)
