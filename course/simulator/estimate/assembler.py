"""What nvcc does to our PTX's instructions: it unrolls loops, predicates and merges loads."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from course.cuda.ptx import number
from course.simulator.engine import state
from course.simulator.estimate.instructions import costs_of
from course.simulator.estimate.outline import Loop, Outline, is_on_integers
from course.simulator.estimate.sampling import Sample
from course.simulator.steps import is_load

# In instructions: the most in a loop that is unrolled whole, in one that is unrolled in part,
# and in an `if` that is predicated.
WHOLE, IN_PART, PREDICATED = 320, 90, 14
MOST_COPIES, FEW_TURNS = 16, 3.5
REMAINDER = 12  # instructions that find how many turns are left over
PROLOGUE = 9  # instructions that fetch a thread's arguments and indices
WIDEST = 16  # bytes in one load


@dataclass
class Assembly:
    """An array has a number for each step. Totals are over the whole grid."""

    share: np.ndarray  # of its cost that is left
    slots: np.ndarray  # each time that a warp runs it
    issued: np.ndarray  # in total
    passes: np.ndarray  # through the banks, in total
    conflicts: np.ndarray  # those of them that a better layout would save
    unrolled: dict[Loop, float]  # the turns that become one
    predicated: set[int]  # the branches that disappear


def copies_in(outline: Outline, loop: Loop) -> int:
    """How many times our own compiler has unrolled it: each statement is there that often."""
    body = (s for s in outline.steps[loop.top : loop.end] if s.results and not is_on_integers(s))
    return min(Counter((s.statement.place, s.name) for s in body).values(), default=1)


def unrolling(outline: Outline, sample: Sample, slots: np.ndarray) -> dict[Loop, float]:
    """For each loop that has a known stride. Infinity stands for one that is unrolled whole."""
    turns, unrolled = sample.counts["turns"], dict[Loop, float]()
    for loop in outline.loops:
        entries = sample.counts["entries"][loop.exits[0]] if loop.test else 0
        if not loop.test or not entries or loop.steady.isdisjoint(loop.test.sources):
            continue
        inside = slice(loop.top, loop.end + 1)
        size, trips = slots[inside] @ turns[inside] / turns[loop.top], turns[loop.top] / entries
        inner = (each for each in outline.loops if each.top in loop and each is not loop)
        indexes_registers = any(index in loop for index in outline.in_registers)
        is_fixed = outline.unknown.isdisjoint(loop.test.sources)
        if is_fixed and (indexes_registers or size * trips <= WHOLE):
            unrolled[loop] = np.inf
        elif all(unrolled.get(each) == np.inf for each in inner) and 2 * size <= IN_PART:
            copies = copies_in(outline, loop)
            is_short = trips * copies < FEW_TURNS and not is_fixed  # it is all remainder
            most = 1 if is_short else max(MOST_COPIES // copies, 1)
            unrolled[loop] = min(IN_PART // max(size, 1), most)
    return unrolled


def predication(outline: Outline, slots: np.ndarray) -> dict[int, range]:
    """Each short `if`, with the steps that it skips. Every warp issues them, taken or not."""
    found = {}
    for index, step in enumerate(outline.steps):
        if step.name == "branch":
            skipped = range(*sorted(outline.ways[index]))
            is_short = len(skipped) < 20 * PREDICATED and slots[skipped].sum() <= PREDICATED
            names = (outline.steps[each].name for each in skipped)
            if is_short and {"loop", "barrier", "leave"}.isdisjoint(names):
                found[index] = skipped
    return found


def merged_widths(
    outline: Outline, sample: Sample, unrolled: dict[Loop, float], predicated: dict[int, range]
) -> dict[int, int]:
    """The bytes that each shared load becomes part of: neighbours merge if known to be aligned."""
    steps = outline.steps
    products = (s for s in steps if s.name.startswith(("mul.", "mad.")) and is_on_integers(s))
    unaligned = outline.computed_from(
        step.results[0]
        for step in products
        if all(number(factor) is None for factor in step.sources[:2])
    )
    groups, stretch = defaultdict(list), 0
    for index, step in enumerate(steps):
        site = sample.accesses.get(index)
        if step.name in ("barrier", "branch", "loop") and index not in predicated:
            stretch += 1
        elif site is not None and site["visits"] and site["distances"] % 8 == 0:
            is_shared = site["first_address"] < state.SHARED_END
            is_plain = "volatile" not in step.statement.opcode and step.sources[0] not in unaligned
            if is_shared and is_plain and step.action in (state.READ, state.WRITE):
                room = 8 if site["distances"] % WIDEST else WIDEST
                chunk = site["first_address"] // room
                groups[stretch, is_load(step), site["first_pattern"], room, chunk].append(index)
    widths = {}
    for (*_, room, _), members in groups.items():
        first, loop = members[0], outline.loop_of.get(members[0])
        covered = sum(steps[index].size * steps[index].count for index in members)
        if loop in unrolled and sample.accesses[first]["stride"] == covered:
            covered *= int(min(unrolled[loop], WIDEST))  # the next turns' bytes follow
        elif loop and unrolled.get(loop) != np.inf:
            room = math.gcd(room, sample.accesses[first]["stride"])  # each turn must be aligned
        for index in members:
            width = min(room, WIDEST if covered > 8 else covered)
            if width > steps[index].size * steps[index].count and width >= 8:
                widths[index] = width
    return widths


def assemble(outline: Outline, sample: Sample) -> Assembly:
    steps, counts = outline.steps, sample.counts
    slots = np.array([cost.slots for cost in costs_of(outline)], float)
    share = np.ones(len(steps))
    of_loops = [  # what an unrolled loop does once for all its copies
        (index, loop)
        for index, loop in outline.loop_of.items()
        if index in loop.exits
        or steps[index] is loop.test
        or not loop.steady.isdisjoint(steps[index].results)
    ]
    bodies = slots.copy()
    bodies[[index for index, _ in of_loops]] = 0
    unrolled = unrolling(outline, sample, bodies)
    for index, loop in of_loops:
        share[index] = 1 / unrolled.get(loop, 1)
    for index, loop in outline.loop_of.items():
        step = steps[index]
        is_counting = is_on_integers(step) and step.results[0] not in outline.unknown
        if is_counting and step.name != "mov" and unrolled.get(loop) != np.inf:
            slots[index] = 1  # a constant only if its loop is unrolled whole

    warps = counts["warps"].copy()
    predicated = predication(outline, slots)
    for index, skipped in predicated.items():
        share[index] = 0
        warps[skipped] = np.maximum(warps[skipped], warps[index])

    passes, least = counts["passes"].copy(), counts["least_passes"].copy()
    for index, width in merged_widths(outline, sample, unrolled, predicated).items():
        share[index] = steps[index].size * steps[index].count / width
        passes[index] = counts[f"passes_{width}"][index]
        least[index] = counts[f"least_{width}"][index]
    spaces = np.array([step.space for step in steps])
    in_banks = share * ~np.isin(spaces, (state.CONSTANT, state.PARAMETER))
    in_banks *= [
        not (is_load(step) and ".cg." in step.statement.opcode) for step in steps
    ]  # past L1
    slots *= share
    slots[0] += PROLOGUE
    for loop in unrolled:
        if loop.test and not outline.unknown.isdisjoint(loop.test.sources):
            slots[loop.top] += (
                REMAINDER * counts["entries"][loop.exits[0]] / counts["turns"][loop.top]
            )
    return Assembly(
        share, slots, slots * warps, passes * in_banks, (passes - least) * in_banks,
        unrolled, set(predicated),
    )  # fmt: skip
