"""An instructor's choice of lessons, exercises and points, from a small TOML file."""

import difflib
import fnmatch
import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from course.authoring.pack import Pack
from course.checking.dodges import DODGES
from course.checking.exercise import Exercise, Lesson, no_cases
from course.errors import CourseError

SETTINGS = "assignment.toml"  # in an autograder
KEYS: dict[str, Any] = {"title": str, "lessons": list, "exercises": list, "points": dict}
KEYS |= {"credit": dict, "late_penalty": int | float, "exam": bool}


@dataclass(frozen=True)
class Assignment:
    pack: Pack
    title: str
    lessons: list[Lesson]  # exercises that were not chosen stay in them, worth no points
    credit: dict[str, float] = field(default_factory=dict)  # by a diagnosis's name, or a pattern
    late_penalty: float = 0  # per cent of the score
    is_exam: bool = False

    @property
    def exercises(self) -> list[Exercise]:
        return [each for lesson in self.lessons for each in lesson.exercises if each.points]

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    @property
    def has_grader_cases(self) -> bool:
        return any(exercise.grader_cases is not no_cases for exercise in self.exercises)

    def part_credit(self, diagnosis: str) -> float:
        shares = [
            share for name, share in self.credit.items() if fnmatch.fnmatchcase(diagnosis, name)
        ]
        return max(shares, default=0)

    def as_toml(self) -> str:
        points = [
            f"{each.id} = {each.points}" for lesson in self.lessons for each in lesson.exercises
        ]
        title, lessons = (
            json.dumps(self.title, ensure_ascii=False),
            json.dumps([lesson.id for lesson in self.lessons]),
        )
        credit = [f"{json.dumps(name)} = {share}" for name, share in self.credit.items()]
        choice = [f"title = {title}", f"lessons = {lessons}", f"late_penalty = {self.late_penalty}"]
        return "\n".join(
            [
                *choice,
                f"exam = {json.dumps(self.is_exam)}",
                "[points]",
                *points,
                "[credit]",
                *credit,
                "",
            ]
        )


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise CourseError(f"Cannot read {path} as UTF-8 TOML: {error}") from None
    for key, value in settings.items():
        if not isinstance(value, KEYS.get(key, ())):
            raise CourseError(
                f"{path}: `{key}` is not understood. It may have a title, lists of lessons "
                "and exercises, a late_penalty, exam = true, [points] and [credit]."
            )
    return settings


def check_shares(assignment: Assignment, lessons: Sequence[Lesson]) -> None:
    if not 0 <= assignment.late_penalty <= 100 or 0 < assignment.late_penalty < 1:
        raise CourseError("late_penalty is a percentage of the score, such as 10, from 1 to 100.")
    exercises = [exercise for lesson in lessons for exercise in lesson.exercises]
    names = {idea.name for exercise in exercises for idea in exercise.misconceptions}
    names |= {diagnosis.name for diagnosis in DODGES}
    for name, share in assignment.credit.items():
        if not fnmatch.filter(names, name):
            raise CourseError(
                f"[credit] has {name!r}, and no diagnosis has that name. The report gives each one's. "
                f"The nearest are {', '.join(difflib.get_close_matches(name, names, cutoff=0))}."
            )
        if type(share) not in (int, float) or not 0 <= share <= 1:
            raise CourseError(f"The credit for {name} is a share of the points, from 0 to 1.")


def choose(pack: Pack, settings: dict[str, Any]) -> Assignment:
    lessons, is_exam = pack.lessons, settings.get("exam", False)
    chosen, points = settings.get("exercises"), settings.get("points", {})
    known = [exercise.id for lesson in lessons for exercise in lesson.exercises]
    if unknown := [name for name in [*(chosen or []), *points] if name not in known]:
        raise CourseError(
            f"There is no exercise named {unknown[0]!r}. `course list` shows them all. Does it need --pack?"
        )
    if bad := [
        name
        for name, value in points.items()
        if type(value) not in (int, float) or not 0 <= value < 1e6
    ]:
        raise CourseError(f"The points for {bad[0]} must be a number, from 0 up.")
    named = [pack.find_lesson(name) for name in settings.get("lessons", [])]
    named = named or [
        each for each in lessons if any(e.id in (chosen or []) for e in each.exercises)
    ]

    def weighed(exercise: Exercise) -> Exercise:
        wanted = chosen is None or exercise.id in chosen
        worth = points.get(exercise.id, exercise.points) if wanted else 0
        return replace(exercise, points=worth, is_exam=is_exam)

    kept = [
        replace(each, exercises=[*map(weighed, each.exercises)])
        for each in lessons
        if each in (named or lessons)
    ]
    assignment = Assignment(
        pack,
        settings.get("title", kept[0].title if len(kept) == 1 else pack.title),
        kept,
        settings.get("credit", {}),
        settings.get("late_penalty", 0),
        is_exam,
    )
    if not pack.is_release:  # whose settings were checked against the whole pack
        check_shares(assignment, lessons)
    if not assignment.exercises:
        raise CourseError("That choice of lessons and exercises leaves nothing to grade.")
    return assignment
