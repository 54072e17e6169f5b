"""Runs a few blocks of a launch, and scales what they count up to the whole grid."""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba.core import event
from numpy.lib.recfunctions import structured_to_unstructured

from course.device.launch import Dim3, Launch, dim3
from course.errors import CourseError
from course.simulator.engine import control, measures, native, probe, state
from course.simulator.estimate.outline import Outline
from course.simulator.estimate.skeleton import rewrite_to_skeleton
from course.simulator.execution import SLICE, Execution
from course.simulator.memory import Memory
from course.simulator.naming import coordinates, number_of
from course.system import waiting

FEWEST_BLOCKS, MOST_BLOCKS = 3, 64  # besides the first, the last and some neighbours
EDGE_BLOCKS = 24  # if so many are alike, only the grid's edges differ
WAVE_BLOCKS = 32  # to see how often two blocks' atomics meet
ENOUGH_WORK, MOST_WORK = 3 * 10**7, 3 * 10**8  # thread-instructions: in all, and in one block
ALIKE = 0.02  # blocks whose work differs by less than this are taken to be the same
STRIDES = (0.6180339887, 0.4142135624, 0.7320508076)  # irrational, so samples spread on each axis


@dataclass
class Block:
    place: Dim3
    counts: np.ndarray  # for each site, its measures.COUNTS
    events: np.ndarray
    coverage: float  # the part of its run that the events cover
    lines: np.ndarray
    work: float
    weight: float = 1  # the blocks that it stands for


@dataclass
class Sample:
    blocks: list[Block]
    centre: Block
    neighbours: dict[int, Block]  # of the centre, by axis
    together: list[Block]  # if it has global atomics: some that run in one wave
    counts: dict[str, np.ndarray]  # each of measures.COUNTS for each step, over the whole grid
    accesses: dict[int, Any]  # the site of each step that is one
    row_bytes: dict[int, int]  # for those of them that use a shared array with rows


@functools.cache
def measuring_steps() -> dict[str, Any]:
    with (
        event.install_recorder("numba:compile") as compilations,
        waiting.building("the profiler", 10, lambda: compilations.buffer),
    ):
        native.entry_point(probe.undo)
        functions = (probe.tally, probe.hurry, probe.measure)
        return {each.__name__: native.instruction(each, each.__name__) for each in functions}


def view_of(memory: Memory) -> Memory:
    """The same bytes, with tables of its own for a launch to change."""
    view = Memory()
    view.symbols = memory.symbols
    for allocation in memory.slots.values():
        if allocation.space in (state.GLOBAL, state.CONSTANT) and allocation.freed_at is None:
            tags = np.zeros(0, np.uint8) if allocation.data.flags.writeable else allocation.written
            view.place(
                replace(allocation, written=tags)
            )  # with no tags, a lent array is not copied
    return view


class Unchecked(Execution):
    def history_bytes(self) -> int:
        return 0  # it keeps no race records


