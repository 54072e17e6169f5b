"""`course list`: the exercises."""

import argparse
import json
from pathlib import Path

from course.authoring.locating import pack_for


def main(options: argparse.Namespace) -> int:
    rows = [
        {"lesson": lesson.id, "id": each.id, "points": each.points, "language": each.language}
        for lesson in pack_for(Path(), options.pack).lessons
        for each in lesson.exercises
    ]
    lines = ("{lesson:<27} {id:<27} {language:<8}{points}".format(**row) for row in rows)
    print(json.dumps(rows, indent=1) if options.json else "\n".join(lines))
    return 0
