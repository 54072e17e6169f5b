"""Turns students' answers into scores, and says which of them an instructor should look at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from course.authoring.pack import Pack
from course.checking.cells import Answer
from course.checking.exercise import Exercise
from course.checking.verdict import CREDIT, Status
from course.classroom.assignment import Assignment
from course.classroom.marks import Marks
from course.classroom.student import Stray, Student, some
from course.classroom.worker import ERROR, UNSUPPORTED, Mark

MAX_COPIES = 10


@dataclass
class Result:
    """One student's result in one exercise."""

    score: float | None  # None where the grader failed, or the answer may be in an unreadable file
    mark: Mark = field(default_factory=lambda: Mark(Status.NOT_ATTEMPTED))
    answer: Answer | None = None  # the copy that counts
    remarks: list[str] = field(default_factory=list)  # for the student


@dataclass
class Graded:
    student: Student
    results: dict[str, Result] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # which the student sees too
    private_notes: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # the instructor's own
    needs_a_look: bool = False
    is_late: bool = False
    penalty: float = 0  # per cent
    given_total: float | None = None  # by the instructor, in place of the sum
    is_excused: bool = False

    def flag(self, note: str, private: bool = False) -> None:
        (self.private_notes if private else self.notes).append(note)
        self.needs_a_look = True

    def subtotal(self, exercises: Sequence[Exercise]) -> float | None:
        scores = [self.results[exercise.id].score for exercise in exercises if exercise.points]
        return None if None in scores else sum(score or 0 for score in scores)

    @property
    def total(self) -> float | None:
        scores = [result.score for result in self.results.values()]
        if self.is_excused or self.given_total is not None or None in scores or not scores:
            return self.given_total
        return sum(score or 0 for score in scores) * (1 - self.penalty / 100)

    @property
    def all_notes(self) -> list[str]:
        return self.notes + self.private_notes

    @property
    def has_error(self) -> bool:
        return any(r.mark.status == ERROR and r.score is None for r in self.results.values())


def attempts(student: Student, exercise: Exercise, pack: Pack) -> list[Answer]:
    distinct = {a.source.text: a for a in student.answers if a.exercise == exercise.id}
    return [answer for answer in distinct.values() if pack.is_attempted(answer)]


def credit(mark: Mark, assignment: Assignment) -> float:
    if mark.status == ERROR:
        return 0
    part = max(map(assignment.part_credit, mark.credited_as), default=0)
    return max(CREDIT.get(Status(mark.status), 0), part)


def result_of(student: Student, exercise: Exercise, assignment: Assignment, marks: Marks) -> Result:
    def rank(answer: Answer) -> float:
        mark = marks.known[answer]
        return 0.999 if mark.status == ERROR else credit(mark, assignment)  # it may hide a pass

    answer = max(attempts(student, exercise, assignment.pack)[-MAX_COPIES:], key=rank, default=None)
    if not answer:
        return Result(None if student.problems else 0)
    mark = marks.known[answer]
    if mark.status == ERROR:
        return Result(None, mark)
    result = Result(exercise.points * credit(mark, assignment), mark, answer)
    if credit(mark, assignment) > CREDIT.get(Status(mark.status), 0):
        result.remarks.append("This mistake earns part credit.")
    return result


def hopeful_strays(graded: Graded, assignment: Assignment) -> list[Stray]:
    """Those that might have earned points which the student lacks."""
    points = {exercise.id: exercise.points for exercise in assignment.exercises}
    return [
        stray
        for stray in graded.student.strays
        if (name := stray.answer.exercise) in points
        and graded.results[name].score != points[name]
        and assignment.pack.is_attempted(stray.answer)
    ]


def review_lessons(graded: Graded, assignment: Assignment) -> None:
    student, lesson_of = graded.student, assignment.pack.lesson_of
    present = {answer.exercise for answer in student.answers}
    assigned = {lesson.id for lesson in assignment.lessons}
    others = sorted(
        {lesson_of[name].id for name in student.attempted & lesson_of.keys()} - assigned
    )
    if not present and not student.problems:
        graded.flag(f"No %%exercise cell was found in {some(student.files)}.")
    for lesson in assignment.lessons if present else ():
        names = [exercise.id for exercise in lesson.exercises if exercise.points]
        missing = [name for name in names if name not in present]
        if names and missing == names:
            graded.flag(f"Nothing was found for {lesson.id}.")
        elif missing:
            graded.flag(f"No cell for {', '.join(missing)}.")
        elif names and not any(
            graded.results[name].mark.status != Status.NOT_ATTEMPTED for name in names
        ):
            graded.flag(f"{lesson.id} is untouched. Was it saved before it was handed in?")
    if others:
        graded.flag(f"It has answers to {some(others)}, which this assignment does not include.")
    if unknown := [repr(name[:60]) for name in sorted(present - lesson_of.keys())]:
        graded.flag(f"There is no exercise named {some(unknown, 3)} in {assignment.pack.title}.")


def review_answers(graded: Graded, assignment: Assignment) -> None:
    copies = Counter(answer.exercise for answer in graded.student.answers)
    for exercise in assignment.exercises:
        name, mark = exercise.id, graded.results[exercise.id].mark
        if copies[name] > 1:
            graded.notes.append(f"{name}: the best of {copies[name]} copies counts.")
        if (
            copies[name] > MAX_COPIES
            and len(attempts(graded.student, exercise, assignment.pack)) > MAX_COPIES
        ):
            graded.flag(f"{name}: only the last {MAX_COPIES} different copies were checked.")
        if mark.status == ERROR:
            graded.flag(f"The grader failed on {name}, so it has no score ({mark.cause}).")
        if mark.name == UNSUPPORTED:
            graded.flag(f"{name} uses something that the simulator does not support.")


def review_strays(graded: Graded, assignment: Assignment, marks: Marks) -> None:
    """One kernel may pass several exercises. It was likely meant for one that has no answer."""

    def is_answered(stray: Stray) -> bool:
        return graded.results[stray.answer.exercise].answer is not None

    exercises, sources = set(), set()
    for stray in sorted(hopeful_strays(graded, assignment), key=is_answered):
        name, source, status = (
            stray.answer.exercise,
            stray.answer.source,
            marks.known[stray.answer].status,
        )
        if name in exercises or (
            is_answered(stray) and (source in sources or status != Status.PASSED)
        ):
            continue
        if status in (Status.PASSED, Status.PARTLY_PASSED):
            exercises.add(name)
            sources.add(source)
            outcome = "would pass" if status == Status.PASSED else "would earn half of"
            graded.flag(f"The code in {stray.place} {outcome} {name}, but does not count there.")


def grade(students: Sequence[Student], assignment: Assignment, marks: Marks) -> list[Graded]:
    marks.check(
        answer
        for student in students
        for exercise in assignment.exercises
        for answer in attempts(student, exercise, assignment.pack)[-MAX_COPIES:]
    )
    everyone = [
        Graded(
            student, {e.id: result_of(student, e, assignment, marks) for e in assignment.exercises}
        )
        for student in students
    ]
    marks.check(stray.answer for each in everyone for stray in hopeful_strays(each, assignment))
    for graded in everyone:
        graded.is_late = graded.student.is_late
        for problem in graded.student.problems:
            graded.flag(problem)
        for warning in graded.student.warnings:
            graded.flag(warning, private=True)
        review_lessons(graded, assignment)
        review_answers(graded, assignment)
        review_strays(graded, assignment, marks)
    return everyone
