"""Cuts a kernel down to what decides its branches and its addresses, and adds the measuring steps.

The numbers in a product do not change its time, so its multiply-adds are counted and never run.
"""

import functools
from dataclasses import replace

from course.simulator.engine import state
from course.simulator.estimate.outline import Outline, is_pure, spread
from course.simulator.steps import Step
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
    starts, counted = set(outline.starts), {e.exits[0]: e for e in outline.loops if e.test}
    kept = []
    for index, (step, (changed, _)) in enumerate(zip(steps, links, strict=True)):
        matters = not needed.isdisjoint(changed)
        if step.name == "label":
            kept.append(step)
        if index in starts:
            kept.append(Step("trace", mark=index))
        if (loop := counted.get(index)) and loop.test:
            sources = [step.sources[0], *loop.test.sources]
            size = 8 if loop.test.types[1].endswith("64") else 4
            kept.append(Step("trace", [], sources, size=size, jump_if=loop.exits_if, mark=index))
        if step.name == "access":
            if matters:
                kept.append(replace(step, mark=index, background=False))
            elif index not in outline.in_registers:
                address = step.sources[:1]
                kept.append(
                    replace(step, results=[], sources=address, mark=index, background=False)
                )
        elif is_pure(step) or step.atomic:
            kept += [step] if matters else []
        elif step.name not in ("label", *NEEDLESS):
            kept.append(step)
    return kept


@functools.lru_cache(maxsize=64)
def rewrite_to_skeleton(outline: Outline) -> Rewrite:
    return lambda _: (skeleton(outline), [])
