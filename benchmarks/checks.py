"""The check of every exercise, on its solution and on each of its known wrong answers."""

from collections import defaultdict

from benchmarks.timing import seconds, summary
from course.authoring import catalogue, verify
from course.checking.cells import Answer
from course.cuda.source import Source
from course.rendering import render


def verdict_seconds(name: str, text: str) -> float:
    """The better of two. Each is a new edit, so that nothing is remembered."""
    answers = (Answer(name, Source(text + "\n" * edit)) for edit in (1, 2))
    return min(
        seconds(lambda: render.html("verdict", verdict=catalogue.judge(next(answers))))
        for _ in range(2)
    )


def main() -> None:
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for name, exercise in catalogue.EXERCISES.items():
        kind = (
            "kernel"
            if exercise.is_kernel
            else {"cuda": "host", "python": "Python"}[exercise.language]
        )
        times[f"right {kind} answers"][name] = verdict_seconds(name, catalogue.solution(exercise))
        for wrong in (each for each in verify.variants(exercise) if each.diagnosis):
            times[f"wrong {kind} answers"][f"{name}, {wrong.diagnosis}"] = verdict_seconds(
                name, wrong.text
            )
    for title, each in sorted(times.items()):
        summary(title, each)
