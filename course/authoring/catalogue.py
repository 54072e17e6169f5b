"""Every lesson and exercise, and the verdict on an answer to one."""

import difflib
import functools
import importlib
import json
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from course import lessons
from course.checking.cells import Answer, bare_code, parse_cell
from course.checking.exercise import Exercise, Lesson
from course.checking.verdict import Status, Verdict
from course.classroom.assignment import choose, read_settings
from course.errors import CourseError
from course.system import material

MODULES = [
    importlib.import_module(f"course.lessons.{m.name}.lesson")
    for m in pkgutil.iter_modules(lessons.__path__)
]
DECLARED: list[Lesson] = sorted(
    (m.LESSON for m in MODULES if hasattr(m, "LESSON")), key=lambda lesson: lesson.id
)
ASSIGNMENT = choose(
    DECLARED, read_settings(material.ASSIGNMENT) if material.ASSIGNMENT.exists() else {}
)
LESSONS = ASSIGNMENT.lessons
EXERCISES = {exercise.id: exercise for lesson in LESSONS for exercise in lesson.exercises}
LESSON_OF = {exercise.id: lesson for lesson in LESSONS for exercise in lesson.exercises}


def find(name: str) -> Exercise:
    if name not in EXERCISES:
        close = difflib.get_close_matches(name, EXERCISES, n=1)
        advice = f"Did you mean {close[0]}?" if close else "`course list` shows them all."
        raise CourseError(f"There is no exercise named {name!r}. {advice}")
    return EXERCISES[name]


def notebook_of(lesson: Lesson) -> Path:
    return material.NOTEBOOKS / f"{lesson.id}.ipynb"


@functools.cache
def starters(notebook: Path) -> dict[str, str]:
    """Our own notebooks need none of nbformat's care, which would delay the first verdict."""
    cells = json.loads(notebook.read_bytes())["cells"]
    answers = (parse_cell("".join(cell["source"])) for cell in cells)
    return {answer.exercise: answer.source.text for answer in answers if answer}


def starter(exercise: Exercise) -> str:
    return starters(notebook_of(LESSON_OF[exercise.id])).get(exercise.id, "")


def solution(exercise: Exercise) -> str:
    """The worked solution, or nothing where the course was handed out without them."""
    path = material.SOLUTIONS / LESSON_OF[exercise.id].id / f"{exercise.id}{exercise.suffix}"
    return path.read_text(encoding="utf-8") if path.exists() else ""


def not_attempted(exercise: Exercise) -> Verdict:
    hints = list(exercise.hints)
    return Verdict(exercise.id, exercise.title, Status.NOT_ATTEMPTED, exercise.points, hints=hints)


def is_attempted(answer: Answer) -> bool:
    """Spacing and comments aside, is there anything here that the starter did not have?"""
    exercise = find(answer.exercise)
    code = bare_code(answer.source.text, exercise.language)
    return code not in ("", bare_code(starter(exercise), exercise.language))


def judge(answer: Answer, seed: int = 0) -> Verdict:
    from course.checking.check import check

    exercise = find(answer.exercise)
    if not is_attempted(answer):
        return not_attempted(exercise)
    verdict = check(exercise, answer.source, seed)
    return (
        replace(verdict, solution=solution(exercise))
        if verdict.status == Status.PASSED
        else verdict
    )


def judge_all(
    answers: list[Answer], chosen: list[Lesson], how: Callable[[Answer], Verdict] = judge
) -> list[Verdict]:
    """A verdict for each exercise of the chosen lessons. Of several copies of an answer, the best counts."""
    return [
        max(
            (how(answer) for answer in dict.fromkeys(answers) if answer.exercise == exercise.id),
            key=lambda verdict: verdict.rank,
            default=not_attempted(exercise),
        )
        for lesson in chosen
        for exercise in lesson.exercises
    ]
