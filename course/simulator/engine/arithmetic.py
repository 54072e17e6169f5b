"""Applies a formula to every active thread. Each use compiles a copy with its own constants."""

from typing import Any

from course.simulator.engine import state
from course.simulator.engine.formulas import formula
from course.simulator.engine.native import inlined, instruction, row, set_rounding
from course.simulator.engine.numbers import DECODE, ENCODE, TO_NEAREST, from_double
from course.simulator.engine.regions import peek, poke
from course.simulator.engine.state import Instruction, Machine

# `build` replaces these in each copy.
FORMULA: Any = None
ARITY = 0
READ_A: Any = None
READ_B: Any = None
READ_C: Any = None
READ_D: Any = None
WRITE: Any = None


def calculate(machine: Machine, ins: Instruction) -> None:
    a = row(machine, ins.sources[0])
    b = row(machine, ins.sources[1])
    c = row(machine, ins.sources[2])
    d = row(machine, ins.sources[3])
    first, last = machine.first, machine.last
    # Two plain loops vectorise; one loop with a mask or an overlap does not.
    direct = machine.count == last - first and not ins.in_place
    computed = row(machine, ins.results[0] if direct else state.TEMPORARY)
    if ins.rounding != TO_NEAREST:
        set_rounding(ins.rounding)
    for thread in range(first, last):
        operands = (READ_A(a[thread]), READ_B(b[thread]), READ_C(c[thread]), READ_D(d[thread]))
        computed[thread] = WRITE(FORMULA(*operands[:ARITY]))
    if ins.rounding != TO_NEAREST:
        set_rounding(TO_NEAREST)
    if not direct:
        result = row(machine, ins.results[0])
        active = row(machine, state.ACTIVE)
        for thread in range(first, last):
            new, old = computed[thread], result[thread]
            result[thread] = new if active[thread] else old


def update(machine: Machine, ins: Instruction) -> None:
    """An atomic update, one thread after another, of the places that `access` has just checked."""
    b = row(machine, ins.sources[0])
    c = row(machine, ins.sources[1])
    active = row(machine, state.ACTIVE)
    places = row(machine, state.PLACES)
    result = row(machine, ins.results[0])
    for thread in range(machine.first, machine.last):
        if active[thread]:
            old = peek(places[thread], ins.size)
            operands = (READ_A(old), READ_B(b[thread]), READ_C(c[thread]))
            poke(places[thread], ins.size, WRITE(FORMULA(*operands[:ARITY])))
            result[thread] = old


def build(name: str, types: tuple[str, ...], atomic: bool) -> Any:
    """Compile one formula for `types`: the result's, then each operand's."""
    result, *sources = types
    chosen = formula(name, result, sources[0])
    assert chosen
    unused = ["b64"] * (4 - len(sources))
    read_a, read_b, read_c, read_d = (DECODE[kind] for kind in sources + unused)
    template = update if atomic else calculate
    return instruction(
        template,
        "_".join([template.__name__, name, *types]),
        FORMULA=inlined(chosen),
        ARITY=len(sources),
        WRITE=from_double if types == ("f32", "f64") else ENCODE[result],
        READ_A=read_a,
        READ_B=read_b,
        READ_C=read_c,
        READ_D=read_d,
    )
