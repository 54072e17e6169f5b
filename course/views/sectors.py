"""A widget that shows which sectors of memory one warp's requests move."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from course.device.arrays import unwritten
from course.rendering import grids, render
from course.views.widgets import choice, explorer, slider

LANES, SECTOR_BYTES, FLOAT_BYTES = 32, 32, 4
SIDE, STEPS, WARPS = 32, 4, 8  # rows in each array; k; warps in each block
BLOCKS = [("32 x 8", (32, 8)), ("16 x 16", (16, 16)), ("8 x 32", (8, 32))]

EVEN, ODD, WASTED, WANTED = range(4)
SHADES = [
    grids.Shade("even sector, not moved", "rgba(128,128,128,.1)", ""),
    grids.Shade("odd sector, not moved", "rgba(128,128,128,.3)", ""),
    grids.Shade("moved, but not asked for", grids.YELLOW, ""),
    grids.Shade("asked for", grids.BLUE, ""),
]


@dataclass(frozen=True)
class Request:
    """One load or store of one warp."""

    array: str
    write: bool
    addresses: np.ndarray  # for each lane, in bytes from the array's start

    @property
    def sectors(self) -> np.ndarray:
        return np.unique(self.addresses // SECTOR_BYTES)

    @property
    def bytes_wanted(self) -> int:
        return len(np.unique(self.addresses)) * FLOAT_BYTES

    @property
    def bytes_moved(self) -> int:
        return len(self.sectors) * SECTOR_BYTES

    def memory(self, ld: int) -> np.ndarray:
        """A shade for each float of the array."""
        sector = np.arange(SIDE * ld) * FLOAT_BYTES // SECTOR_BYTES
        shades = np.where(sector % 2 == 0, EVEN, ODD)
        shades[np.isin(sector, self.sectors)] = WASTED
        shades[self.addresses // FLOAT_BYTES] = WANTED
        return shades.reshape(SIDE, ld)


def requests_of(kernel: Any, block: tuple[int, int], ld: int) -> list[list[list[Request]]]:
    """The first block's requests, by warp and then by step: the two loads, and the final store."""
    a, b = np.ones((SIDE, ld), np.float32), np.ones((SIDE, ld), np.float32)
    report = kernel[1, block].simulate(a, b, unwritten((SIDE, ld)), STEPS, ld, trace=(0, 0, 0))

    visits: dict[tuple[str, bool], Any] = defaultdict(lambda: [[] for _ in range(WARPS * LANES)])
    for access in report.trace:
        x, y, _ = access.thread
        visits[access.array, access.write][y * block[0] + x].append(access.index * FLOAT_BYTES)
    addresses = {key: np.reshape(visits[key], (WARPS, LANES, -1)) for key in sorted(visits)}
    return [
        [
            [
                Request(array, write, at[warp, :, -1 if write else step])
                for (array, write), at in addresses.items()
            ]
            for step in range(STEPS)
        ]
        for warp in range(WARPS)
    ]


def watch_a_warp(*kernels: Any) -> ipywidgets.Widget:
    """Controls over runs of kernels that take `(a, b, c, k, ld)`."""
    by_name = {kernel.kernel.name: kernel for kernel in kernels}

    @functools.cache
    def traced(name: str, block: tuple[int, int], ld: int) -> list[list[list[Request]]]:
        return requests_of(by_name[name], block, ld)

    def draw(kernel: str, block: tuple[int, int], ld: int, warp: int, i: int) -> str:
        width, threads = block[0], (warp * LANES, (warp + 1) * LANES - 1)
        first, last = ((thread % width, thread // width) for thread in threads)
        title = f"Warp {warp} is threads {first} to {last}, at step i = {i}"
        requests = traced(kernel, block, ld)[warp][i]
        return render.html("sectors", title=title, requests=requests, ld=ld, shades=SHADES)

    return explorer(
        draw,
        {
            "kernel": choice(list(by_name)),
            "block": choice(BLOCKS),
            "ld": slider(SIDE, SIDE, SIDE + 4),
            "warp": slider(0, 0, WARPS - 1),
            "i": slider(0, 0, STEPS - 1),
        },
    )
