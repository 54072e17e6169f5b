"""The result of a check, as plain data for the views."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from course.device.findings import Finding
from course.device.launch import Dim3
from course.errors import Diagnostic


class Status(StrEnum):
    NOT_ATTEMPTED = "not attempted"
    FAILED = "failed"
    PARTLY_PASSED = "partly passed"
    PASSED = "passed"


CREDIT = {Status.PASSED: 1.0, Status.PARTLY_PASSED: 0.5}
GRADERS_CASE = "a case that only the grader runs"


@dataclass(frozen=True)
class Diagnosis:
    name: str
    title: str
    explanation: str
    is_alone: bool = True  # nothing in the run points to a second mistake
    broader: "Diagnosis | None" = None  # the one that it narrows


@dataclass(frozen=True)
class Picture:
    """One matrix of an output. Without numbers, it is always drawn as a map."""

    title: str
    cells: np.ndarray
    expected: np.ndarray | None = None
    actual: np.ndarray | None = None


@dataclass(frozen=True)
class Mismatch:
    """Its arrays have the shape in which the output is stored."""

    name: str
    expected: Any
    actual: Any
    cells: np.ndarray | None = None  # a compare.Cell for each element
    summary: str = ""
    pictures: list[Picture] = field(default_factory=list)


@dataclass(frozen=True)
class Failure:
    """The one failing case that the learner is shown."""

    label: str
    inputs: dict[str, Any]  # an array as its matrix, and a batch entry by entry
    findings: list[Finding]
    mismatch: Mismatch | None
    overspent: list[str]
    stdout: str
    is_graders: bool = False  # only the grader runs this case
    # Of the check's own launch, where the answer is a kernel
    grid: Dim3 | None = None
    block: Dim3 | None = None
    # The kernel, grid and block of each different launch, whoever made it
    launches: list[tuple[str, Dim3, Dim3]] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    exercise: str
    title: str
    status: Status
    points: float
    cases: list[tuple[str, bool]] = field(default_factory=list)
    problem: str = ""  # why the answer could not be run at all
    problem_reason: str = ""  # the same without its place, or just the compiler's first error
    errors: tuple[Diagnostic, ...] = ()  # the places that the problem names
    is_refused: bool = False  # the problem is a limit of the simulator, and perhaps no mistake
    diagnosis: Diagnosis | None = None
    failure: Failure | None = None
    source_lines: dict[int, str] = field(default_factory=dict)
    warnings: str = ""
    hints: list[str] = field(default_factory=list)
    explanation: str = ""
    solution: str = ""

    @property
    def earned(self) -> float:
        return self.points * CREDIT.get(self.status, 0)

    @property
    def rank(self) -> int:
        return list(Status).index(self.status)

    def for_an_exam(self) -> "Verdict":
        """It still says what happened, but not why, or how to mend it."""
        failure = self.failure
        if failure:
            findings = [replace(finding, advice="") for finding in failure.findings]
            failure = replace(failure, findings=findings)
        return replace(self, failure=failure, diagnosis=None, hints=[], explanation="", solution="")

    def without_graders_case(self) -> "Verdict":
        """For a student who may still hand in again."""
        if not self.failure or not self.failure.is_graders:
            return self
        failure = Failure(GRADERS_CASE, {}, [], None, [], "", is_graders=True)
        return replace(self, failure=failure, source_lines={})
