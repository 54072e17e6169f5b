"""The authoring check: solutions pass, starters do not, and wrong answers get their own diagnoses."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from course.authoring import attempts, catalogue
from course.checking.check import check
from course.checking.exercise import Exercise, Lesson
from course.checking.notebook import read_answers
from course.checking.verdict import Status, Verdict
from course.cuda.source import Source
from course.errors import CourseError
from course.system import material

SEEDS = (0, 1)  # a grader uses fresh inputs, so a solution must not depend on these


@dataclass(frozen=True)
class Variant:
    text: str
    diagnosis: str | None  # None for another right answer


def known_answers(exercise: Exercise) -> dict[str, Any]:
    path = material.SOLUTIONS / catalogue.LESSON_OF[exercise.id].id / f"{exercise.id}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def text_of(exercise: Exercise, entry: dict[str, Any]) -> str:
    """A known answer is a whole `text`, or `edits` to the solution."""
    text: str = entry.get("text") or catalogue.solution(exercise)
    for old, new in entry.get("edits", []):
        if old not in text:
            raise CourseError(f"{exercise.id}.toml: the solution has no {old!r} to edit.")
        text = text.replace(old, new)
    return text


def variants(exercise: Exercise) -> list[Variant]:
    """The wrong and right answers in solutions/ID.toml."""
    known = known_answers(exercise)
    entries = known.get("wrong", []) + known.get("right", [])
    return [Variant(text_of(exercise, entry), entry.get("diagnosis")) for entry in entries]


def summary(verdict: Verdict) -> str:
    findings = [finding.message for finding in verdict.failure.findings] if verdict.failure else []
    named = f"diagnosed as {verdict.diagnosis.name}" if verdict.diagnosis else "with no diagnosis"
    return " ".join([f"it {verdict.status}, {named}.", verdict.problem, *findings[:1]]).strip()


def exercise_faults(exercise: Exercise) -> Iterator[str]:
    if len(exercise.hints) < 2 or not exercise.explanation:
        yield "it needs at least two hints and an explanation"
    solution = catalogue.solution(exercise)
    if not solution:
        yield f"there is no solutions/{exercise.id}{exercise.suffix}"
        return
    for seed in SEEDS:
        if (verdict := check(exercise, Source(solution), seed)).status != Status.PASSED:
            yield f"the solution must pass, but {summary(verdict)}"
    verdict = check(exercise, Source(catalogue.starter(exercise)))
    if verdict.earned or verdict.problem:
        yield f"the starter must run and earn nothing, but {summary(verdict)}"

    others = variants(exercise)
    if len({variant.diagnosis for variant in others} - {None}) < 2:
        yield "it needs at least two known wrong answers with different diagnoses"
    for number, variant in enumerate(others, 1):
        verdict = check(exercise, Source(variant.text))
        if variant.diagnosis is None and verdict.status != Status.PASSED:
            yield f"answer {number} is right, but {summary(verdict)}"
        elif variant.diagnosis != (verdict.diagnosis.name if verdict.diagnosis else None):
            yield f"answer {number} should be diagnosed as {variant.diagnosis}, but {summary(verdict)}"
    yield from dodge_faults(exercise)


def dodge_faults(exercise: Exercise) -> Iterator[str]:
    """Answers that get the numbers without doing the exercise must earn nothing."""
    known = known_answers(exercise)
    for what, text in attempts.made_from(exercise, known.get("bounded", [])).items():
        for seed in SEEDS if what == attempts.TABLE else SEEDS[1:]:
            verdict = check(exercise, Source(text), seed)
            if verdict.earned or verdict.problem:
                yield f"{what} must run and earn nothing, but {summary(verdict)}"
    written = known.get("dodge", [])
    for kind in attempts.kinds_to_write(exercise) - {entry.get("kind") for entry in written}:
        yield f'it needs a [[dodge]] with kind = "{kind}"'
    for entry in written:
        verdict = check(exercise, Source(text_of(exercise, entry)))
        if verdict.earned or verdict.problem:
            yield f"the {entry['kind']} dodge must run and earn nothing, but {summary(verdict)}"
        elif entry["kind"] != "fixed-grid" and verdict.failure and verdict.failure.mismatch:
            yield f"the {entry['kind']} dodge must get the numbers right, or it tests nothing"
        elif entry["kind"] != "fixed-grid" and verdict.failure and verdict.failure.findings:
            yield f"the {entry['kind']} dodge must have no findings, but {summary(verdict)}"


def lesson_faults(lesson: Lesson) -> Iterator[str]:
    in_notebook = [answer.exercise for answer in read_answers(catalogue.notebook_of(lesson))]
    declared = [exercise.id for exercise in lesson.exercises]
    if in_notebook != declared:
        yield f"the notebook has the exercises {in_notebook}, but the lesson declares {declared}"
    if shared := [name for name in declared if catalogue.LESSON_OF[name] is not lesson]:
        yield f"another lesson also declares {shared}"


def stray_files() -> list[str]:
    notebooks = {path.stem for path in material.NOTEBOOKS.glob("*.ipynb")} - {material.FIRST_PAGE}
    solutions = {path.stem for path in material.SOLUTIONS.glob("*/*.*")}
    strays = (
        notebooks - {lesson.id for lesson in catalogue.LESSONS}
        | solutions - catalogue.EXERCISES.keys()
    )
    return [f"{name} belongs to no lesson or exercise" for name in sorted(strays)]
