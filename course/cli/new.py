"""`course new`: writes a small pack that works, for an author to change."""

import argparse
import shlex
import shutil
from pathlib import Path

from course.errors import CourseError
from course.system.material import LEFT_OUT, NEW_PACK, files_in


def main(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    if folder.exists() and (not folder.is_dir() or files_in(folder)):
        raise CourseError(f"{folder} already has something in it. Choose a new or empty folder.")
    if not NEW_PACK.is_dir():
        raise CourseError(f"`course new` needs the example pack. {LEFT_OUT}")
    try:
        for path in files_in(NEW_PACK):
            copy = folder / path.relative_to(NEW_PACK)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            print(f"Wrote {copy}")
    except OSError as error:
        raise CourseError(f"Cannot write to {folder}: {error.strerror}.") from None
    print(f"Next: course verify --pack {shlex.quote(str(folder))}")
    return 0