class Sampler:
    def __init__(
        self, memory: Memory, launch: Launch, packed: bytes, outline: Outline, cache_lines: int
    ) -> None:
        self.launch = launch
        self.run = run = Unchecked(
            view_of(memory),
            replace(launch, grid=(1, 1, 1)),
            packed,
            MOST_WORK,
            rewrite=rewrite_to_skeleton(outline),
        )
        for axis, size in zip("xyz", launch.grid, strict=True):
            if index := run.program.constants.get(f"%nctaid.{axis}"):
                run.registers[index] = size
        self.sites = np.zeros(len(run.code), measures.SITE)
        self.sites["step"] = -1
        for site, step in enumerate(run.program.steps):
            if step.mark is not None:
                self.install(site, outline)
        self.tables: dict[str, np.ndarray] = {
            "sites": self.sites,
            "events": np.empty(measures.MAX_EVENTS, measures.EVENT),
            "lines": np.empty(measures.MAX_LINES, measures.LINE),
            "buckets": np.zeros(measures.BUCKETS, np.uint32),
            "changes": np.empty(measures.MAX_CHANGES, measures.CHANGE),
        }
        self.probe = np.zeros(1, measures.PROBE)
        for name, table in self.tables.items():
            self.probe[name] = table.ctypes.data
        self.probe["capacity"] = cache_lines
        run.machine["events"] = self.probe.ctypes.data
        self.done: dict[Dim3, Block] = {}

    def install(self, site: int, outline: Outline) -> None:
        step, own = self.run.program.steps[site], self.sites[site]
        assert step.mark is not None
        own["step"] = step.mark
        name = "measure" if step.name == "access" else "hurry" if step.sources else "tally"
        self.run.code["run"][site] = measuring_steps()[name].address
        if step.name == "access":
            following = self.run.program.steps[site + 1]
            own["moves_data"] = bool(step.results or step.sources[1:] or following.atomic)
            if (update := outline.steps[step.mark + 1]).atomic:
                own["is_float"] = "f" in update.types[0]
                own["is_aggregated"] = outline.is_aggregated(step.mark)

    def execute(self, place: Dim3) -> None:
        """The engine's grid has one block, which is told that it is this one."""
        run, machine = self.run, self.run.machine
        resume = native.entry_point(control.run)
        machine["block"], machine["pc"], machine["pause_block"] = state.NO_BLOCK, state.STOPPED, 0
        machine["pause"] = state.BREATHER
        while machine["pause"] in (state.BREATHER, state.AT_BLOCK):
            machine["pause_at"] = machine["work"] + SLICE
            resume(run.record.ctypes.data)
            if machine["pause"] == state.AT_BLOCK:
                run.registers[[state.BLOCK_X, state.BLOCK_Y, state.BLOCK_Z]] = np.c_[[*place]]
        if machine["pause"] != state.FINISHED:
            is_endless = machine["pause"] == state.OVER_BUDGET
            what = f"is still going after {MOST_WORK:,} instructions"
            raise CourseError(
                f"The time of {self.launch.kernel.name} cannot be estimated: run alone, block "
                f"{place} {what if is_endless else 'is stuck at a barrier'}.",
                file=self.launch.kernel.file,
                line=self.launch.kernel.line,
            )

    def block(self, place: Dim3) -> Block:
        if place in self.done:
            return self.done[place]
        own = self.probe[0]
        own["weight"] = 1
        for name in ("event_count", "line_count", "recorded_turns", "turns", "unlisted_lines"):
            own[name] = 0
        self.sites[[*measures.COUNTS, "turn", "last_turn"]] = 0
        self.execute(place)
        lines = self.tables["lines"][: own["line_count"]]
        self.tables["buckets"][lines["bucket"]] = 0
        lines = lines[np.argsort(lines["number"])]
        if own["unlisted_lines"]:
            lines["weight"] *= 1 + own["unlisted_lines"] / lines["weight"].sum()
        self.done[place] = Block(
            place,
            structured_to_unstructured(self.sites[list(measures.COUNTS)], copy=True),
            self.tables["events"][: own["event_count"]].copy(),
            own["recorded_turns"] / own["turns"],
            lines,
            self.sites["lanes"].sum() + self.sites["passes"].sum(),
        )
        return self.done[place]

    @property
    def has_done_enough(self) -> bool:
        return bool(self.run.machine["work"] > ENOUGH_WORK)

    def restore_memory(self) -> None:
        native.entry_point(probe.undo)(self.probe.ctypes.data)


def scattered(grid: Dim3) -> Iterator[Dim3]:
    """Places that cover the grid evenly, however few of them are taken. The first is its centre."""
    for turn in range(4 * MOST_BLOCKS):
        x, y, z = (int((0.5 + turn * s) % 1 * size) for s, size in zip(STRIDES, grid, strict=True))
        yield x, y, z


def are_alike(blocks: Iterable[Block]) -> bool:
    work = [block.work for block in blocks] or [0]
    return max(work) - min(work) <= ALIKE * max(work)


