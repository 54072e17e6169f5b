"""Widgets that show where the matrices of a batch are in memory."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from course.blas.call import Call
from course.blas.routines import FUNCTIONS
from course.rendering import grids, render
from course.views.widgets import choice, explorer, slider

COUNT, SIDE = 4, 3
SIZE = SIDE * SIDE
FIRST_OF_B = 1.0  # as in the lesson's opening program


class Way(NamedTuple):
    """How a batch is described to cuBLAS."""

    has_pointers: bool
    stride_b: int = 0
    b_slots_hold_data: bool = False  # the mistake of copying B's first element, not its address


WAYS = {
    "pointers, copied from d_B": Way(has_pointers=True, b_slots_hold_data=True),
    "pointers, copied from &d_B": Way(has_pointers=True),
    f"strideB = {SIZE}": Way(has_pointers=False, stride_b=SIZE),
    "strideB = 0": Way(has_pointers=False),
}
LAYOUTS = {  # op, leading dimension, stride
    "column-major, one after another": ("N", SIDE, SIZE),
    "row-major, one after another": ("T", SIDE, SIZE),
    "row-major, with a gap after each": ("T", SIDE, SIZE + 1),
    "column-major, slices of a tall matrix": ("N", COUNT * SIDE, SIDE),
}
ENTRY_COLOURS = [grids.SKY, grids.YELLOW, grids.PINK, grids.GREY]


@dataclass(frozen=True)
class Strip:
    """One allocation, and what one product of the batch uses of it."""

    name: str
    size: int  # in elements
    used: list[int]
    slots: list[str]  # its pointer array, if it has one

    @property
    def overruns(self) -> bool:
        return any(index >= self.size for index in self.used)


def places(op: str, lda: int, stride_a: int, stride_b: int = 0) -> dict[str, np.ndarray]:
    """Where cuBLAS finds element (entry, row, column) of each operand."""
    arguments: dict[str, Any] = {"transa": op, "transb": "N", "alpha": 1, "beta": 0, "lda": lda}
    arguments |= dict.fromkeys(["m", "n", "k", "ldb", "ldc"], SIDE)
    arguments |= {"strideA": stride_a, "strideB": stride_b, "strideC": SIZE, "batchCount": COUNT}
    operands = Call(FUNCTIONS["DgemmStridedBatched"], arguments).operands
    found = {name: operand.indices() for name, operand in operands.items()}
    return found | {"A": found["A"].mT} if op == "T" else found


def strips(way: str, entry: int) -> list[Strip]:
    has_pointers, stride_b, b_slots_hold_data = WAYS[way]
    found = []
    for name, indices in places("N", SIDE, SIZE, stride_b).items():
        used = sorted(indices[entry].ravel().tolist())
        slots = [f"d_{name} + {start}" for start in indices[:, 0, 0]] if has_pointers else []
        if name == "B" and b_slots_hold_data:
            used, slots = [], [hex(np.float64(FIRST_OF_B).view(np.uint64))] * COUNT
        found.append(Strip(f"d_{name}", SIZE if name == "B" else COUNT * SIZE, used, slots))
    return found


def follow_pointers() -> Any:
    """What each product of a batch reads and writes, for each way of describing the batch."""

    def draw(way: str, product: int) -> str:
        return render.html("batched_pointers", strips=strips(way, product), way=way, entry=product)

    return explorer(draw, {"way": choice(list(WAYS)), "product": slider(1, 0, COUNT - 1)})


def stacked(layout: str) -> np.ndarray:
    """Where each element is, with the entries of A one above another."""
    return places(*LAYOUTS[layout])["A"].reshape(-1, SIDE)


def stack_rows() -> Any:
    """Whether the rows of a whole batch are evenly spaced, in each layout."""

    def draw(layout: str, column: int) -> str:
        tall = stacked(layout)
        return render.html(
            "batched_rows",
            tall=tall.tolist(),
            column=column,
            steps=np.diff(tall[:, column]).tolist(),
            size=int(tall.max()) + 1,
            side=SIDE,
            colours=ENTRY_COLOURS,
        )

    return explorer(draw, {"layout": choice(list(LAYOUTS)), "column": slider(0, 0, SIDE - 1)})
