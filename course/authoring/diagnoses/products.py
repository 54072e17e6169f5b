"""Misconceptions that show in the result of a matrix product, shared by all lessons.

They read the case's fact `product`, which says what the exercise computes and how it is stored.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring.products import Product
from course.checking.compare import Cell, cells, errors, output_cells
from course.checking.exercise import Expected, Misconception, Trial


def has_result(trial: Trial) -> bool:
    wanted = trial.expected.value
    return (
        isinstance(trial.output, np.ndarray)
        and trial.output.shape == np.shape(wanted)
        and trial.output.dtype.kind in "fc"
    )


def computes(
    name: str, title: str, explanation: str, mistake: Callable[[Product], Expected | None]
) -> Misconception:
    """A mistake that is known by the matrix that it gives."""
    return Misconception(
        name, title, explanation, lambda trial: agrees(trial, mistake), everywhere=True
    )


def agrees(trial: Trial, mistake: Callable[[Product], Expected | None]) -> bool | None:
    task = trial.case.facts.get("product")
    if not task or not has_result(trial):
        return False
    wrong, actual = mistake(task), task.read(trial.output)
    if wrong is None or np.shape(wrong.value) != actual.shape:
        return None
    return not cells(actual, wrong).any() and bool(output_cells(trial).any())


def is_conjugated(trial: Trial) -> bool:
    """Is the result what you get when one factor, or both, has its imaginary parts negated?"""
    return bool(
        agrees(trial, lambda task: replace(task, a=task.a.conj()).value())
        or agrees(trial, lambda task: replace(task, b=task.b.conj()).value())
        or agrees(trial, lambda task: replace(task, a=task.a.conj(), b=task.b.conj()).value())
    )


def reread(matrix: np.ndarray, order: Any) -> np.ndarray:
    """What the same memory holds when it is read in the other order."""
    other: Any = "F" if order == "C" else "C"
    return np.stack(
        [
            m.ravel(order).reshape(m.shape, order=other)
            for m in matrix.reshape(-1, *matrix.shape[-2:])
        ]
    ).reshape(matrix.shape)


def transposed(task: Product) -> Expected:
    right = task.value()
    other = "F" if task.order == "C" else "C"
    return Expected(
        reread(right.value, other),
        reread(np.broadcast_to(right.tolerance, right.value.shape), other),
    )


def other_order(task: Product) -> Expected:
    wrong = replace(task, a=reread(task.a, task.order), b=reread(task.b, task.order), beta=0)
    old = task.beta * task.c if task.beta else 0
    return Expected(
        transposed(wrong).value + old, transposed(wrong).tolerance + task.value().tolerance
    )


def up_to(task: Product, k: int) -> Expected:
    """With only the first k products in each sum."""
    return replace(task, a=task.a[..., :k], b=task.b[..., :k, :]).value()


def last_tile_dropped(tile: int) -> Misconception:
    return computes(
        "last-tile-dropped",
        "The last tile of k is dropped",
        "The result is just what the whole tiles add up to. Dividing k by the tile rounds down, so the "
        "products in a last, partly filled tile never get in.",
        lambda task: up_to(task, task.a.shape[-1] // tile * tile),
    )


def is_misplaced(trial: Trial) -> bool:
    """Are most of the wrong numbers right ones that belong somewhere else?"""
    if not has_result(trial):
        return False
    strays = trial.output[np.isin(output_cells(trial), (Cell.WRONG, Cell.OVERWRITTEN))].real[:200]
    strays = strays[strays % 1 != 0]  # small whole numbers turn up anywhere by chance
    right = np.ma.compressed(trial.expected.value).real
    found = np.isclose(strays[:, None], right, rtol=3e-6, atol=0).any(axis=1)
    return len(np.unique(strays)) >= 6 and bool(found.mean() > 0.6)


def is_first_column_alone_right(trial: Trial) -> bool:
    """An input's leading dimension is not used for its first column, or its first row if row-major."""
    task = trial.case.facts.get("product")
    if not task or not has_result(trial) or trial.output.size < 6 or trial.found("race"):
        return False
    wrong = cells(task.read(trial.output), task.value()) == Cell.WRONG
    lines = wrong.mT if task.order == "F" else wrong
    return lines.shape[-2] > 1 and not lines[..., 0, :].any() and lines[..., 1:, :].mean() > 0.9


