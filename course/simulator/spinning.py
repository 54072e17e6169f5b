"""Recognises the loops that wait: for a flag, for a barrier's phase, or for the clock."""

import re
from collections.abc import Callable

from course.simulator.steps import Step, is_load

STRONG = re.compile("volatile|relaxed|acquire")


def branches_on(loop: list[Step], is_polled: Callable[[Step], bool]) -> bool:
    polled: set[str] = set()
    for step in loop:
        if is_polled(step) or polled.intersection(step.sources):
            if step.name == "branch":
                return True
            polled.update(step.results)
    return False


def reads_signal(step: Step) -> bool:
    is_strong_load = is_load(step) and bool(STRONG.search(step.statement.opcode))
    return step.atomic or is_strong_load or step.name == "test_phase"


def may_spin(loop: list[Step]) -> bool:
    """Does this loop branch on something that another thread may change?"""
    return branches_on(loop, reads_signal)


def only_waits(loop: list[Step]) -> bool:
    """Is every turn of this loop the same, until some barrier's phase ends?"""
    if not any(step.name == "test_phase" for step in loop):
        return False
    from_last_turn = {result for step in loop for result in step.results}
    for step in loop:
        is_formula = step.types and not step.atomic
        is_part_of_test = step.statement.opcode.startswith(
            ("mbarrier.test_wait", "mbarrier.try_wait")
        )
        is_idle = step.name in ("test_phase", "branch", "jump", "sleep", "require", "trace")
        if not (is_formula or is_part_of_test or is_idle) or from_last_turn & set(step.sources):
            return False
        from_last_turn -= set(step.results)
    return True


def hurry_clock(loop: list[Step]) -> None:
    """Tell the readings in a loop that waits for the clock that it does."""
    readings = [step for step in loop if step.name == "read_clock"]
    two_turns = loop * 2  # the branch may come before the reading
    if readings and branches_on(two_turns, lambda step: step.name == "read_clock"):
        for step in readings:
            step.sources = ["1"]
