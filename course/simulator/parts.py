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
MAX_OFFSET = 2**48  # the engine relies on sums of addresses that cannot wrap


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
        """Refuse any other modifier."""
        if set(self.modifiers) - set(known):
            raise UnknownError

    def unique_label(self, name: str) -> str:
        return f"{name} {self.number}"

    def is_predicate(self, register: str) -> bool:
        return any(
            each.operands[:1] == (register,) and re.search(r"^setp|\.pred", each.opcode)
            for each in self.entry.body
        )


def address(operand: str) -> tuple[str, int]:
    found = re.fullmatch(r"\[\s*([\w%$]+)\s*(?:\+\s*(-?\d+))?\s*\]", operand)
    if not found or abs(int(found[2] or 0)) >= MAX_OFFSET:
        raise UnknownError
    return found[1], int(found[2] or 0)


def access(modifiers: Sequence[str], kind: str, action: int, where: str, values: list[str]) -> Step:
    """A load into `values`, a store of them, or with none, the checks of an atomic."""
    if not all(word in SPACES or word in ORDERINGS or HINTS.fullmatch(word) for word in modifiers):
        raise UnknownError
    base, offset = address(where)
    space = next((SPACES[word] for word in modifiers if word in SPACES), state.ANYWHERE)
    size, count = width(kind) // 8, len(values) or 1
    if size not in (1, 2, 4, 8) or count not in (1, 2, 4, 8):
        raise UnknownError
    results, sources = (values, [base]) if action == state.READ else ([], [base, *values])
    return Step(
        "access",
        results,
        sources,
        action=action,
        space=space,
        size=size,
        count=count,
        offset=offset,
    )
