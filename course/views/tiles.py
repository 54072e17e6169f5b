"""A widget that steps through what one block of a tiled kernel really loaded."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from course.device.launch import Dim3
from course.errors import CourseError
from course.rendering import grids, render
from course.simulator.engine import state
from course.simulator.naming import number_of
from course.simulator.replay.run import Array, Run
from course.simulator.replay.state import BlockState
from course.views.product_call import find_call
from course.views.widgets import explorer, slider

EMPTY, LOADED, ZERO, STALE, BROKEN = range(5)
SLOTS = [
    grids.Shade("never written", grids.GREY, ""),
    grids.Shade("a value", grids.BLUE, ""),
    grids.Shade("zero", grids.SKY, ""),
    grids.Shade("left from an earlier step", grids.YELLOW, ""),
    grids.Shade("garbage from outside a matrix", grids.RED, ""),
]


@dataclass(frozen=True)
class Loads:
    """What a block read from one matrix in one step."""

    name: str
    read: np.ndarray  # 1 for each element
    outside: int  # reads beyond the array


@dataclass(frozen=True)
class Step:
    loads: list[Loads]
    tiles: dict[str, np.ndarray]  # the state of each slot, once the step has loaded them


def loads_of(matrix: Array, accesses: np.ndarray) -> Loads:
    reads = accesses[(accesses["action"] == state.READ) & matrix.is_aimed_at(accesses["address"])]
    read = np.zeros(matrix.layout.shape, int)
    read.flat[matrix.elements_in(reads)[1]] = 1
    return Loads(matrix.name, read, int(reads["is_faulty"].sum()))


def slots_of(tile: Array, block: BlockState, accesses: np.ndarray) -> np.ndarray:
    values = block.array(tile.allocation, tile.layout, accesses["time"][-1] + 1)
    is_fresh = np.zeros(tile.layout.shape, bool)
    is_fresh.flat[tile.elements_in(accesses[accesses["action"] != state.READ])[1]] = True
    states = [~values.is_set, ~is_fresh, np.isnan(values.numbers), values.numbers == 0]
    return np.select(states, [EMPTY, STALE, BROKEN, ZERO], LOADED)


def in_rows(slots: np.ndarray, used: int, width: int) -> np.ndarray:
    """A flat array is cut into rows as long as the block is wide, and ends after its last use."""
    if slots.ndim > 1:
        return slots
    rows = np.full(max(math.ceil(used / width), 1) * width, EMPTY)
    rows[:used] = slots.ravel()[:used]
    return rows.reshape(-1, width)


def stretches_of(block: BlockState, matrices: list[Array], tiles: list[Array]) -> list[np.ndarray]:
    """The events between barriers in which the block reads a matrix or writes shared memory."""
    recording = block.recording
    barriers = np.flatnonzero(np.diff(recording.events["epoch"])) + 1
    stretches = []
    for events in np.split(np.arange(len(recording.events)), barriers):
        accesses = recording.accesses_among(events)
        is_read, addresses = accesses["action"] == state.READ, accesses["address"]
        reads = any(each.is_aimed_at(addresses[is_read]).any() for each in matrices)
        if reads or any(each.is_aimed_at(addresses[~is_read]).any() for each in tiles):
            stretches.append(events)
    return stretches


def step_through_tiles(
    kernel: Any, m: int, n: int, k: int, grid: Any, block: Any, shared_bytes: int = 0
) -> ipywidgets.Widget:
    """Sliders for block and step, over a run of a kernel that multiplies A (m by k) and B (k by n)."""
    if not hasattr(kernel, "launch"):
        raise CourseError(
            'This picture needs a kernel, from a %%cuda cell or course.answer("...").'
        )
    call = find_call(kernel[grid, block, shared_bytes].launch(), m, n, k)
    run, launch = Run(call.launch, call.arguments, kernel.program.variables), call.launch
    matrices = [run.arrays[call.name_of(role)] for role in "ab"]
    tiles = [array for array in run.arrays.values() if array.space == "shared"]

    @functools.lru_cache(maxsize=64)
    def stretches(number: int) -> list[np.ndarray]:
        return stretches_of(run.block(number), matrices, tiles)

    def step_of(number: int, events: np.ndarray) -> Step:
        recorded = run.block(number)
        accesses, slots = recorded.recording.accesses_among(events), {}
        for tile in tiles:
            used = tile.elements_in(recorded.recording.stores)[1].max(initial=0) + 1
            slots[tile.name] = in_rows(slots_of(tile, recorded, accesses), used, launch.block[0])
        return Step([loads_of(matrix, accesses) for matrix in matrices], slots)

    step = slider(0, 0, 0)

    def draw(**at: int) -> str:
        place: Dim3 = (at["blockIdx.x"], at["blockIdx.y"], at.get("blockIdx.z", 0))
        number = number_of(place, launch.grid) or 0
        found = stretches(number)
        step.max = max(len(found) - 1, 0)
        return render.html(
            "tiles",
            step=step_of(number, found[step.value]) if found else None,
            title=f"Block {place if launch.grid[2] > 1 else place[:2]}, step {step.value}",
            tile=launch.block[0],
            shades=SLOTS,
            call=call,
            findings=[finding for finding, _ in run.findings],
            is_whole=run.block(number).recording.trace.is_whole,
        )

    axes = zip("xyz" if launch.grid[2] > 1 else "xy", launch.grid, strict=False)
    blocks = {f"blockIdx.{axis}": slider(0, 0, size - 1) for axis, size in axes}
    return explorer(draw, {**blocks, "step": step})
