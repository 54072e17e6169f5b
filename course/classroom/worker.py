"""Grades one answer, in a process that is kept for the next one."""

import functools
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from course.authoring.freezing import thaw
from course.checking.cells import Answer
from course.checking.check import check
from course.checking.verdict import Verdict
from course.classroom import landlock, sandbox
from course.cuda.source import Source
from course.rendering import render
from course.system import isolation
from course.system.cache import course_version
from course.system.child import Settings

# A Dask worker has threads, and two answers must not share scratch.
ONE_AT_A_TIME = threading.Lock()
ERROR = "error"  # the status where the grader itself failed
DOES_NOT_RUN, UNSUPPORTED = "does-not-run", "unsupported"  # in place of a diagnosis's name


@dataclass(frozen=True)
class Mark:
    status: str  # a verdict's, or ERROR
    name: str = ""  # of its diagnosis
    cause: str = ""  # in words that other students with the same mistake share
    credited_as: Sequence[str] = ()  # the diagnoses under which it shows no second mistake
    html: str = ""


@dataclass(frozen=True)
class Rules:
    """All that a mark depends on, beside the answer and its exercise."""

    seed: int
    version: bytes  # of the tool
    is_exam: bool = False
    hides_graders_cases: bool = False


scratch = functools.cache(sandbox.enable)
thawed = functools.lru_cache(maxsize=256)(thaw)


@functools.cache
def self_test(language: str) -> None:
    """A broken compiler or sandbox would look just like a class of wrong answers."""
    from course.checking import run_python, self_tests
    from course.simulator.host import programs

    if language == "python":
        run_python.self_test()
    elif language == "kernel":
        self_tests.works("simulator")
    else:
        if landlock.version() == 1:  # which forbids the renames with which zig fills its cache
            with isolation.lifted():
                self_tests.programs_work()
        if (
            programs.run(Source(self_tests.PROGRAMS[0]), Settings(folder=scratch()))[0].stdout
            != "ok"
        ):
            raise RuntimeError("a test program did not run")


def mark(answer: Answer, frozen: bytes, rules: Rules) -> Mark:
    """`frozen` is the exercise, so that a worker needs no copy of the pack."""
    with ONE_AT_A_TIME:
        if rules.version != course_version():
            raise RuntimeError("this worker has another version of the course")
        folder, exercise = scratch(), thawed(frozen)
        self_test("kernel" if exercise.is_kernel else exercise.language)
        try:
            verdict = check(exercise, answer.source, rules.seed, as_grader=True)
        finally:
            for leftover in folder.iterdir():
                shutil.rmtree(
                    leftover, ignore_errors=True
                ) if leftover.is_dir() else leftover.unlink()
    if shutil.disk_usage(folder).free < 2**26:
        raise RuntimeError("the temporary folder is full")
    # The last hint all but gives the answer away.
    shown = verdict.for_an_exam() if rules.is_exam else replace(verdict, hints=[])
    if rules.hides_graders_cases:
        shown = shown.without_graders_case()
    html = render.fragment("verdict", verdict=shown, without_points=True)
    credited_as, diagnosis = [], verdict.diagnosis
    while diagnosis:
        if diagnosis.is_alone:
            credited_as.append(diagnosis.name)
        diagnosis = diagnosis.broader
    return Mark(verdict.status, *cause_of(verdict), credited_as, html)


def cause_of(verdict: Verdict) -> tuple[str, str]:
    """A name, if it has one, and a title."""
    if verdict.diagnosis:
        return verdict.diagnosis.name, verdict.diagnosis.title
    if verdict.problem:
        title = " ".join(verdict.problem_reason.split())
        return UNSUPPORTED if verdict.is_refused else DOES_NOT_RUN, title[:200]
    if not verdict.failure:
        return "", ""
    if findings := verdict.failure.findings:
        where = f" in {findings[0].space} memory" if findings[0].space else ""
        return "", f"No named cause: a finding of the kind `{findings[0].kind}`{where}"
    what = (
        "a wrong result" if verdict.failure.mismatch else "a count that is over or under its limit"
    )
    return "", f"No named cause: {what}"
