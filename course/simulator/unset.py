"""Follows values that were never set, from where they arise to where they matter.

They come from a variable with no initial value, or from a shuffle with a lane that took no part.
Computing with one is harmless, and optimisers do it freely. Storing it, using it as an address or
branching on it is a finding. Each register that may hold one gets a companion, its mark.

A struct may be copied while it is only partly set. So its marks start out soft, and storing such a
value only leaves those bytes unwritten. Arithmetic makes a mark firm.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from course.cuda.ptx import number
from course.simulator.engine import state, warps
from course.simulator.engine.unwritten import FIRM_SHIFT
from course.simulator.flow import computed_from, is_formula
from course.simulator.steps import Step, calculate, is_load, move, require

# Takes a kernel's steps. Gives the steps to run, and the origins of their marks.
Rewrite = Callable[[list[Step]], tuple[list[Step], list[Step]]]

# On integers, these are how the optimiser takes a struct apart and puts it together.
UNPACKING = ("mov", "selp", "and", "shl", "shr", "bfe")
PACKING = ("or", "join", "bfi", "prmt")
LOW_BIT_OF_EACH_BYTE = 0x0101010101010101


def follow_unset_values(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    return Marker(steps, follows_memory=False).rewrite()


def follow_unwritten_memory(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """What is loaded from unwritten bytes is unset too. This is several times slower."""
    return Marker(steps, follows_memory=True).rewrite()


def origin_of(mark: int, origins: list[Step]) -> Step:
    return origins[mark % (1 << FIRM_SHIFT) - 1]  # counted from 1, since 0 marks a set value


def is_shuffle(step: Step) -> bool:
    return step.name == "meet" and step.meeting == warps.SHUFFLE


def only_moves_bits(step: Step) -> bool:
    is_on_integers = all(kind[0] in "bsu" and kind[1].isdigit() for kind in step.types)
    # The optimiser fills several bytes with one by multiplying it, as by 0x01010100.
    factors = [number(source) or 0 for source in step.sources[:2]]
    repeats_a_byte = step.name.startswith(("mul.", "mad.")) and any(
        factor > 1 and factor | LOW_BIT_OF_EACH_BYTE == LOW_BIT_OF_EACH_BYTE for factor in factors
    )
    return is_on_integers and (step.name in UNPACKING + PACKING or repeats_a_byte)


class Marker:
    def __init__(self, steps: list[Step], follows_memory: bool) -> None:
        self.steps, self.follows_memory = steps, follows_memory
        self.origins: list[Step] = []
        seeds = {result for step in steps if self.is_origin(step) for result in step.results}
        self.suspects = computed_from(steps, seeds)  # the registers that need a mark
        has_soft_marks = follows_memory or any(step.name == "blank" for step in steps)
        firm = {step.results[0] for step in steps if step.name == "unset"}
        self.may_be_soft = computed_from(steps, seeds - firm) if has_soft_marks else set()

    def is_origin(self, step: Step) -> bool:
        if is_load(step):
            return self.follows_memory
        return step.name in ("unset", "blank") or is_shuffle(step)

    def mark(self, register: str) -> str:
        return f"%mark {register}" if register in self.suspects else "0"

    def rewrite(self) -> tuple[list[Step], list[Step]]:
        marked = []
        for step in self.steps:
            for new in self.start_marks(step) if self.is_origin(step) else self.pass_marks(step):
                new.statement = step.statement
                marked.append(new)
        return marked, self.origins

    def start_marks(self, step: Step) -> Iterator[Step]:
        self.origins.append(step)
        soft = len(self.origins)
        firm = soft | soft << FIRM_SHIFT
        marks = [self.mark(result) for result in step.results]
        if is_load(step):
            yield from self.require_set(step.sources[0])
            yield move("%loaded from", step.sources[0])  # the load may overwrite that register
            yield step
            sources = ["%loaded from"]
            yield replace(step, name="load_marks", results=marks, sources=sources, unset_mark=soft)
        elif is_shuffle(step):
            mask, value, partner = step.sources
            yield calculate("join", "b64", "%sent", value, self.mark(value), str(warps.MARK_SHIFT))
            yield replace(step, sources=[mask, "%sent", partner], unset_mark=firm)
            yield calculate("shr", "b64", marks[0], "%received", str(warps.MARK_SHIFT))
        else:
            yield move(marks[0], str(soft if step.name == "blank" else firm))
            yield move(step.results[0], "-1")

    def pass_marks(self, step: Step) -> Iterator[Step]:
        result_marks = [self.mark(result) for result in step.results if result in self.suspects]
        if step.name == "trace":  # a debugger may look at a value that the kernel never uses
            yield step
        elif is_formula(step):
            if result_marks:
                yield from self.spread(step, result_marks[0])
            yield step
        elif step.name == "access" and step.action == state.WRITE:
            yield from self.store(step)
        elif step.name == "require" and step.sources[0] == "0":  # a `use`
            yield from self.require_set(used := step.sources[1])
            if used in self.may_be_soft:  # or the store that follows would report it again
                yield move(self.mark(used), "0")
        else:
            yield from self.require_set(*step.sources)
            yield step
            yield from (move(cleared, "0") for cleared in result_marks)

    def require_set(self, *registers: str) -> Iterator[Step]:
        for register in registers:
            if register in self.suspects:
                yield require(state.UNSET_VALUE, self.mark(register))

    def store(self, step: Step) -> Iterator[Step]:
        address, *values = step.sources
        if not self.follows_memory and not self.may_be_soft.intersection(values):
            yield from self.require_set(*step.sources)
            yield step
            return
        yield from self.require_set(address)
        yield step
        marks = [self.mark(value) for value in values]
        if not self.follows_memory:  # a firm mark is reported now, and goes no further
            for index, mark in enumerate(marks):
                marks[index] = f"%soft {index}"
                yield calculate("shr", "b64", "%firm", mark, str(FIRM_SHIFT))
                yield require(state.UNSET_VALUE, "%firm")
                yield calculate("selp", "b64", marks[index], "0", mark, "%firm")
        yield replace(step, name="store_marks", results=["%misused"], sources=[address, *marks])
        if self.follows_memory:
            yield require(state.UNSET_VALUE, "%misused")

    def spread(self, step: Step, result: str) -> Iterator[Step]:
        """An operand's mark passes to the result, unless the other operands decide it alone."""
        marks = [self.mark(source) for source in step.sources]
        may_be_soft = step.results[0] in self.may_be_soft
        is_packing = step.name in PACKING or step.name.startswith("mad.")
        if step.name == "selp":
            yield calculate("mark.selp", "b64", result, *marks[:2], step.sources[2], marks[2])
        elif step.name in ("and", "mul.lo"):
            yield calculate("mark.and", "b64", result, *step.sources, *marks)
        elif step.name == "or" and step.types[0] == "pred":
            yield calculate("mark.or", "b64", result, *step.sources, *marks)
        elif may_be_soft and is_packing and only_moves_bits(step):
            yield from packed_mark(result, marks[0], marks[2 if "mad" in step.name else 1])
        elif step.name == "mad.lo":
            yield calculate("mark.and", "b64", "%product", *step.sources[:2], *marks[:2])
            yield any_mark(result, "%product", marks[2])
        else:
            yield any_mark(result, *marks)
        if may_be_soft and not only_moves_bits(step):
            yield calculate("join", "b32", result, result, result, str(FIRM_SHIFT))


def any_mark(result: str, *marks: str) -> Step:
    return calculate("mark.any", "b64", result, *marks, *["0"] * (4 - len(marks)))


def packed_mark(result: str, first: str, second: str) -> Iterator[Step]:
    """A register with two members, of which one is set, counts as set: that one may be the one used."""
    yield any_mark("%either", first, second)
    yield calculate("min", "b64", "%both", first, second)
    yield calculate("shr", "b64", "%firm", "%either", str(FIRM_SHIFT))
    yield calculate("selp", "b64", result, "%either", "%both", "%firm")
