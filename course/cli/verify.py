"""`course verify`: checks lessons against their solutions and known answers."""

import argparse

from course.authoring import catalogue, verify
from course.errors import CourseError


def main(options: argparse.Namespace) -> int:
    faults = verify.stray_files()
    if unknown := set(options.lessons) - {lesson.id for lesson in catalogue.LESSONS}:
        raise CourseError(f"There is no lesson {unknown.pop()}. `course list` shows them all.")
    for lesson in (each for each in catalogue.LESSONS if each.id in (options.lessons or [each.id])):
        found = [f"{lesson.id}: {fault}" for fault in verify.lesson_faults(lesson)]
        found += [
            f"{e.id}: {fault}" for e in lesson.exercises for fault in verify.exercise_faults(e)
        ]
        print(f"{lesson.id}: {len(lesson.exercises)} exercises, {len(found)} faults", flush=True)
        faults += found
    for fault in faults:
        print(fault)
    return int(bool(faults))
