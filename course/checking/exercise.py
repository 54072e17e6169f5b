"""What an author declares: exercises, their cases, and the misconceptions they can name."""

import math
import numbers
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from course.checking.blame import Place, authors_line
from course.checking.queries import check_query
from course.checking.signatures import tidy_signature
from course.device.findings import Finding
from course.device.launch import Sabotage
from course.device.report import Counts, Teamwork
from course.errors import CourseError

RESULT = "result"  # the name under which a Python function's return value is compared
LARGE = 30_000  # elements; a larger case runs last
COUNTERS = [*vars(Counts()), "device_calls"]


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

    def __post_init__(self) -> None:
        if self.counter not in COUNTERS:
            raise CourseError(
                f"There is no count {self.counter!r}. They are {', '.join(COUNTERS)}."
            )


@dataclass(frozen=True)
class Case:
    label: str
    arguments: dict[str, Any]  # in the order of the signature
    expected: dict[str, Expected]  # every other array must come back unchanged
    grid: Any = 1
    block: Any = 1
    shared_bytes: int = 0
    on_device: Sequence[str] = ()  # the arrays that come as device pointers, or CuPy arrays
    budgets: Sequence[Budget] = ()
    facts: dict[str, Any] = field(default_factory=dict)  # for misconceptions, beside the arguments
    is_extra: bool = False  # large or of a drawn size, and so not run once a result has been wrong
    is_graders: bool = False  # it comes from an exercise's `grader_cases`
    # For an array that is not simply its matrix: the index in memory of each of the matrix's elements.
    layouts: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_list("budgets", self.budgets, Budget)
        require_list("on_device", self.on_device, str)
        if not self.expected or not all(isinstance(e, Expected) for e in self.expected.values()):
            raise CourseError('`expected` gives each output by name, as {"c": Expected(value)}.')
        for name in (*self.expected, *self.on_device):
            if name != RESULT and not isinstance(self.arguments.get(name), np.ndarray):
                raise CourseError(f"`{name}` is not one of this case's arrays, nor RESULT.")
        for name, places in self.layouts.items():
            array = self.arguments.get(name)
            is_indices = isinstance(places, np.ndarray) and places.dtype.kind in "iu"
            if not is_indices or not isinstance(array, np.ndarray):
                raise CourseError('`layouts` gives arrays by name, as {"a": places(m, k, lda)}.')
            if np.any(places < 0) or np.any(places >= array.size):
                raise CourseError(f"The layout of `{name}` goes outside that array.")

    @property
    def size(self) -> int:
        return sum(np.size(value) for value in self.arguments.values())


MakeCases = Callable[[np.random.Generator], Sequence[Case]]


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
    warnings: str = field(default="", init=False)  # the compiler's, about a host function
    wrong_outputs: list[str] | None = field(default=None, init=False)  # kept by `compare`
    rerun_with: Callable[[Sabotage], "Trial"] | None = None  # for a host function
    # For each of `calls`: the array of the case that each operand is in, or is a copy of
    operands: list[dict[str, str]] = field(default_factory=list)
    # On demand: the axes, such as "xy", whose exchange lets a launch cover its output. It is "" if
    # no exchange does, and None if the launches write whole arrays or are too large to try.
    swapped_axes: Callable[[], str | None] = lambda: None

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

    @property
    def misses_the_point(self) -> bool:
        return any(budget.required for budget in self.over_budget)

    def found(self, kind: str, **details: Any) -> bool:
        """Is there a finding of this kind, with this cause and these facts?"""
        check_query(kind, details)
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
    declared_at: Place | None = field(default_factory=authors_line, compare=False)
    narrows: bool = False  # it is a closer name for a later one, whose part credit still applies

    def __post_init__(self) -> None:
        require_id(self.name)
        if not callable(self.shows_in):
            raise CourseError("A misconception needs a function that says if it shows in a trial.")


def no_cases(rng: np.random.Generator) -> list[Case]:
    return []


@dataclass(frozen=True)
class Exercise:
    id: str  # stored in learners' notebooks, so it never changes
    title: str
    signature: str  # `def name(...)`, `__global__ void name(...)`, or a C++ host function's
    cases: MakeCases
    misconceptions: Sequence[Misconception] = ()  # causes before effects: the first match wins
    hints: Sequence[str] = ()
    explanation: str = ""
    points: float = 1
    grader_cases: MakeCases = no_cases  # which learners neither run nor get
    bounded: Sequence[str] = ()  # the sizes that the lesson promises to keep small
    # The course sets these.
    is_exam: bool = False
    is_borrowed: bool = False  # from the built-in course, which has its solution
    declared_at: Place | None = field(default_factory=authors_line)

    def __post_init__(self) -> None:
        require_id(self.id)
        object.__setattr__(self, "signature", tidy_signature(self.signature))
        if not callable(self.cases) or not callable(self.grader_cases):
            raise CourseError(
                "Give cases as a function from a random generator to a list of Cases."
            )
        require_list("misconceptions", self.misconceptions, Misconception)
        require_list("hints", self.hints, str)
        if not isinstance(self.title, str) or not isinstance(self.explanation, str):
            raise CourseError("A title and an explanation are strings.")
        is_number = isinstance(self.points, numbers.Real) and not isinstance(self.points, bool)
        if not is_number or not 0 <= self.points < 1e6:
            raise CourseError(f"`points` must be a number from 0 up, not {self.points!r}.")
        plain = (
            int if isinstance(self.points, numbers.Integral) else float
        )  # not an enum, or NumPy's
        object.__setattr__(self, "points", plain(self.points))

    @property
    def language(self) -> Literal["python", "cuda"]:
        return "python" if self.signature.startswith("def ") else "cuda"

    @property
    def is_kernel(self) -> bool:
        return self.signature.startswith("__global__")

    @property
    def returns_something(self) -> bool:
        return not self.signature.removeprefix("__global__ ").startswith("void ")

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
    is_borrowed: bool = False  # from the built-in course, which has its notebook
    declared_at: Place | None = field(default_factory=authors_line)
    taken_at: float | None = None  # in place of its number: 6.5 comes between lessons 6 and 7

    def __post_init__(self) -> None:
        require_id(self.id)
        require_list("exercises", self.exercises, Exercise)
        if not isinstance(self.taken_at, int | float | None):
            raise CourseError(f"`taken_at` is a number, such as 6.5, not {self.taken_at!r}.")

    @property
    def number(self) -> int | None:
        digits = re.match(r"\d+", self.id)
        return int(digits[0]) if digits else None

    @property
    def position(self) -> tuple[float, str]:
        """In a course. Lessons with no number come last."""
        place = self.number if self.taken_at is None else self.taken_at
        return math.inf if place is None else place, self.id


def require_id(name: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise CourseError(f"{name!r} cannot be an id, which has only letters, digits, - and _.")


def require_list(what: str, values: object, kind: type) -> None:
    if not isinstance(values, list | tuple) or not all(isinstance(each, kind) for each in values):
        raise CourseError(f"`{what}` must be a list of {kind.__name__}.")
