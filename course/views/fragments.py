"""Pictures of a tensor core: which lane holds which element, and how its errors grow."""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import ipywidgets
import numpy as np
from matplotlib import pyplot as plt

from course.device.arrays import unwritten
from course.rendering import grids, render
from course.views.probes import run_one_warp
from course.views.widgets import choice, explorer, slider

LANES = 32
PER_REGISTER = {"half": 2, "TF32": 1}  # elements of A or B
COLOURS = [grids.SKY, grids.YELLOW, grids.PINK, grids.GREY]  # one for each register
LENGTHS = (32, 128, 512, 2048, 8192)

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Layout(NamedTuple):
    """For each element of a matrix, the lane that holds it, and in which of its registers."""

    lanes: np.ndarray
    registers: np.ndarray


def probe(words: np.ndarray) -> list[np.ndarray]:
    held = [unwritten((LANES, 4), "u4"), unwritten((LANES, 2), "u4"), unwritten((LANES, 4))]
    run_one_warp("fragment_probe", words, *held)
    return [np.asarray(registers) for registers in held]


@functools.cache
def places() -> list[np.ndarray]:
    """Where each word of A, B and C is among the warp's registers.

    The probe gets matrices whose words are 0, 1, 2 and so on, so each register says which it holds.
    """
    a, bt, _ = probe(np.arange(24 * 8, dtype="u4"))
    halves = np.zeros((24, 16), np.float16)
    halves[:16, 0], halves[16:, 0] = range(16), 8  # their product is 8 * row + column
    halves[:16, 1], halves[16:, 1] = 1, range(8)
    c = probe(halves.view("u4"))[2]
    a, bt, c = (np.argsort(held, axis=None).reshape(-1, 8) for held in (a, bt, c))
    return [a, bt.T, c]


def layouts(inputs: str) -> dict[str, Layout]:
    a, b, c = places()
    a, b = a.repeat(PER_REGISTER[inputs], axis=1), b.repeat(PER_REGISTER[inputs], axis=0)
    return {
        name: Layout(*np.divmod(place, (place.max() + 1) // LANES))
        for name, place in zip("abc", (a, b, c), strict=True)
    }


def draw(lane: int, inputs: str) -> str:
    return render.html("fragments", layouts=layouts(inputs), lane=lane, colours=COLOURS)


def explore_fragments(inputs: str = "half") -> ipywidgets.Widget:
    kinds = list(PER_REGISTER)
    if inputs in kinds:  # the menu starts at its first entry
        kinds.remove(inputs)
        kinds.insert(0, inputs)
    return explorer(draw, {"lane": slider(0, 0, LANES - 1), "inputs": choice(kinds)})


def worst_errors(method: Method) -> list[float]:
    """The largest relative error in a 16 x 8 product of positive floats, for each of the LENGTHS."""
    rng, worst = np.random.default_rng(0), []
    for k in LENGTHS:
        a, b = rng.random((16, k), np.float32), rng.random((k, 8), np.float32)
        worst.append(float(abs(method(a, b) / (a.astype(np.float64) @ b) - 1).max()))
    return worst


def plot_errors(methods: Mapping[str, Method]) -> None:
    """Each method is a function of `a` and `b` that gives their product."""
    _, axes = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    styles = itertools.cycle(
        zip([grids.GREY, grids.PINK, grids.RED, grids.BLUE], "o^sD", strict=True)
    )
    for (name, method), (colour, marker) in zip(methods.items(), styles, strict=False):
        worst = worst_errors(method)
        label = name if np.isfinite(worst).all() else f"{name}: no result yet"
        axes.loglog(LENGTHS, worst, color=colour, marker=marker, label=label)
    axes.set(
        title="Products of random numbers from 0 to 1",
        xlabel="k, the length of the sum",
        ylabel="largest relative error",
    )
    axes.set_xticks(LENGTHS, map(str, LENGTHS))
    axes.set_xticks([], minor=True)
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    plt.show()
