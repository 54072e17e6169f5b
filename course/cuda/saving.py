"""A built program as one file, which a shell runs as it would nvcc's.

It starts as a script that hands itself to `course run`. After that comes the `Executable`.
"""

import contextlib
import pickle
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from course.cuda.program import Executable
from course.errors import CourseError
from course.system import cache

START = b"#!/bin/sh\n# A program for the course's CUDA simulator\n"
END_OF_SCRIPT = b"\n# Data follows\n"


def saved(executable: Executable) -> bytes:
    # -P keeps a folder named `course` or a file named `random.py` from hiding Python's.
    script = f'exec {shlex.quote(sys.executable)} -P -m course run "$0" -- "$@"'
    data = pickle.dumps((executable, executable.path.read_bytes()))
    return START + script.encode() + END_OF_SCRIPT + cache.course_version() + data


def is_saved(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return path.is_file() and file.read(len(START)) == START
    return False


def load(path: Path, folder: Path) -> Executable:
    _, _, data = path.read_bytes().partition(END_OF_SCRIPT)
    if not data.startswith(cache.course_version()):
        raise CourseError(f"{path} was built by another version of the course. Build it again.")
    try:
        executable, native = pickle.loads(data.removeprefix(cache.course_version()))
    except (pickle.UnpicklingError, EOFError):
        raise CourseError(f"{path} is damaged. Build it again.") from None
    program = folder / executable.path.name
    program.write_bytes(native)
    program.chmod(0o700)
    unpacked: Executable = replace(executable, path=program, warnings="")
    return unpacked
