"""`course list`: the exercises."""

import argparse
import json

from course.authoring import catalogue


def main(options: argparse.Namespace) -> int:
    rows = [
        {"lesson": lesson.id, "id": each.id, "points": each.points, "language": each.language}
        for lesson in catalogue.LESSONS
        for each in lesson.exercises
    ]
    lines = ("{lesson:<28}{id:<28}{language:<8}{points}".format(**row) for row in rows)
    print(json.dumps(rows, indent=1) if options.json else "\n".join(lines))
    return 0