def lost_precision(trial: Trial) -> bool:
    if not has_result(trial):
        return False
    error = np.ma.masked_array(
        errors(trial.output, trial.expected), np.ma.getmask(trial.expected.value)
    )
    coarser = 1e-5 if np.finfo(trial.output.dtype).bits == 64 else 4e-3
    return bool(
        output_cells(trial).any() and error.max() <= coarser * abs(trial.expected.value).max()
    )


def repeats_one_entry(trial: Trial) -> bool | None:
    task = trial.case.facts.get("product")
    if not task or not has_result(trial):
        return False
    actual, right = task.read(trial.output), task.value()
    if actual.ndim < 3 or len(actual) < 2:
        return None
    return any(
        not cells(actual, Expected(entry, right.tolerance.max())).any() for entry in right.value
    )


def wrote_other_triangle(trial: Trial) -> bool:
    return (
        has_result(trial)
        and "triangle" in trial.case.facts
        and bool((output_cells(trial).reshape(-1)[trial["triangle"]] == Cell.OVERWRITTEN).any())
    )


def spills(trial: Trial) -> bool:
    """Is the block right, and something outside it overwritten?"""
    return set(np.unique(output_cells(trial))) == {Cell.RIGHT, Cell.OVERWRITTEN}


def only_unwritten(trial: Trial) -> bool:
    return has_result(trial) and set(np.unique(output_cells(trial))) == {Cell.RIGHT, Cell.UNWRITTEN}


TRANSPOSED = computes(
    "transposed",
    "The result is transposed",
    "The numbers are right, but they are stored in the other order. Element (row, col) is at "
    "`row * ld + col` in a row-major matrix, and at `row + col * ld` in a column-major one.",
    transposed,
)
OTHER_ORDER = computes(
    "other-order",
    "The arrays are read in the other storage order",
    "cuBLAS reads memory column by column, and C and NumPy fill it row by row. The same numbers then "
    "make different matrices. For square ones, the result is B·A.",
    other_order,
)
BETA_IGNORED = computes(
    "beta-ignored",
    "beta is ignored",
    "The result is alpha·A·B alone. The old C, times beta, has to be added to it.",
    lambda task: replace(task, beta=0).value(),
)
ALPHA_IGNORED = computes(
    "alpha-ignored",
    "alpha is ignored",
    "The product is added as it is. It has to be multiplied by alpha first.",
    lambda task: replace(task, alpha=1).value(),
)
WRONG_LD = Misconception(
    "wrong-ld",
    "A leading dimension is wrong",
    "The first line of memory is right and the later ones are not, or right numbers are in wrong "
    "places. The step from one row or column to the next belongs to that matrix alone, and may be "
    "more than its size.",
    lambda trial: is_misplaced(trial) or is_first_column_alone_right(trial),
)
EDGES_UNWRITTEN = Misconception(
    "edges-unwritten",
    "Part of the output is never written",
    "What is there is right, but nothing stores the rest. Look at where the gaps are, then at the "
    "sizes, the grid and the guard on the store.",
    only_unwritten,
)
OTHER_TRIANGLE = Misconception(  # it needs the fact `triangle`: the places of the one to leave alone
    "other-triangle",
    "The other triangle was used",
    "The fill mode names a triangle as cuBLAS sees it, column by column. A row-major lower triangle "
    "is an upper one there.",
    wrote_other_triangle,
)
PRECISION_LOST = Misconception(
    "precision-lost",
    "The result is close, but precision was lost",
    "The errors are small, yet far larger than this type's rounding. Somewhere a value passes through "
    "a narrower type: look at the sum, the temporaries and the constants.",
    lost_precision,
    everywhere=True,
)
ENTRY_REPEATED = Misconception(
    "entry-repeated",
    "Every entry of the batch holds the same product",
    "An input does not move on from one entry to the next. Only a shared operand has a stride of 0, "
    "or the same pointer in every slot.",
    repeats_one_entry,
    everywhere=True,
)
