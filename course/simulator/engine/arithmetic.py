"""Applies a formula to every active thread. Each use compiles a copy with its own constants."""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.access import peek, poke
from course.simulator.engine.formulas import formula
from course.simulator.engine.native import inlined, instruction, row
from course.simulator.engine.numbers import DECODE, ENCODE, from_double
from course.simulator.engine.state import Instruction, Machine

FORMULA: Any = None
ARITY = 0
READ_A: Any = None
READ_B: Any = None
READ_C: Any = None
READ_D: Any = None
WRITE: Any = None


def calculate(m: Machine, ins: Instruction) -> None:
    a, b = row(m, ins.sources[0]), row(m, ins.sources[1])
    c, d = row(m, ins.sources[2]), row(m, ins.sources[3])
    first, last = m.first, m.last
    # Two plain loops vectorise; one loop with a mask or an overlap does not.
    direct = m.count == last - first and not ins.in_place
    computed = row(m, ins.results[0] if direct else state.TEMPORARY)
    for t in range(first, last):
        operands = (READ_A(a[t]), READ_B(b[t]), READ_C(c[t]), READ_D(d[t]))
        computed[t] = WRITE(FORMULA(*operands[:ARITY]))
    if not direct:
        result, active = row(m, ins.results[0]), row(m, state.ACTIVE)
        for t in range(first, last):
            result[t] ^= (result[t] ^ computed[t]) & -active[t]


def update(m: Machine, ins: Instruction) -> None:
    """An atomic update, one thread after another, of the places that `claim` found."""
    b, c = row(m, ins.sources[0]), row(m, ins.sources[1])
    active, places, result = row(m, state.ACTIVE), row(m, state.PLACES), row(m, ins.results[0])
    for t in range(m.first, m.last):
        if active[t]:
            old = peek(places[t], ins.size)
            operands = (READ_A(old), READ_B(b[t]), READ_C(c[t]))
            poke(places[t], ins.size, WRITE(FORMULA(*operands[:ARITY])))
            result[t] = old


def build(name: str, types: tuple[str, ...], atomic: bool) -> Any:
    """Compile one formula for `types`: the result's, then each operand's."""
    result, *sources = types
    chosen = formula(name, result, sources[0])
    assert chosen
    a, b, c, d = (DECODE[kind] for kind in [*sources, "b64", "b64", "b64"][:4])
    template = update if atomic else calculate
    return instruction(
        template,
        "_".join([template.__name__, name, *types]),
        FORMULA=inlined(chosen),
        ARITY=len(sources),
        WRITE=from_double if types == ("f32", "f64") else ENCODE[result],
        **{"READ_A": a, "READ_B": b, "READ_C": c, "READ_D": d},
    )
