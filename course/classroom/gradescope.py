"""The autograder's entry point: `python -m course.classroom.gradescope /autograder`."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from course.authoring.checks_file import load_release
from course.classroom import archives, collect, grading, sandbox
from course.classroom.assignment import SETTINGS, choose, read_settings
from course.classroom.marks import Marks
from course.classroom.student import Student
from course.classroom.tables import write_whole
from course.classroom.worker import ERROR
from course.errors import CourseError


def main(root: Path) -> None:
    sandbox.method()
    submission, path = root / "submission", root / "results" / "results.json"
    assignment = choose(load_release(root / "source"), read_settings(root / "source" / SETTINGS))
    student = collect.read_student(
        submission, Student("", files=archives.list_files(submission)), assignment.pack
    )
    tests: list[dict[str, Any]] = []

    def write_results(output: str) -> None:
        score = sum(test["score"] for test in tests)
        write_whole(
            path,
            json.dumps({"score": score, "output": output, "output_format": "text", "tests": tests}),
        )

    with tempfile.TemporaryDirectory() as folder:
        marks = Marks(Path(folder), assignment, lambda: ThreadPoolExecutor(1), is_seen_at_once=True)
        for exercise in assignment.exercises:
            marks.check(grading.attempts(student, exercise, assignment.pack)[-grading.MAX_COPIES :])
            result = grading.result_of(student, exercise, assignment, marks)
            if (
                result.mark.status == ERROR
            ):  # without results, Gradescope reports a failure and not a zero
                path.unlink(missing_ok=True)
                raise CourseError(f"The grader failed on {exercise.id} ({result.mark.cause}).")
            absent = (
                "Not graded: a file could not be read." if student.problems else "Not attempted."
            )
            tests.append(
                {
                    "name": f"{exercise.id}: {exercise.title}",
                    "number": str(len(tests) + 1),
                    "score": result.score or 0,
                    "max_score": exercise.points,
                    "status": "passed" if result.score == exercise.points else "failed",
                    "output": marks.card(result.answer) + " ".join(result.remarks)
                    if result.answer
                    else absent,
                    "output_format": "html",
                }
            )
            write_results("")  # as we go, so that running out of time loses only what is left
        write_results(" ".join(grading.grade([student], assignment, marks)[0].notes))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except CourseError as error:
        sys.exit(str(error))
