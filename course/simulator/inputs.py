"""Finds the arrays that a launch cannot write to, from where its stores get their addresses."""

import functools
import re
from collections.abc import Mapping

from course.device.slots import GLOBAL_SLOT_BYTES
from course.simulator.engine import state
from course.simulator.flow import computed_from, sources_of
from course.simulator.memory import Memory, slot_of
from course.simulator.program import Program
from course.simulator.steps import Step, is_load

POINTER_ARGUMENT = re.compile(r"argument \d+ 8")


def may_change_global_memory(step: Step) -> bool:
    """A flag that is polled counts too, since it is read in order to see a change."""
    is_global = step.name == "access" and step.space in (state.GLOBAL, state.ANYWHERE)
    return is_global and (step.action != state.READ or step.signal)


def may_bring_pointer(step: Step) -> bool:
    is_wide = step.size * max(step.count, 1) >= state.WORD_BYTES
    return step.name == "meet" or (is_wide and (is_load(step) or step.atomic))


@functools.lru_cache(maxsize=64)
def pointers_stored_through(program: Program, pointers: frozenset[str]) -> set[str] | None:
    """None if some store may get its address from elsewhere."""
    steps = program.steps
    addresses = {step.sources[0] for step in filter(may_change_global_memory, steps)}
    sources = sources_of(steps, *addresses)
    brought = {result for step in filter(may_bring_pointer, steps) for result in step.results}
    if sources & brought or not addresses <= computed_from(steps, pointers):
        return None
    return sources & pointers


def output_slots(memory: Memory, program: Program, values: Mapping[str, int]) -> set[int] | None:
    """Those that it may write, or None if that is any.

    `values` has each symbol, and each argument that is as wide as a pointer.
    """
    stored_through = pointers_stored_through(program, frozenset(values))
    if stored_through is None:
        return None
    outputs = set()
    for name in stored_through:
        if (slot := slot_of(values[name])) in memory.slots:
            outputs.add(slot)
        elif abs(values[name]) >= GLOBAL_SLOT_BYTES // 16:  # it may lead from one array to another
            return None
    return outputs


def input_slots(memory: Memory, outputs: set[int] | None, values: Mapping[str, int]) -> set[int]:
    if outputs is None:
        return set()
    given = {slot_of(value) for value in values.values()} & memory.slots.keys()
    return {slot for slot in given - outputs if memory.slots[slot].space == state.GLOBAL}
