"""A pack of lessons, once it is loaded, and the verdict on an answer to one of its exercises."""

import difflib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources.abc import Traversable
from pathlib import Path

from course.checking.cells import Answer, bare_code, parse_cell
from course.checking.exercise import Exercise, Lesson
from course.checking.notebook import Book, open_book
from course.checking.verdict import Status, Verdict
from course.errors import CourseError, PackError
from course.system import material


@dataclass(frozen=True, eq=False)
class Pack:
    title: str
    folder: Path  # which has its kernels/, and its solutions/ unless it is a release
    lessons: Sequence[Lesson]
    notebooks: Mapping[str, Traversable]  # by a lesson's id; there may be a first page too
    fingerprint: bytes  # it changes when the pack does
    frozen: Mapping[str, bytes] | None = None  # of a release: its exercises, as they came
    is_graders: bool = False  # a release that is not for students, and runs grader-only cases

    @property
    def is_release(self) -> bool:
        return self.frozen is not None

    @property
    def is_built_in(self) -> bool:
        return self.folder == material.ROOT and not self.is_release

    @functools.cached_property
    def exercises(self) -> dict[str, Exercise]:
        return {exercise.id: exercise for lesson in self.lessons for exercise in lesson.exercises}

    @functools.cached_property
    def lesson_of(self) -> dict[str, Lesson]:
        return {exercise.id: lesson for lesson in self.lessons for exercise in lesson.exercises}

    def find(self, name: str, within: Lesson | None = None) -> Exercise:
        """`within` is the lesson that the learner is in. A suggestion stays inside it."""
        if name not in self.exercises:
            ids = [each.id for each in within.exercises] if within else list(self.exercises)
            if close := ids_like(name, ids):
                advice = f"Did you mean {' or '.join(close)}?"
            elif within:
                advice = f"This lesson has {', '.join(ids)}."
            else:
                advice = "`course list` shows them all."
            if self.is_release:
                advice += " A notebook needs the .checks file that came with it, in its own folder."
            raise CourseError(f"There is no exercise named {name!r}. {advice}")
        return self.exercises[name]

    def lesson_with(self, ids: Iterable[str | None]) -> Lesson | None:
        """The lesson that most of these exercises belong to."""
        known = [self.lesson_of[each] for each in ids if each in self.lesson_of]
        return max(known, key=known.count, default=None)

    def find_lesson(self, name: object) -> Lesson:
        """By id, or by number."""
        wanted = str(name).removesuffix(".ipynb")
        found = [each for each in self.lessons if each.id == wanted]
        if wanted.isdecimal() and not found:
            found = [each for each in self.lessons if each.number == int(wanted)]
        if len(found) > 1:
            raise CourseError(f"Lesson {name} may be {' or '.join(each.id for each in found)}.")
        if not found:
            ids = ", ".join(each.id for each in self.lessons)
            raise CourseError(f"There is no lesson {name}. The lessons are {ids}.")
        return found[0]

    def book(self, name: str) -> Book:
        try:
            return open_book(self.notebooks[name])
        except CourseError as error:
            raise PackError(error.reason) from None

    def cells_of(self, lesson: Lesson) -> list[str]:
        """The text of each code cell."""
        cells = self.book(lesson.id)["cells"]
        return [cell["source"] for cell in cells if cell["cell_type"] == "code"]

    @functools.cached_property
    def starters(self) -> dict[str, str]:
        answers = (parse_cell(text) for lesson in self.lessons for text in self.cells_of(lesson))
        return {answer.exercise: answer.source.text for answer in answers if answer}

    def starter(self, exercise: Exercise) -> str:
        return self.starters.get(exercise.id, "")

    def solution_path(self, exercise: Exercise) -> Path:
        """Where it is or should be. Its known answers are beside it, in a .toml file."""
        name = exercise.id + exercise.suffix
        own = self.folder / "solutions" / self.lesson_of[exercise.id].id / name
        if exercise.is_borrowed and not own.exists():
            return next(material.SOLUTIONS.glob(f"*/{name}"), own)
        return own

    def solution(self, exercise: Exercise) -> str:
        """The worked solution, or nothing where there is none."""
        path = self.solution_path(exercise)
        if self.is_release or not path.exists():
            return ""
        return path.read_text(encoding="utf-8-sig", errors="replace")

    def is_attempted(self, answer: Answer) -> bool:
        """Spacing and comments aside, is there anything here that the starter did not have?"""
        exercise = self.find(answer.exercise)
        code = bare_code(answer.source.text, exercise.language)
        return code not in ("", bare_code(self.starter(exercise), exercise.language))

    def judge(self, answer: Answer) -> Verdict:
        from course.checking.check import check

        exercise = self.find(answer.exercise)
        if not self.is_attempted(answer):
            return not_attempted(exercise)
        verdict = check(exercise, answer.source, as_grader=self.is_graders).without_graders_case()
        if verdict.status == Status.PASSED:
            verdict = replace(verdict, solution=self.solution(exercise))
        return verdict.for_an_exam() if exercise.is_exam else verdict


def ids_like(name: str, ids: Sequence[str]) -> list[str]:
    """Those that it is a part of, or else the nearest in spelling."""
    name = str(name).lower()
    holding = [each for each in ids if len(name) > 2 and name in each.lower()]
    return holding or difflib.get_close_matches(name, ids, n=1)


def not_attempted(exercise: Exercise) -> Verdict:
    hints = list(exercise.hints)
    return Verdict(exercise.id, exercise.title, Status.NOT_ATTEMPTED, exercise.points, hints=hints)


def best_verdicts(
    answers: Sequence[Answer], lessons: Iterable[Lesson], judge: Callable[[Answer], Verdict]
) -> list[Verdict]:
    """One for each exercise of the lessons. Of several copies of an answer, the best counts."""
    return [
        max(
            (judge(answer) for answer in dict.fromkeys(answers) if answer.exercise == exercise.id),
            key=lambda verdict: verdict.rank,
            default=not_attempted(exercise),
        )
        for lesson in lessons
        for exercise in lesson.exercises
    ]
