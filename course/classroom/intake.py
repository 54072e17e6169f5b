"""Reads an input's students, and works out which assignment they answer."""

import functools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course.authoring.loading import built_in_pack, load_pack
from course.authoring.pack import Pack
from course.classroom import collect, layout, pools
from course.classroom.assignment import choose
from course.classroom.roster import Roster
from course.classroom.student import CANVAS, Student, give_labels, some, squeezed
from course.errors import CourseError


def pack_in(folder: Path | str | None) -> Pack:
    """Only the instructor can name a pack. None is ever looked for, so none comes from a submission."""
    return load_pack(Path(folder)) if folder else built_in_pack()


def read_student(submissions: Path, student: Student, pack_folder: Path | None) -> Student:
    """In a forked process, which has the pack loaded already."""
    return collect.read_student(submissions, student, pack_in(pack_folder))


def read_class(
    submissions: Path, pack: Pack, roster: Roster, earlier: Sequence[Student]
) -> layout.Layout:
    known = roster.by_name.keys() | {squeezed(student.name) for student in earlier}
    ids = {person.id for person in roster.people if person.system == CANVAS}
    ids |= {student.id for student in earlier if student.system == CANVAS}
    found = layout.find_layout(submissions, pack, known, ids)
    folder = None if pack.is_built_in else pack.folder
    tasks = {index: (found.submissions, each, folder) for index, each in enumerate(found.students)}
    readers = functools.partial(pools.local_pool, "fork")
    for index, result in pools.run_all(readers, read_student, tasks, "Reading"):
        if isinstance(result, BaseException):
            raise CourseError(
                f"The grader failed to read {some(found.students[index].files)}: {result!r}"
            )
        found.students[index] = result
    if pack.is_built_in:
        refuse_another_pack(found.students, pack)
    layout.check_one_person_each(found, known, pack)
    give_labels(found.students)
    return found


def refuse_another_pack(students: Sequence[Student], pack: Pack) -> None:
    """A forgotten --pack. One student's misspelt id is only flagged."""
    unknown = Counter(
        name
        for student in students
        for name in {answer.exercise for answer in student.answers} - pack.exercises.keys()
    )
    for name, count in unknown.most_common(1):
        if count > 1 and 2 * count > len(students):
            raise CourseError(
                f"{count} of these {len(students)} submissions have a cell for {name[:60]!r}, which is not a "
                "built-in exercise. Give the folder of your own lessons as --pack."
            )


def lessons_of(student: Student, pack: Pack) -> set[str]:
    """Those that the student worked on. A notebook may be in the zip without that."""
    names = student.attempted or {answer.exercise for answer in student.answers}
    return {pack.lesson_of[name].id for name in names if name in pack.exercises}


def lessons_handed_in(students: Sequence[Student], pack: Pack) -> list[str]:
    """Those that most of the class worked on. One stray upload must not raise everyone's maximum."""
    active = [student for student in students if student.attempts_by_file] or students
    each_ones = [lessons for student in active if (lessons := lessons_of(student, pack))]
    counts = Counter(lesson for lessons in each_ones for lesson in lessons)
    most = sorted(lesson for lesson, count in counts.items() if 2 * count > len(each_ones))
    many = [lesson for lesson, count in counts.items() if count > 1 and 3 * count > len(each_ones)]
    if not most or set(many) - set(most):
        tally = ", ".join(f"{count} to {lesson}" for lesson, count in sorted(counts.items()))
        raise CourseError(
            f"It is not clear which lessons were assigned. Of {len(students)} submissions, those with "
            f"answers are: {tally or 'none'}. Name the lessons with --lessons or --settings, "
            "and your own pack with --pack."
        )
    return most


def settle(
    given: dict[str, Any],
    has_file: bool,
    remembered: dict[str, Any],
    students: Sequence[Student],
    pack: Pack,
) -> dict[str, Any]:
    """This run's settings: those given, or else the folder's own, with the lessons spelt out."""
    named = sorted({pack.find_lesson(name).id for name in given.get("lessons", [])})
    is_chosen = bool(named) or "exercises" in given
    if remembered and not has_file and named in ([], remembered["lessons"]):
        settings = remembered
    elif not has_file and remembered.keys() - {"lessons"}:
        raise CourseError(
            f"This folder has settings for {some(remembered['lessons'])}, which --lessons would "
            "discard. Give --settings too, or use another --out."
        )
    elif is_chosen:
        settings = given
    elif remembered:
        settings = {
            key: remembered[key] for key in ("lessons", "exercises") if key in remembered
        } | given
    else:
        settings = given | {"lessons": lessons_handed_in(students, pack)}
    return settings | {"lessons": [each.id for each in choose(pack, settings).lessons]}


def refuse_another_assignment(
    students: Sequence[Student], lessons: list[str], out: Path, pack: Pack
) -> None:
    """Next week's download, graded into this week's folder by a slip."""
    elsewhere = [s for s in students if (own := lessons_of(s, pack)) and own.isdisjoint(lessons)]
    if len(elsewhere) > 1 and 2 * len(elsewhere) > len(students):
        raise CourseError(
            f"{out} holds the grades for {some(lessons)}, but {len(elsewhere)} of these "
            f"{len(students)} submissions answer other lessons. Give each assignment its own --out."
        )
