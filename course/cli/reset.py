"""`course reset`: puts an exercise's starter back, or takes newer lessons."""

import argparse
from pathlib import Path

from course.authoring.locating import pack_for
from course.errors import CourseError
from course.jupyter import resetting, updating, workspace


def main(options: argparse.Namespace) -> int:
    folders = options.words if options.update else options.words[1:]
    if len(folders) > 1 or not (options.update or options.words):
        raise CourseError("Give `course reset ID [DIR]`, or `course reset --update [DIR]`.")
    folder = Path(folders[0]) if folders else workspace.folder_in_use(options.pack)
    if not workspace.notebooks_in(folder):
        raise CourseError(f"{folder} has no notebooks. Name your folder, or run `course lab`.")
    pack = pack_for(folder, options.pack)
    if workspace.is_authors(folder, pack):
        raise CourseError("These are the pack's own notebooks, so there is no other version.")
    if options.update:
        news = [*workspace.mend_lessons(folder, pack), *updating.update_lessons(folder, pack)]
    else:
        news = resetting.reset_saved(options.words[0], folder, pack)
    print("\n".join(news))
    return 0
