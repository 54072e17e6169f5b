"""What an author declares: exercises, their cases, and the misconceptions they can name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from course.device.findings import Finding
from course.device.launch import Sabotage
from course.device.report import Counts, Teamwork

RESULT = "result"  # the name under which a Python function's return value is compared
LARGE = 30_000  # elements; a larger case runs last


@dataclass(frozen=True)
class Expected:
    """`value` may be a masked array: masked elements must be left as they were."""

    value: Any
    tolerance: Any = 0


@dataclass(frozen=True)
class Budget:
    counter: str  # a field of Counts
    limit: int
    required: bool = False  # otherwise a right answer that misses it earns half the points
    least: int = 0


@dataclass(frozen=True)
class Case:
    label: str
    arguments: dict[str, Any]  # in the order of the signature
    expected: dict[str, Expected]  # every other array must come back unchanged
    grid: Any = 1
    block: Any = 1
    shared_bytes: int = 0
    on_device: Sequence[str] = ()  # the arrays that a host function gets as device pointers
    budgets: Sequence[Budget] = ()
    facts: dict[str, Any] = field(default_factory=dict)  # for misconceptions, beside the arguments
    is_extra: bool = False  # large or of a drawn size, and so not run once a result has been wrong

    @property
    def size(self) -> int:
        return sum(np.size(value) for value in self.arguments.values())


@dataclass
class Trial:
    """What one answer did in one case."""

    case: Case
    outputs: dict[str, Any]
    findings: list[Finding] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    stdout: str = ""
    rerun_traced: Callable[[], list[Any]] = list  # the last block's accesses, made on demand
    calls: list[tuple[str, dict[str, Any]]] = field(
        default_factory=list
    )  # to cuBLAS: ("Sgemm", arguments)
    launches: list[Teamwork] = field(default_factory=list)
    host_computed: bool = False  # a host function did the arithmetic itself
    wrong_outputs: list[str] | None = field(default=None, init=False)  # kept by `compare`
    rerun_with: Callable[[Sabotage], "Trial"] | None = None  # for a host function

    def __getitem__(self, name: str) -> Any:
        """An argument, as it was before the answer ran."""
        return (self.case.facts | self.case.arguments)[name]

    @property
    def output(self) -> Any:
        return self.outputs.get(next(iter(self.case.expected)))

    @property
    def expected(self) -> Expected:
        return next(iter(self.case.expected.values()))

    @property
    def over_budget(self) -> list[Budget]:
        return [
            b
            for b in self.case.budgets
            if not b.least <= getattr(self.counts, b.counter) <= b.limit
        ]

    def found(self, kind: str, **details: Any) -> bool:
        return any(
            finding.kind == kind and all(getattr(finding, k) == v for k, v in details.items())
            for finding in self.findings
        )


@dataclass(frozen=True)
class Misconception:
    """A mistake that shows in what an answer does. It never looks at the answer's text."""

    name: str
    title: str
    explanation: str
    shows_in: Callable[[Trial], Any]  # None where a case cannot tell
    everywhere: bool = False  # it must account for every failing case, not just one


def parameters_of(signature: str) -> list[tuple[str, str]]:
    """The type and name of each parameter of a C++ function."""
    inside = signature.partition("(")[2].removesuffix(")")
    return [
        (kind, name)
        for kind, _, name in (part.strip().rpartition(" ") for part in inside.split(",") if part)
    ]


@dataclass(frozen=True)
class Exercise:
    id: str  # stored in learners' notebooks, so it never changes
    title: str
    signature: str  # `def name(...)`, `__global__ void name(...)`, or a C++ host function's
    cases: Callable[[np.random.Generator], Sequence[Case]]
    misconceptions: Sequence[Misconception]  # causes before their effects: the first match wins
    hints: Sequence[str]
    explanation: str
    points: float = 1

    @property
    def language(self) -> Literal["python", "cuda"]:
        return "python" if self.signature.startswith("def ") else "cuda"

    @property
    def is_kernel(self) -> bool:
        return self.signature.startswith("__global__")

    @property
    def function(self) -> str:
        return str(re.findall(r"(\w+)\(", self.signature)[0])

    @property
    def suffix(self) -> str:
        return ".py" if self.language == "python" else ".cu"


@dataclass(frozen=True)
class Lesson:
    id: str  # the notebook's name, without .ipynb
    title: str
    exercises: Sequence[Exercise]
