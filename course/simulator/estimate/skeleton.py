"""Cuts a kernel down to what decides its branches and its addresses, and adds the measuring steps.

The numbers in a product do not change its time, so its multiply-adds are counted and never run.
"""

import functools
from dataclasses import replace

from course.simulator.engine import state
from course.simulator.estimate.outline import Loop, Outline, is_pure, spread
from course.simulator.steps import Step, calculate, move
from course.simulator.unset import Rewrite

NEEDLESS = ("fence", "wait_for_copies", "end_turn")
SPACES = (state.GLOBAL, state.SHARED, state.LOCAL)


def contents_of(access: Step) -> list[str]:
    """A name for what is in each space that it may reach."""
    spaces = SPACES if access.space == state.ANYWHERE else [access.space]
    return [f"contents {space}" for space in spaces]


def flows(steps: list[Step]) -> list[tuple[list[str], list[str]]]:
    """What each step changes, and what from. Memory counts as one register for each space."""
    found = []
    for index, step in enumerate(steps):
        if step.atomic:
            contents = contents_of(steps[index - 1])
            found.append(([*step.results, *contents], [*step.sources, *contents]))
        elif step.name == "access" and step.action == state.READ:
            found.append(([*step.results], contents_of(step)))
        elif step.name == "access":
            found.append((contents_of(step), [*step.sources[1:]]))
        else:
            found.append(([*step.results], [*step.sources]))
    return found


def hurrying(outline: Outline, loop: Loop, needed: set[str]) -> dict[int, list[Step]]:
    """The steps to put before a counted loop's exit, and before its jump back."""
    assert loop.test
    (exit,), body = loop.exits, outline.steps[loop.top : loop.end]
    skipped, size = f"skipped {exit}", 8 if loop.test.types[1].endswith("64") else 4
    sources = [*outline.steps[exit].sources, *loop.test.sources]
    added = {exit: [Step("trace", [skipped], sources, size=size, jump_if=loop.exits_if, mark=exit)]}
    if sum(step.name == "branch" for step in body) > 1:  # so its turns may differ
        carried = from_last_turn(body) & loop.counters & loop.written & needed
        added[loop.end] = [
            step
            for name in sorted(carried)
            for step in (
                calculate("sub", "s64", "%stride", name, f"{name} before {exit}"),
                calculate("mad.lo", "s64", name, "%stride", skipped, name),
                move(f"{name} before {exit}", name),
            )
        ]
    return added


def from_last_turn(body: list[Step]) -> set[str]:
    """The registers that are read before they are written."""
    read: set[str] = set()
    for step in reversed(body):
        read.difference_update(step.results)
        read.update(step.sources)
    return read


def skeleton(outline: Outline) -> list[Step]:
    """A measuring step's `mark` is its index in the outline."""
    steps, links = outline.steps, flows(outline.steps)
    roots = []
    for step in steps:
        if step.name == "access":
            roots.append(step.sources[0])
        elif not is_pure(step) and not step.atomic:
            roots += step.sources
    needed = spread(roots, links)
    before: dict[int, list[Step]] = {}
    if not any(step.name == "test_phase" for step in steps):  # or warps may be at different turns
        for loop in outline.loops:
            before |= hurrying(outline, loop, needed) if loop.test else {}
    kept, starts = [], set(outline.starts)
    for index, (step, (changed, _)) in enumerate(zip(steps, links, strict=True)):
        matters = not needed.isdisjoint(changed)
        if step.name == "label":
            kept.append(step)
        if index in starts:
            kept.append(Step("trace", mark=index))
        kept += before.get(index, [])
        if step.name == "access":
            access = replace(step, mark=index, background=False)
            if matters:
                kept.append(access)
            elif index not in outline.in_registers:
                kept.append(replace(access, results=[], sources=step.sources[:1]))
        elif is_pure(step) or step.atomic:
            kept += [step] if matters else []
        elif step.name not in ("label", *NEEDLESS):
            kept.append(step)
    return kept


@functools.lru_cache(maxsize=64)
def rewrite_to_skeleton(outline: Outline) -> Rewrite:
    return lambda _: (skeleton(outline), [])
