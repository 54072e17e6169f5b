"""What depends on what in a kernel, read from its steps without running them."""

from collections import defaultdict
from collections.abc import Iterable

from course.simulator.steps import Step


def is_formula(step: Step) -> bool:
    return bool(step.types) and not step.atomic


def computed_from(steps: list[Step], seeds: Iterable[str]) -> set[str]:
    """The seeds, and every register that may be worked out from one."""
    users = defaultdict(list)
    for step in filter(is_formula, steps):
        for source in step.sources:
            users[source].append(step)
    found = set(seeds)
    pending = list(found)
    while pending:
        for step in users[pending.pop()]:
            pending += set(step.results) - found
            found.update(step.results)
    return found


def sources_of(steps: list[Step], *registers: str) -> set[str]:
    """These registers, and every register, symbol and argument that they may be worked out from."""
    reversed_steps = [
        Step(step.name, step.sources, step.results, step.types)
        for step in filter(is_formula, steps)
    ]
    return computed_from(reversed_steps, registers)


def accesses_through(steps: list[Step], symbol: str) -> set[int]:
    """The sites whose address may come from a symbol."""
    addresses = computed_from(steps, [symbol])
    return {
        site
        for site, step in enumerate(steps)
        if step.name == "access" and step.sources[0] in addresses
    }
