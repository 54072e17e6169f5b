"""The engine's own small instruction set, which PTX is translated into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from course.cuda.ptx import Statement
from course.simulator.engine import state


@dataclass
class Step:
    name: str  # a formula where there are `types`, otherwise a function of the engine
    results: Sequence[str] = ()
    sources: Sequence[str] = ()  # registers, literals or symbols
    types: tuple[str, ...] = ()  # the result's, then each operand's
    atomic: bool = False
    label: str = ""  # where it jumps, what it is called, or which host function it needs
    fields: dict[str, int] = field(default_factory=dict)  # of the engine's INSTRUCTION
    statement: Statement = Statement("")


def calculate(name: str, kind: str, result: str, *sources: str) -> Step:
    """Arithmetic whose operands all have the result's type."""
    return Step(name, [result], sources, (kind,) * (1 + len(sources)))


def move(result: str, source: str) -> Step:
    return calculate("mov", "b64", result, source)


def convert(result_type: str, source_type: str, result: str, source: str) -> Step:
    return Step("mov", [result], [source], (result_type, source_type))


def compare(test: str, kind: str, result: str, a: str, b: str) -> Step:
    return Step(f"setp.{test}", [result], [a, b], ("pred", kind, kind))


def require(finding: int, fault: str, value: str = "0") -> Step:
    """Report `finding` for each thread in which `fault` is not zero."""
    return Step("require", [], [fault, value], fields={"mode": finding})


def is_load(step: Step) -> bool:
    return step.name == "access" and step.fields["mode"] == state.READ
