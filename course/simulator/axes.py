"""Finds a launch whose axes are swapped, by trying it the other way round on a copy of memory.

Only the places of the stores count, and not their values, so a second mistake in the arithmetic hides
nothing. The other way round must fit: it writes all that the first did and the rest of the output,
with no stray access and no blocks to spare.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from course.device.arrays import POISON, as_bytes
from course.device.findings import Kind, Space
from course.device.launch import BLOCK_BUDGET, Dim3, Launch, dim3
from course.device.memory import upload_arguments
from course.errors import UnsupportedError
from course.simulator.device import run
from course.simulator.memory import TAG_NAMES, Memory
from course.simulator.reruns import copy_of

# Past these, the tries would keep a learner waiting.
MAX_THREADS_IN_ALL, MAX_BYTES = 2**17, 2**24
STORED = max(TAG_NAMES) + 1  # a tag that no type has
STOPPED = (Kind.LAUNCH, Kind.ENDLESS_LOOP, Kind.OUTPUT, Kind.ASSERTION, Kind.OUT_OF_BOUNDS)


@dataclass(frozen=True)
class Shortfall:
    """A launch that writes only part of an array."""

    launch: Launch
    swapped: str = ""  # two axes, such as "xy", if exchanging them mends it
    mended: Launch | None = None

    def advice(self) -> str:
        if not self.mended:
            return ""
        first, second = self.swapped[0], self.swapped[1]
        settings = f"a grid of {self.mended.grid}"
        if self.mended.block != self.launch.block:
            settings += f" and blocks of {self.mended.block}"
        return (
            f"{first} and {second} look swapped. With a grid of {self.launch.grid}, "
            f"{self.launch.kernel.name} leaves part of its output unwritten, which it writes with {settings}."
            " A shape is rows first, but a grid is x first."
        )


class Footprint(NamedTuple):
    stored: np.ndarray  # a flag for each byte of global memory
    is_whole: bool  # each array that it wrote to is written in full
    is_orderly: bool  # it ran to its end, inside its arrays, with one writer for each element
    is_clean: bool  # it had no finding at all

    def exceeds(self, other: "Footprint") -> bool:
        return bool((self.stored & ~other.stored).any())


def footprint_of(memory: Memory, packed: bytes, budget: int, launch: Launch) -> Footprint:
    memory = copy_of(memory, memory.slots.values())
    memory.regions["tag"][list(memory.slots)] = STORED  # what the kernel's stores leave
    arrays = list(memory.slots.values())
    report = run(memory, launch, packed, budget, interpreter_only=True)
    stored = [array.written == STORED for array in arrays]
    is_disorderly = any(
        finding.kind in STOPPED or (finding.kind, finding.space) == (Kind.RACE, Space.GLOBAL)
        for finding in report.findings
    )
    is_whole = all(flags.all() for flags in stored if flags.any())
    return Footprint(np.concatenate(stored), is_whole, not is_disorderly, not report.findings)


def exchanged(sizes: Dim3, first: int, second: int) -> Dim3:
    result = list(sizes)
    result[first], result[second] = sizes[second], sizes[first]
    return dim3(result)


def other_ways(launch: Launch) -> Iterator[tuple[str, Launch]]:
    """Each pair of axes, exchanged in the grid alone and then in the block too."""
    axes = range(3 if launch.grid[2] > 1 else 2)
    for first, second in itertools.combinations(axes, 2):
        grid, block = (exchanged(sizes, first, second) for sizes in (launch.grid, launch.block))
        for other_block in dict.fromkeys([launch.block, block]):
            if (grid, other_block) != (launch.grid, launch.block):
                yield "xyz"[first] + "xyz"[second], replace(launch, grid=grid, block=other_block)


def grown(launch: Launch) -> Launch:
    x, y, z = launch.grid
    return replace(launch, grid=(x + 1, y + 1, z + 1 if z > 1 else 1))


def shrunk(launch: Launch) -> Iterator[Launch]:
    """By two blocks along each axis in turn, since `n / 16 + 1` may well have one to spare."""
    for axis, size in enumerate(launch.grid):
        if size > 2:
            yield replace(
                launch, grid=dim3([*launch.grid[:axis], size - 2, *launch.grid[axis + 1 :]])
            )


def find_shortfall(memory: Memory, launch: Launch, packed: bytes, budget: int) -> Shortfall | None:
    """It leaves `memory` as it is."""
    if not 0 < memory.in_use <= MAX_BYTES or launch.threads > MAX_THREADS_IN_ALL:
        return None
    footprint = functools.partial(footprint_of, memory, packed, budget)

    def mends(other: Launch, before: Footprint) -> bool:
        after = footprint(other)
        if not after.is_orderly or not after.exceeds(before) or before.exceeds(after):
            return False
        # An output may have padding. Then more blocks must help the first launch, and not this one.
        is_complete = after.is_whole or (
            footprint(grown(launch)).exceeds(before) and not footprint(grown(other)).exceeds(after)
        )
        return is_complete and all(after.exceeds(footprint(each)) for each in shrunk(other))

    try:
        as_given = footprint(launch)
        if as_given.is_whole:
            return None
        for axes, other in other_ways(launch):
            if mends(other, as_given):
                return Shortfall(launch, axes, other)
    except UnsupportedError:  # one of the tries is past the simulator's limits
        return None
    return Shortfall(launch)


def shortfall_on_arrays(
    launch: Launch,
    arguments: Sequence[Any],
    variables: Mapping[str, np.ndarray] | None = None,
    budget: int = BLOCK_BUDGET,
) -> Shortfall | None:
    """The same for a launch on NumPy arrays."""
    memory = Memory()
    memory.load(launch.module)
    packed, _ = upload_arguments(memory, launch, arguments, variables or {})
    return find_shortfall(memory, launch, packed, budget)


def advice_on_axes(
    launch: Launch, arguments: Sequence[Any], variables: Mapping[str, np.ndarray]
) -> str:
    """For a free launch that has just run. Most leave no array with a blank end, and cost nothing."""
    arrays = [each for each in arguments if isinstance(each, np.ndarray) and each.size]
    has_blank_end = any(set(as_bytes(each.flat[-1:])) in ({0}, {POISON}) for each in arrays)
    if launch.is_a_line or launch.refusal() or not has_blank_end:
        return ""
    shortfall = shortfall_on_arrays(launch, arguments, variables)
    return shortfall.advice() if shortfall else ""
