"""The check of every exercise, on its solution and on each of its known wrong answers."""

from collections import defaultdict

from benchmarks.timing import seconds, summary
from course.checking.cells import Answer
from course.cuda.source import Source
from course.rendering import render
from tests.built_in import COURSE, right_and_wrong


def verdict_seconds(name: str, text: str) -> float:
    """The better of two. Each is a new edit, so that nothing is remembered."""
    answers = (Answer(name, Source(text + "\n" * edit)) for edit in (1, 2))
    return min(
        seconds(lambda: render.html("verdict", verdict=COURSE.judge(next(answers))))
        for _ in range(2)
    )


def main() -> None:
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for name, exercise in COURSE.exercises.items():
        kind = (
            "kernel"
            if exercise.is_kernel
            else {"cuda": "host", "python": "Python"}[exercise.language]
        )
        times[f"right {kind} answers"][name] = verdict_seconds(name, COURSE.solution(exercise))
        for wrong in (each for each in right_and_wrong(exercise) if each.label):
            times[f"wrong {kind} answers"][f"{name}, {wrong.label}"] = verdict_seconds(
                name, wrong.text
            )
    for title, each in sorted(times.items()):
        summary(title, each)
