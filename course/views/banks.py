"""A widget that shows which banks of shared memory one warp uses."""

import functools
from dataclasses import dataclass

import ipywidgets
import numpy as np

from course.rendering import grids, render
from course.views.probes import run_one_warp
from course.views.widgets import explorer, slider

BANKS = 32
MAX_PADDING = 4  # what bank_probe.cu has room for
UNUSED, PADDING, ALONE, CONFLICT = range(4)
SHADES = [
    grids.Shade("not used", "rgba(128,128,128,.1)", ""),
    grids.Shade("padding", grids.GREY, ""),
    grids.Shade("has its bank to itself", grids.SKY, ""),
    grids.Shade("shares its bank", grids.RED, ""),
]


@dataclass(frozen=True)
class Request:
    words: list[int]  # the index in shared memory that each thread stores to
    conflicts: int

    @property
    def per_bank(self) -> np.ndarray:
        return np.bincount(np.unique(self.words) % BANKS, minlength=BANKS)


@functools.cache
def request(stride: int, padding: int) -> Request:
    report = run_one_warp("bank_probe", stride, padding, trace=(0, 0, 0))
    stores = sorted(report.trace, key=lambda access: access.thread)
    return Request([store.index for store in stores], report.counts.bank_conflicts)


def draw(stride: int, padding: int) -> str:
    made = request(stride, padding)
    words = np.array(made.words)
    memory = np.arange((words.max() // BANKS + 1) * BANKS)
    codes = np.where(memory % (BANKS + padding) < BANKS, UNUSED, PADDING)
    codes[words] = np.where(made.per_bank[words % BANKS] > 1, CONFLICT, ALONE)
    return render.html(
        "banks",
        request=made,
        codes=codes.reshape(-1, BANKS),
        shades=SHADES,
        stride=stride,
        padding=padding,
    )


def explore_banks() -> ipywidgets.Widget:
    return explorer(draw, {"stride": slider(8, 1, BANKS), "padding": slider(0, 0, MAX_PADDING)})
