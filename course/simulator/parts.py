"""A PTX statement taken apart, and what every translator needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from course.cuda.ptx import Entry
from course.simulator.engine import state
from course.simulator.engine.numbers import width
from course.simulator.steps import Step

Steps = Iterator[Step]

SPACES = {
    "global": state.GLOBAL, "shared": state.SHARED, "shared::cta": state.SHARED,
    "local": state.LOCAL, "const": state.CONSTANT, "param": state.PARAMETER,
}  # fmt: skip
HINTS = re.compile(r"nc|c[agsv]|lu|w[bt]|weak|noftz|cta|gpu|sys|v[248]|L[12]::\w+")
ORDERINGS = {"volatile", "relaxed", "acquire", "release", "acq_rel"}


class UnknownError(Exception):
    """A form of instruction that the simulator does not have."""


@dataclass
class Parts:
    """`ld.global.v2.f32 {a, b}, [p]` has name ld, modifiers global and v2, and type f32."""

    name: str
    modifiers: list[str]
    types: list[str]
    operands: tuple[str, ...]
    entry: Entry
    number: int  # of the statement

    def allow(self, *known: str) -> None:
        if set(self.modifiers) - set(known):
            raise UnknownError

    def label(self, name: str) -> str:
        return f"{name} {self.number}"

    def is_predicate(self, register: str) -> bool:
        return any(
            each.operands[:1] == (register,) and re.search(r"^setp|\.pred", each.opcode)
            for each in self.entry.body
        )


def address(operand: str) -> tuple[str, int]:
    found = re.fullmatch(r"\[\s*([\w%$]+)\s*(?:\+\s*(-?\d+))?\s*\]", operand)
    if not found or abs(int(found[2] or 0)) >> 48:  # the engine relies on sums that cannot wrap
        raise UnknownError
    return found[1], int(found[2] or 0)


def access(modifiers: Sequence[str], kind: str, mode: int, where: str, values: list[str]) -> Step:
    if not all(m in SPACES or m in ORDERINGS or HINTS.fullmatch(m) for m in modifiers):
        raise UnknownError
    base, offset = address(where)
    space = next((SPACES[m] for m in modifiers if m in SPACES), state.ANYWHERE)
    size, count = width(kind) // 8, len(values) or 1
    fields = {"mode": mode, "space": space, "size": size, "count": count, "offset": offset}
    if size not in (1, 2, 4, 8) or count not in (1, 2, 4, 8):
        raise UnknownError
    if mode == state.READ:
        return Step("access", values, [base], fields=fields)
    return Step("access", [], [base, *values], fields=fields)
