"""Drops the checks of an index that the block's size settles, such as that of `tile[k][threadIdx.x]`.

The compiler cannot, since it does not know that size. They would cost a tiled product up to a fifth
of its time. A register that is set just once gets a ceiling: its value is from 0 to that.
"""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from course.cuda.compiler import Module
from course.cuda.ptx import number
from course.device.launch import Dim3, Launch
from course.simulator.engine import state
from course.simulator.engine.numbers import width
from course.simulator.flow import is_formula, sources_of
from course.simulator.steps import Step
from course.simulator.unset import Rewrite, follow_unset_values

# The result's ceiling, from those of the operands.
FROM_CEILINGS: dict[str, Callable[..., int]] = {
    "mov": lambda a: a,
    "add": lambda a, b: a + b,
    "mul.lo": lambda a, b: a * b,
    "mul.wide": lambda a, b: a * b,
    "mad.lo": lambda a, b, c: a * b + c,
    "shl": lambda a, count: a << min(count, 64),
    "and": min,
    "or": lambda a, b: min(a + b, (1 << max(a, b).bit_length()) - 1),
    "min": min,
    "max": max,
}
# The same where the second operand is a positive literal. True is 1, as for a predicate.
WITH_LITERAL: dict[str, Callable[[int, int], int]] = {
    "shr": lambda a, count: a >> count,
    "div": lambda a, divisor: a // divisor,
    "rem": lambda a, divisor: min(a, divisor - 1),
    "setp.gt": lambda a, limit: a > limit,
    "setp.ge": lambda a, limit: a >= limit,
}


def ceiling_of(step: Step, known: dict[str, int]) -> int | None:
    def operand(source: str) -> int | None:
        value = known.get(source, number(source))
        return value if value is not None and value >= 0 else None

    values = [operand(source) for source in step.sources]
    if step.name == "selp":
        return values[1] if values[2] == 0 else None
    ceilings = [value for value in values if value is not None]
    are_integers = all(
        kind == "pred" or (kind[1:].isdigit() and kind[0] in "bsu") for kind in step.types
    )
    if not are_integers or len(ceilings) < len(values):
        return None
    if step.name in FROM_CEILINGS:
        result = FROM_CEILINGS[step.name](*ceilings)
    elif step.name in WITH_LITERAL and number(step.sources[1]):
        result = int(WITH_LITERAL[step.name](*ceilings))
    else:
        return None
    # A larger number could wrap round, or be taken for a negative one.
    pairs = zip([result, *ceilings], step.types, strict=True)
    return result if all(v < 2 ** max(width(kind) - 1, 1) for v, kind in pairs) else None


def ceilings_in(steps: list[Step], block: Dim3) -> dict[str, int]:
    known = {f"%tid.{axis}": size - 1 for axis, size in zip("xyz", block, strict=True)}
    known |= {f"%ntid.{axis}": size for axis, size in zip("xyz", block, strict=True)}
    assignments = Counter(result for step in steps for result in step.results)
    for step in filter(is_formula, steps):
        if assignments[step.results[0]] == 1 and (ceiling := ceiling_of(step, known)) is not None:
            known[step.results[0]] = ceiling
    return known


def without_settled_checks(steps: list[Step], block: Dim3) -> list[Step]:
    known = ceilings_in(steps, block)

    def is_settled(step: Step) -> bool:
        is_check = step.name == "require" and step.finding == state.PAST_ROW
        return is_check and known.get(step.sources[0]) == 0

    kept = [step for step in steps if not is_settled(step)]
    fed_checks = sources_of(steps, *(s for step in steps if is_settled(step) for s in step.sources))
    others = (step for step in kept if not (is_formula(step) and step.results[0] in fed_checks))
    needed = sources_of(kept, *(source for step in others for source in step.sources))
    needless = fed_checks - needed
    return [step for step in kept if not (is_formula(step) and step.results[0] in needless)]


@dataclass(frozen=True)
class ForBlock:
    """The usual rewrite, for one size of block."""

    block: Dim3

    def __call__(self, steps: list[Step]) -> tuple[list[Step], list[Step]]:
        return follow_unset_values(without_settled_checks(steps, self.block))


@functools.lru_cache(maxsize=64)
def has_checks(module: Module, symbol: str) -> bool:
    return any(statement.opcode == "row" for statement in module.ptx.entries[symbol].body)


def rewrite_for(launch: Launch) -> Rewrite:
    """A kernel with no such checks is assembled once for all sizes."""
    is_checked = has_checks(launch.module, launch.kernel.symbol)
    return ForBlock(launch.block) if is_checked else follow_unset_values
