"""Follows values that were never set, from where they arise to where they matter.

They come from a variable with no initial value, or from a shuffle with a lane that took no part.
Computing with one is harmless, and optimisers do it freely. Storing it, using it as an address or
branching on it is a finding. Each register that may hold one gets a companion, its mark.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from course.simulator.engine import state, warps
from course.simulator.steps import Step, calculate, move, require


def is_origin(step: Step) -> bool:
    return step.name == "unset" or (step.name == "meet" and step.meeting == warps.SHUFFLE)


def suspects(steps: list[Step]) -> set[str]:
    """The registers that an unset value may reach."""
    found = {step.results[0] for step in steps if is_origin(step)}
    size = 0
    while size != len(found):
        size = len(found)
        for step in steps:
            if step.types and not step.atomic and found.intersection(step.sources):
                found.update(step.results)
    return found


def follow_unset_values(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """The steps with their marks, and the origins. Mark n stands for origin n - 1."""
    suspected = suspects(steps)
    marked: list[Step] = []
    origins: list[Step] = []

    def mark(register: str) -> str:
        return f"%mark {register}" if register in suspected else "0"

    for step in steps:
        if is_origin(step):
            origins.append(step)
        for new in with_marks(step, mark, len(origins)):
            new.statement = step.statement
            marked.append(new)
    return marked, origins


def with_marks(step: Step, mark: Callable[[str], str], origin: int) -> Iterator[Step]:
    marks = [mark(source) for source in step.sources]
    result_marks = [mark(result) for result in step.results if mark(result) != "0"]
    if step.name == "unset":
        yield move(result_marks[0], str(origin))
        yield move(step.results[0], "-1")
    elif is_origin(step):
        mask, value, partner = step.sources
        yield calculate("join", "b64", "%sent", value, mark(value), str(warps.MARK_SHIFT))
        yield replace(step, sources=[mask, "%sent", partner], unset_mark=origin)
        yield calculate("shr", "b64", result_marks[0], "%received", str(warps.MARK_SHIFT))
    elif step.name == "trace":  # a debugger may look at a value that the kernel never uses
        yield step
    elif step.types and not step.atomic:
        if result_marks:
            yield spread(step, result_marks[0], marks)
        yield step
    else:
        yield from (require(state.UNSET_VALUE, used) for used in marks if used != "0")
        yield step
        yield from (move(cleared, "0") for cleared in result_marks)


def spread(step: Step, result: str, marks: list[str]) -> Step:
    """An operand's mark passes to the result, unless the other operands decide it alone."""
    if step.name == "selp":
        return calculate("mark.selp", "b64", result, *marks[:2], step.sources[2], marks[2])
    if step.name == "and" or (step.name == "or" and step.types[0] == "pred"):
        return calculate(f"mark.{step.name}", "b64", result, *step.sources, *marks)
    unused = ["0"] * (4 - len(marks))
    return calculate("mark.any", "b64", result, *marks, *unused)
