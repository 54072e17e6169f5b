"""The special registers that say when and where a thread runs."""

from collections.abc import Iterator
from dataclasses import replace

from course.cuda.compiler import Module
from course.simulator.steps import Step, calculate

CLOCKS = {  # and how far each is shifted down
    "%clock": 0, "%clock64": 0, "%clock_hi": 32,
    "%globaltimer": 0, "%globaltimer_lo": 0, "%globaltimer_hi": 32,
}  # fmt: skip
TICKS_A_LAUNCH = 2**40  # so that the clock also rises from one launch to the next


def reads_clock(module: Module) -> bool:
    statements = (each for entry in module.ptx.entries.values() for each in entry.body)
    return any(CLOCKS.keys() & statement.operands for statement in statements)


def reading(register: str) -> Iterator[Step]:
    """The steps that give a clock, or %smid, its value."""
    if register in CLOCKS:
        yield Step("read_clock", [register], ["0"])
        yield calculate("shr", "b64", register, register, str(CLOCKS[register]))
    else:  # the blocks are dealt out in turn
        yield calculate("mad.lo", "s64", register, "%ctaid.z", "%nctaid.y", "%ctaid.y")
        yield calculate("mad.lo", "s64", register, register, "%nctaid.x", "%ctaid.x")
        yield calculate("rem", "s64", register, register, "%nsmid")


def with_readings(steps: list[Step]) -> list[Step]:
    complete = []
    for step in steps:
        for source in step.sources:
            if source in CLOCKS or source == "%smid":
                complete += [replace(new, statement=step.statement) for new in reading(source)]
        complete.append(step)
    return complete
