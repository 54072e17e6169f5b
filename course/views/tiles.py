"""A widget that steps through what one block of a tiled kernel really loaded."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from course.device.arrays import unwritten
from course.device.launch import Dim3, dim3
from course.device.report import Access
from course.errors import CourseError
from course.rendering import grids, render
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


def steps_of(trace: Sequence[Access], shapes: dict[str, tuple[int, ...]]) -> list[Step]:
    """A step is a stretch between barriers in which the block writes shared memory."""
    tiles = {
        access.array: np.full(access.shape, EMPTY)
        for access in trace
        if access.space == "shared" and access.shape
    }
    steps = []
    for _, group in itertools.groupby(trace, lambda access: access.phase):
        phase = list(group)
        stores = [
            access
            for access in phase
            if access.write and access.space == "shared" and access.array in tiles
        ]
        if not stores and not any(access.array in shapes and not access.write for access in phase):
            continue
        tiles = {name: np.where(tile == EMPTY, EMPTY, STALE) for name, tile in tiles.items()}
        for store in stores:
            if 0 <= store.index < tiles[store.array].size:
                state = BROKEN if np.isnan(store.value) else LOADED if store.value else ZERO
                tiles[store.array].flat[store.index] = state
        steps.append(Step([loads_of(phase, name, shape) for name, shape in shapes.items()], tiles))
    return steps


def loads_of(phase: list[Access], name: str, shape: tuple[int, ...]) -> Loads:
    indices = np.array(
        [access.index for access in phase if access.array == name and not access.write], int
    )
    read = np.zeros(shape, int)
    inside = (indices >= 0) & (indices < read.size)
    read.flat[indices[inside]] = 1
    return Loads(name, read, int((~inside).sum()))


def step_through_tiles(
    kernel: Any, m: int, n: int, k: int, grid: Any, block: Any
) -> ipywidgets.Widget:
    """Sliders for block and step, over a run of `kernel(a, b, c, m, n, k)`."""
    if len(kernel.kernel.parameters) != 6:
        raise CourseError("This picture needs a kernel that takes (a, b, c, m, n, k).")
    a, b = np.ones((m, k), np.float32), np.ones((k, n), np.float32)
    first, second = (parameter.name for parameter in kernel.kernel.parameters[:2])
    grid, block = dim3(grid), dim3(block)

    @functools.cache
    def steps(index: Dim3) -> list[Step]:
        report = kernel[grid, block].simulate(a, b, unwritten((m, n)), m, n, k, trace=index)
        return steps_of(report.trace, {first: a.shape, second: b.shape})

    step = slider(0, 0, 0)

    def draw(**at: int) -> str:
        x, y = at["blockIdx.x"], at["blockIdx.y"]
        found = steps((x, y, 0))
        step.max = max(len(found) - 1, 0)
        shown = found[step.value] if found else None
        title = f"Block ({x}, {y}), step {step.value}"
        return render.html("tiles", step=shown, title=title, tile=block[0], shades=SLOTS)

    blocks = {
        f"blockIdx.{axis}": slider(0, 0, size - 1) for axis, size in zip("xy", grid, strict=False)
    }
    return explorer(draw, {**blocks, "step": step})
