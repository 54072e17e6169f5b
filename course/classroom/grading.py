"""Grades a class. Each distinct answer is checked once, and its mark is saved as soon as it is known."""

import contextlib
import hashlib
import json
import multiprocessing
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from course import progress
from course.checking.check import is_attempted
from course.checking.cells import Answer
from course.checking.verdict import Status
from course.classroom import sandbox, worker
from course.classroom.collect import MAX_COPIES, Student
from course.classroom.worker import Mark
from course.errors import CourseError
from course.lessons import catalogue
from course.lessons.assignment import Assignment

# An error may hide a pass, so only a pass outranks it.
RANKS = [Status.NOT_ATTEMPTED, Status.FAILED, Status.PARTLY_PASSED, "error", Status.PASSED]
LOST_CLUSTER = "The cluster dropped its work. The marks so far are saved: run this again to go on."
Pools = Callable[[], Executor]


def local_pool(workers: int | None = None) -> Executor:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(
        workers or len(os.sched_getaffinity(0)), context, sandbox.die_with_parent
    )


@contextlib.contextmanager
def cluster_pools(address: str) -> Iterator[Pools]:
    try:
        from distributed import Client

        client = Client(address)
    except ImportError:
        raise CourseError('--scheduler needs Dask: pip install ".[cluster]"') from None
    except (OSError, ValueError) as error:
        raise CourseError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield lambda: client.get_executor(pure=False)


def run_all(
    pools: Pools, function: Callable[..., Any], tasks: dict[Any, tuple[Any, ...]], title: str
) -> Iterator[tuple[Any, Any]]:
    """Each task's key, and its result or exception. A worker that dies costs no other task anything."""
    waiting, suspects = list(tasks)[::-1], list[Any]()
    with tqdm(total=len(tasks), desc=title, disable=not tasks, mininterval=1) as bar:
        while waiting or suspects:
            # After a death, the tasks that were in flight run alone, to find which one caused it.
            queue, window = ([suspects.pop()], 1) if suspects else (waiting, 256)
            running: dict[Future[Any], Any] = {}
            pool = pools()
            try:
                while queue or running:
                    while queue and len(running) < window:
                        running[pool.submit(function, *tasks[queue[-1]])] = queue[-1]
                        queue.pop()
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        if future.cancelled():  # which Dask does when it loses its scheduler
                            raise CourseError(LOST_CLUSTER)
                        if isinstance(error := future.exception(), BrokenExecutor) and window > 1:
                            raise error
                        yield running.pop(future), error or future.result()
                        bar.update()
            except BrokenExecutor:
                in_flight = list(running.values())
                suspects += in_flight[: (os.cpu_count() or 1) + 1]
                waiting += in_flight[(os.cpu_count() or 1) + 1 :]
            finally:
                for future in running:
                    future.cancel()
                pool.shutdown()


class Marks:
    """Saved marks, by all that they depend on."""

    def __init__(self, folder: Path, seed: int | None = None) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "seed").exists():  # secret, so that no answer can know its inputs
            write_whole(folder / "seed", str(1 + secrets.randbelow(2**31)))
        self.seed = int((folder / "seed").read_text()) if seed is None else seed

    def path(self, answer: Answer, points: float) -> Path:
        facts = repr((self.seed, points, answer)).encode(errors="backslashreplace")
        return self.folder / hashlib.sha256(progress.course_version() + facts).hexdigest()


def write_whole(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one, never half of either."""
    partial = path.with_name(f"{path.name}.part")
    partial.write_text(text, encoding="utf-8", errors="replace", newline="")
    partial.replace(path)


@dataclass
class Graded:
    student: Student
    marks: dict[str, Mark]  # without their HTML, which stays on disk
    pages: dict[str, Path]
    answers: dict[str, Answer]  # the copies that count
    scores: dict[str, float | None]  # None where the grader failed

    @property
    def total(self) -> float | None:
        return None if None in self.scores.values() else sum(s or 0 for s in self.scores.values())


def attempts(student: Student, assignment: Assignment) -> dict[str, list[Answer]]:
    """A student's distinct attempts at each exercise."""
    found = {}
    for name in sorted(
        {answer.exercise for answer in student.answers} - catalogue.EXERCISES.keys()
    )[:5]:
        student.flag(f"There is no exercise named {name[:60]!r}.")
    copies = Counter(answer.exercise for answer in student.answers)
    for exercise in assignment.exercises:
        distinct = {a.source.text: a for a in student.answers if a.exercise == exercise.id}
        tried = [
            a
            for text, a in distinct.items()
            if is_attempted(text, catalogue.starter(exercise), exercise.language)
        ]
        if copies[exercise.id] > 1:
            student.notes.append(f"{exercise.id}: the best of {copies[exercise.id]} copies counts.")
        if len(tried) > MAX_COPIES:
            student.flag(
                f"{exercise.id}: only the last {MAX_COPIES} different copies were checked."
            )
        found[exercise.id] = tried[-MAX_COPIES:]
    if student.answers and (missing := [name for name in found if not copies[name]]):
        student.notes.append(f"No cell for {', '.join(missing)}.")
    return found


def grade(
    students: Sequence[Student], assignment: Assignment, marks: Marks, pools: Pools
) -> list[Graded]:
    points = {exercise.id: exercise.points for exercise in assignment.exercises}
    tasks: dict[Path, tuple[Answer, float, int, bytes]] = {}
    paths = []
    for student in students:
        own: dict[str, list[Path]] = {}
        for name, tried in attempts(student, assignment).items():
            own[name] = [marks.path(answer, points[name]) for answer in tried]
            tasks |= {
                p: (a, points[name], marks.seed, progress.course_version())
                for p, a in zip(own[name], tried, strict=True)
            }
        paths.append(own)

    known: dict[Path, Mark] = {}
    for path, result in run_all(
        pools, worker.mark, {p: task for p, task in tasks.items() if not p.exists()}, "Checking"
    ):
        if isinstance(result, Mark):
            write_whole(path, json.dumps(asdict(result)))
        else:  # not saved, so the next run tries again
            known[path] = Mark("error", f"{type(result).__name__}: {result}"[:300])
    known |= {path: replace(read_mark(path), html="") for path in tasks if path not in known}
    answers = {path: task[0] for path, task in tasks.items()}
    return [
        tally(student, own, known, points, answers)
        for student, own in zip(students, paths, strict=True)
    ]


def read_mark(path: Path) -> Mark:
    return Mark(**json.loads(path.read_text(encoding="utf-8")))


def tally(
    student: Student,
    paths: dict[str, list[Path]],
    known: dict[Path, Mark],
    points: dict[str, float],
    answers: dict[Path, Answer],
) -> Graded:
    best = {
        name: max(each, key=lambda p: RANKS.index(known[p].status))
        for name, each in paths.items()
        if each
    }
    marks = {
        name: known[best[name]] if name in best else Mark(Status.NOT_ATTEMPTED) for name in points
    }
    failed = [name for name, mark in marks.items() if mark.status == "error"]
    for name in failed:
        student.flag(f"The grader failed on {name}, so it has no score ({marks[name].cause}).")
    scores = {
        name: None if name in failed or student.unread else points[name] * mark.credit
        for name, mark in marks.items()
    }
    pages = {name: path for name, path in best.items() if name not in failed}
    return Graded(
        student, marks, pages, {name: answers[path] for name, path in pages.items()}, scores
    )
