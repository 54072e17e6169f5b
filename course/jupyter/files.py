"""Writes in the learner's folder, so that nothing is lost or left half done."""

import itertools
import os
import shutil
import time
import uuid
from pathlib import Path

from course.checking.notebook import BACKUPS
from course.errors import CourseError


def write_whole(path: Path, data: bytes) -> None:
    """However this is interrupted, the file is either as it was or complete."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from None


def back_up(folder: Path, name: str, suffix: str, data: bytes) -> Path:
    """In a new file, where no grader or progress page looks."""
    stem = f"{name}.{time.strftime('%Y-%m-%d')}"
    paths = (folder / BACKUPS / f"{stem}.{number}{suffix}" for number in itertools.count(1))
    path = next(each for each in paths if not each.exists())
    write_whole(path, data)
    return path
