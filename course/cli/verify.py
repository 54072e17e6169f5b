"""`course verify`: checks lessons against their solutions and known answers."""

import argparse

from course.authoring import verify
from course.authoring.locating import authors_pack


def main(options: argparse.Namespace) -> int:
    pack = authors_pack(options.pack)
    lessons = [pack.find_lesson(name) for names in options.lessons for name in names.split(",")]
    faults = verify.stray_files(pack)
    for lesson in lessons or pack.lessons:
        found = verify.lesson_faults(pack, lesson)
        print(f"{lesson.id}: {len(lesson.exercises)} exercises, {len(found)} faults", flush=True)
        faults += found
    for fault in faults:
        print(fault)
    return int(bool(faults))
