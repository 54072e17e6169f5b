"""Grades one answer, in a process that is kept for the next one."""

import atexit
import functools
import shutil
import tempfile
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from course import progress
from course.checking.cells import Answer
from course.checking.verdict import CREDIT, Status
from course.child import Settings
from course.classroom import sandbox
from course.cuda.compiler import Source
from course.lessons import catalogue
from course.views import render

ONE_AT_A_TIME = (
    threading.Lock()
)  # a Dask worker has threads, and two answers must not share scratch


@dataclass(frozen=True)
class Mark:
    status: str  # a verdict's, or "error" where the grader itself failed
    cause: str = ""
    html: str = ""

    @property
    def credit(self) -> float:
        return CREDIT.get(Status(self.status), 0) if self.status != "error" else 0


@functools.cache
def scratch() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="course-grader-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    sandbox.enable(folder)
    return folder


@functools.cache
def self_test(language: str) -> None:
    """A broken compiler or sandbox would look just like a class of wrong answers."""
    from course import doctor, programs
    from course.checking import run_python

    if language == "python":
        run_python.self_test()
    elif language == "kernel":
        doctor.works("simulator")
    elif programs.run(Source(doctor.PROGRAMS[0]), Settings(folder=scratch()))[0].stdout != "ok":
        raise RuntimeError("a test program did not run")


def mark(answer: Answer, points: float, seed: int, version: bytes) -> Mark:
    with ONE_AT_A_TIME:
        folder, exercise = scratch(), catalogue.find(answer.exercise)
        if version != progress.course_version():
            raise RuntimeError("this worker has another version of the course")
        self_test("kernel" if exercise.is_kernel else exercise.language)
        try:
            verdict = catalogue.judge(answer, seed)
        finally:
            for leftover in folder.iterdir():
                shutil.rmtree(
                    leftover, ignore_errors=True
                ) if leftover.is_dir() else leftover.unlink()
    if shutil.disk_usage(folder).free < 2**26:
        raise RuntimeError("the temporary folder is full")
    # The last hint all but gives the answer away.
    shown = replace(verdict, points=points, solution="", hints=[])
    cause = (
        verdict.diagnosis.title
        if verdict.diagnosis
        else "It could not be run" * bool(verdict.problem)
    )
    return Mark(verdict.status, cause, render.fragment("verdict", verdict=shown))
