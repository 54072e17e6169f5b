"""A widget that links a matrix to its strip of memory, and to what cuBLAS reads there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from course.blas.call import Call
from course.blas.routines import FUNCTIONS
from course.rendering import grids, render
from course.views.widgets import choice, explorer, slider

SHAPES = {f"{m} by {k}": (m, k) for m, k in [(2, 3), (3, 3), (3, 4), (4, 2)]}
ORDERS = {"row-major": "C", "column-major": "F"}
OPS = {"CUBLAS_OP_N": "N", "CUBLAS_OP_T": "T"}
ROW_COLOURS = [grids.SKY, grids.YELLOW, grids.PINK, grids.GREY]


@dataclass(frozen=True)
class Reading:
    """Each matrix is given by its elements' positions in `memory`."""

    memory: np.ndarray
    meant: np.ndarray
    read: np.ndarray
    after_op: np.ndarray
    lda: int

    @property
    def outcome(self) -> str:
        if np.array_equal(self.after_op, self.meant):
            return "your matrix"
        if np.array_equal(self.after_op, self.meant.T):
            return "the transpose of your matrix"
        return "a scramble of your numbers"


def reading(m: int, k: int, order: Any, op: str) -> Reading:
    """What gemm makes of an m x k matrix, when it is told that op(A) is m x k."""
    lda = m if op == "N" else k
    others = {"transb": "N", "n": 1, "ldb": k, "ldc": m}
    call = Call(FUNCTIONS["Dgemm"], {"transa": op, "m": m, "k": k, "lda": lda, **others})
    read = call.operands["A"].indices()[0]
    memory = np.arange(1, m * k + 1).reshape(m, k).ravel(order)
    meant = np.arange(m * k).reshape((m, k), order=order)
    return Reading(memory, meant, read, read if op == "N" else read.T, lda)


def matrix_and_memory() -> Any:
    """Choose a shape, a storage order and an op, and follow one element through them."""
    position = slider(1, 0, 1)

    def draw(**at: Any) -> str:
        m, k = SHAPES[at["shape"]]
        position.max = m * k - 1
        shown = reading(m, k, ORDERS[at["stored"]], OPS[at["op"]])
        matrices = [shown.meant, shown.read, shown.after_op]
        return render.html(
            "storage",
            reading=shown,
            order=at["stored"],
            op=at["op"],
            position=position.value,
            matrices=matrices,
            marked=[np.argwhere(each == position.value)[0].tolist() for each in matrices],
            colours=[ROW_COLOURS[(value - 1) // k] for value in shown.memory],
        )

    choices: dict[str, Any] = {"shape": SHAPES, "stored": ORDERS, "op": OPS}
    controls = {label: choice(list(options)) for label, options in choices.items()}
    return explorer(draw, {**controls, "position": position})
