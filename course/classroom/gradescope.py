"""The autograder's entry point: `python -m course.classroom.gradescope /autograder`."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from course.classroom import collect, grading
from course.lessons import catalogue
from course.lessons.assignment import Assignment


def main(root: Path) -> None:
    submission, assignment = root / "submission", catalogue.ASSIGNMENT
    student = collect.read_student(
        submission, collect.Student("", files=collect.list_files(submission))
    )
    tests: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        marks = grading.Marks(Path(folder))
        for exercise in assignment.exercises:
            alone = Assignment(
                "", [replace(catalogue.LESSON_OF[exercise.id], exercises=[exercise])]
            )
            (graded,) = grading.grade(
                [copy := replace(student, notes=[])], alone, marks, lambda: ThreadPoolExecutor(1)
            )
            if graded.total is None:  # without results, Gradescope reports a failure and not a zero
                (root / "results" / "results.json").unlink(missing_ok=True)
                sys.exit(" ".join(copy.notes))
            page = graded.pages.get(exercise.id)
            tests.append(
                {
                    "name": f"{exercise.id}: {exercise.title}",
                    "number": str(len(tests) + 1),
                    "score": graded.total,
                    "max_score": exercise.points,
                    "status": "passed" if graded.total == exercise.points else "failed",
                    "output": grading.read_mark(page).html if page else "Not attempted.",
                    "output_format": "html",
                }
            )
            # Written as we go, so that running out of time loses only what is left.
            results = {
                "score": sum(test["score"] for test in tests),
                "output": " ".join(student.notes),
                "output_format": "text",
                "tests": tests,
            }
            grading.write_whole(root / "results" / "results.json", json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