def choose(sampler: Sampler, grid: Dim3) -> list[Block]:
    """The first and the last block stand for themselves. More are run while they differ."""
    ends = {
        place: sampler.block(place)
        for place in [(0, 0, 0), (grid[0] - 1, grid[1] - 1, grid[2] - 1)]
    }
    others: dict[Dim3, Block] = {}
    for place in scattered(grid):
        if place not in ends:
            others[place] = sampler.block(place)
        is_enough = are_alike(sampler.done.values()) or sampler.has_done_enough
        most = EDGE_BLOCKS if are_alike(others.values()) else MOST_BLOCKS
        if len(others) >= (FEWEST_BLOCKS if is_enough else most):
            break
    for block in others.values():
        block.weight = (math.prod(grid) - len(ends)) / len(others)
    return [*others.values(), *ends.values()]


def by_step(counts: np.ndarray, sampler: Sampler, outline: Outline) -> dict[str, np.ndarray]:
    steps, measured = sampler.sites["step"], sampler.sites["step"] >= 0
    table = np.zeros((len(outline.steps), len(measures.COUNTS)))
    np.add.at(table, steps[measured], counts[measured])
    found = dict(zip(measures.COUNTS, table.T, strict=True))
    lengths = np.diff(outline.starts, append=len(outline.steps))
    for name in ("turns", "warps", "lanes"):
        found[name] = np.repeat(found[name][outline.starts], lengths)
    return found


def neighbours_of(sampler: Sampler, centre: Block) -> dict[int, Block]:
    found = {}
    for axis, size in enumerate(sampler.launch.grid):
        if size > 1:
            place = list(centre.place)
            place[axis] += 1 if place[axis] + 1 < size else -1
            found[axis] = sampler.block(dim3(place))
    return found


def wave_of(sampler: Sampler, centre: Block, wave: int) -> list[Block]:
    """Some of the blocks that run at the same time as the centre."""
    grid, found = sampler.launch.grid, dict[int, Block]()
    first = min(number_of(centre.place, grid) or 0, math.prod(grid) - wave)
    random = np.random.default_rng(0)  # even steps might keep time with a pattern in the addresses
    for number in random.permutation(wave)[:WAVE_BLOCKS].tolist():
        found[number] = sampler.block(coordinates(first + number, grid))
        if len(found) >= FEWEST_BLOCKS and sampler.has_done_enough:
            break
    return list(found.values())


def take_sample(
    memory: Memory, launch: Launch, packed: bytes, outline: Outline, cache_lines: int, wave: int
) -> Sample:
    """`cache_lines` is a block's share of L1, and `wave` the blocks that run at once."""
    sampler = Sampler(memory, launch, packed, outline, cache_lines)
    try:
        blocks = choose(sampler, launch.grid)
        busiest = max(len(block.lines) for block in blocks)
        centre = next(block for block in blocks if 2 * len(block.lines) >= busiest)
        neighbours = neighbours_of(sampler, centre)
        has_atomics = any(block.lines["atomic_sectors"].any() for block in blocks)
        together = wave_of(sampler, centre, wave) if has_atomics else []
    finally:
        with waiting.uninterrupted():
            sampler.restore_memory()
    counts = np.sum([block.weight * block.counts for block in blocks], axis=0)
    accesses = {
        step.mark: sampler.sites[site]
        for site, step in enumerate(sampler.run.program.steps)
        if step.name == "access" and step.mark is not None
    }
    row_bytes = {}
    for step, site in accesses.items():
        array = (
            sampler.run.memory.find(int(site["first_address"])) if site["conflict_stride"] else None
        )
        if array and array.variable and array.variable.type.shape[1:]:
            row_bytes[step] = array.variable.type.size * array.variable.type.shape[-1]
    totals = by_step(counts, sampler, outline)
    return Sample(blocks, centre, neighbours, together, totals, accesses, row_bytes)
