"""Runs `course grade` for the tests."""

import errno
import json
import subprocess
import sys

import pytest

from course.classroom import jail, landlock, sandbox
from course.errors import CourseError
from tests.built_in import COURSE
from tests.classroom.classes import table

IDS = ["first-copies", "tiled-count", "tiled-loads"]  # a host function, Python and a kernel
EXERCISES = [COURSE.find(name) for name in IDS]
COUNT = "%%exercise tiled-count\ndef step_count(m, n, k, tile):\n    "


def has_sandbox():
    try:
        return bool(sandbox.method())
    except CourseError:
        return False


def without_landlock():
    """Make the kernel answer this process and its children as Linux 4.14 would."""
    import pyseccomp as seccomp

    calls = seccomp.SyscallFilter(seccomp.ALLOW)
    for number in range(424, 470):  # every call that is newer than Linux 5.0
        calls.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    calls.load()
    assert not landlock.version()


needs_sandbox = pytest.mark.skipif(not has_sandbox(), reason="grading needs a sandbox")
needs_root = pytest.mark.skipif(not jail.is_possible(), reason="the jail needs root")
NO_LANDLOCK = pytest.param(without_landlock, id="no Landlock", marks=needs_root)


def command(*words):
    return [sys.executable, "-m", "course", *map(str, words)]


def grade(folder, submissions, *options, ids=IDS, kernel=None):
    """The rows of grades.csv."""
    out, settings = folder / "out", folder / "settings.toml"
    settings.write_text(f"exercises = {json.dumps(ids)}", encoding="utf-8-sig")
    words = command("grade", submissions, "--out", out, "--settings", settings, *options)
    done = subprocess.run(words, capture_output=True, text=True, preexec_fn=kernel)
    assert done.returncode == 0, done.stdout + done.stderr + (out / "grades.csv").read_text()
    return table(out / "grades.csv")
