"""A widget that shows which elements of its three buffers a gemm touches."""

from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from course.blas.call import Call, Operand
from course.blas.routines import FUNCTIONS, op
from course.rendering import grids, render
from course.views.widgets import choice, explorer, slider

BUFFERS = {"A": (5, 4), "B": (4, 5), "C": (6, 4)}  # each is a packed column-major matrix
UNTOUCHED, EVEN, ODD, OUTSIDE, NOTHING = range(5)
SHADES = [
    grids.Shade("not touched", "rgba(128,128,128,.18)", ""),
    grids.Shade("the operand's columns 0, 2, 4, as stored", grids.BLUE, ""),
    grids.Shade("its columns 1, 3", grids.SKY, ""),
    grids.Shade("past the end of the buffer", grids.RED, ""),
    grids.Shade("", "none", ""),
]


@dataclass(frozen=True)
class Footprint:
    name: str
    cells: np.ndarray  # the buffer, with more columns where the operand leaves it
    indices: np.ndarray  # of each element of op(X); empty if the call is refused
    sentence: str


def footprint(operand: Operand, offset: int, trans: str, refused: bool) -> Footprint:
    height, width = BUFFERS[operand.name]
    if refused:
        cells = np.full((height, width), UNTOUCHED)
        return Footprint(operand.name, cells, np.zeros((0, 0), int), "Nothing is touched.")
    indices, size = offset + operand.indices()[0], height * width
    memory = np.full(max(width, indices.max() // height + 1) * height, NOTHING)
    memory[:size] = UNTOUCHED
    stripes = np.where(np.arange(operand.columns) % 2 == 0, EVEN, ODD)
    memory[indices] = np.where(indices >= size, OUTSIDE, stripes)

    rows, columns = np.unique(indices % height), np.unique(indices // height)
    is_block = (np.ptp(rows) + 1, np.ptp(columns) + 1) == indices.shape
    outside = np.count_nonzero(indices >= size)
    verdict = "a block" if is_block else "not a block"
    if outside:
        verdict = f"{outside} past the end"
    sentence = (
        f"{'Writes' if operand.written else 'Reads'} {operand.rows} x {operand.columns} elements, "
        f"index {indices.min()} to {indices.max()}: {verdict}."
    )
    return Footprint(operand.name, memory.reshape(-1, height).T, op(indices, trans), sentence)


def draw(offset: int, **arguments: Any) -> str:
    call = Call(FUNCTIONS["Sgemm"], {**arguments, "alpha": 1, "beta": 0})
    illegal = call.illegal()
    footprints = [
        footprint(operand, start, trans, refused=illegal is not None)
        for operand, start, trans in zip(
            call.operands.values(), (offset, 0, 0), (call.p.transa, call.p.transb, "N"), strict=True
        )
    ]
    return render.html(
        "footprints",
        p=call.p,
        offset=offset,
        illegal=illegal,
        footprints=footprints,
        buffers=BUFFERS,
        shades=SHADES,
    )


def explore_footprints(
    m: int = 3, n: int = 2, k: int = 2, lda: int = 5, transa: str = "N"
) -> ipywidgets.Widget:
    """Controls for the arguments of one cublasSgemm. `offset` is added to the pointer `a`."""
    sizes = {name: slider(size, 1, 5) for name, size in zip("mnk", (m, n, k), strict=True)}
    lds = {"lda": lda, "ldb": BUFFERS["B"][0], "ldc": BUFFERS["C"][0]}
    ops = {"transa": choice(["N", "T"]), "transb": choice(["N", "T"])}
    ops["transa"].value = transa
    steps = {name: slider(ld, 1, 8) for name, ld in lds.items()}
    return explorer(draw, {**sizes, **steps, "offset": slider(0, 0, 15), **ops})
