"""Checks each distinct answer once, and saves its mark as soon as it is known."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from course.authoring.freezing import freeze_exercise
from course.authoring.pack import Pack
from course.checking.cells import Answer
from course.checking.drawing import cases_for
from course.classroom import worker
from course.classroom.assignment import Assignment
from course.classroom.pools import Pools, run_all
from course.classroom.tables import write_whole
from course.classroom.worker import ERROR, Mark, Rules
from course.cuda.source import Source
from course.system.cache import course_version


def frozen_from(pack: Pack, name: str) -> bytes:
    """The bytes hold all of the exercise's code and data, so any change to it makes its marks stale."""
    if pack.frozen:
        return pack.frozen[name]
    exercise = pack.find(name)
    if not pack.is_built_in:  # a worker could not name the author's line
        cases_for(exercise, Source(""), 0, as_grader=True)
    return freeze_exercise(exercise)


class Marks:
    """Saved marks, by all that they depend on. A damaged one is simply made again."""

    def __init__(
        self,
        folder: Path,
        assignment: Assignment,
        pools: Pools,
        seed: int | None = None,
        is_seen_at_once: bool = False,
    ) -> None:
        """`is_seen_at_once` where a student gets the marks, and can then hand in again."""
        self.folder, self.pools = folder, pools
        self.frozen = {
            each.id: frozen_from(assignment.pack, each.id) for each in assignment.exercises
        }
        self.digests = {name: hashlib.sha256(data).digest() for name, data in self.frozen.items()}
        self.known: dict[Answer, Mark] = {}  # without their HTML, which stays on disk
        folder.mkdir(parents=True, exist_ok=True)
        saved = (folder / "seed").read_bytes().strip() if (folder / "seed").exists() else b""
        if seed is None:  # secret, so that no answer can know its inputs
            seed = int(saved) if saved.isdigit() else 1 + secrets.randbelow(2**31)
        self.rules = Rules(seed, course_version(), assignment.is_exam, is_seen_at_once)
        write_whole(folder / "seed", str(seed))

    def path(self, answer: Answer) -> Path:
        facts = repr((self.rules, self.digests[answer.exercise], answer)).encode(
            errors="backslashreplace"
        )
        return self.folder / hashlib.sha256(facts).hexdigest()

    def saved(self, answer: Answer) -> Mark | None:
        try:
            return Mark(**json.loads(self.path(answer).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def check(self, answers: Iterable[Answer]) -> None:
        tasks = {}
        for answer in dict.fromkeys(answers):
            if mark := self.saved(answer):
                self.known[answer] = replace(mark, html="")
            else:
                tasks[answer] = (answer, self.frozen[answer.exercise], self.rules)
        for answer, result in run_all(self.pools, worker.mark, tasks, "Checking"):
            if isinstance(result, Mark):
                write_whole(self.path(answer), json.dumps(asdict(result)))
                self.known[answer] = replace(result, html="")
            else:  # not saved, so the next run tries again
                self.known[answer] = Mark(ERROR, cause=f"{type(result).__name__}: {result}"[:300])

    def card(self, answer: Answer) -> str:
        mark = self.saved(answer)
        return mark.html if mark else ""

    def forget_the_rest(self) -> None:
        """Marks quote answers, which should not outlast their students."""
        wanted = {self.path(answer) for answer in self.known}
        for path in self.folder.iterdir():
            if re.fullmatch("[0-9a-f]{64}", path.name) and path not in wanted:
                path.unlink()
