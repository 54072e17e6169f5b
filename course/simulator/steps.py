"""The engine's own small instruction set, which PTX is translated into."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from course.cuda.ptx import Statement
from course.simulator.engine import state
from course.simulator.engine.numbers import TO_NEAREST

JUMPS = ("jump", "branch", "loop")


class HostRequest(Enum):
    """What the engine leaves to Python."""

    PRINTF = auto()
    STOP = auto()  # a failed assertion, or a trap
    REFUSE_COPY = auto()  # a cp.async of a size that the simulator lacks


@dataclass
class Step:
    name: str  # a formula where there are `types`, otherwise a function of the engine
    results: Sequence[str] = ()
    sources: Sequence[str] = ()  # registers, literals or symbols
    types: tuple[str, ...] = ()  # the result's, then each operand's
    atomic: bool = False  # the formula updates memory, and not a register
    statement: Statement = Statement("")  # that it came from

    # Each of the rest belongs to the kinds of step named above it.
    # access, and the trace of one
    action: int = state.READ
    space: int = state.ANYWHERE
    size: int = 0  # in bytes, of one element; an atomic formula has it too
    count: int = 0  # of the elements that each thread moves
    offset: int = 0  # added to the address
    alignment: int = 0  # in bytes, where that is more than the size of the access
    signal: bool = False  # a volatile flag, which may be read and written at the same time
    background: bool = False  # a store by cp.async
    by_eights: bool = False  # a load by ldmatrix, which is served eight lanes at a time
    ignores_old_value: bool = False  # an exchange, which may be the first write
    # label
    label: str = ""
    # jump, branch and loop
    jumps_to: str = ""  # a label
    jump_if: bool = False  # the value of the predicate for which a branch is taken
    may_spin: bool = False  # a loop that may be waiting for a flag
    # require
    finding: int = 0
    # meet
    meeting: int = 0  # such as warps.SHUFFLE
    unset_mark: int = 0  # what a shuffle gives for a lane that took no part: see unset.py
    # a formula
    rounding: int = TO_NEAREST  # its place in numbers.ROUNDINGS
    # mma
    m: int = 0
    k: int = 0
    a_format: int = 0  # each of these is a place in tensor.FORMATS
    b_format: int = 0
    sum_format: int = 0
    saturates: bool = False  # a sum of integers stops at the ends of their range
    # deal_rows
    matrices: int = 0
    transposed: bool = False
    # wait_for_copies
    pending_groups: int = 0  # how many of the newest may stay unfinished
    # host_call
    request: HostRequest | None = None
    # trace
    mark: int | None = None  # its number in a debugging build; otherwise it follows an access
    # unset
    variable_key: str = ""  # of its debug information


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
    return Step("require", [], [fault, value], finding=finding)


def label(name: str) -> Step:
    return Step("label", label=name)


def branch(predicate: str, jumps_to: str, jump_if: bool = True) -> Step:
    return Step("branch", [], [predicate], jumps_to=jumps_to, jump_if=jump_if)


def is_load(step: Step) -> bool:
    return step.name == "access" and step.action == state.READ
