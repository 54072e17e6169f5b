"""Says and draws how an output is wrong, as the matrix that it stands for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from course.checking import compare
from course.checking.compare import Cell
from course.checking.exercise import Case, Trial
from course.checking.layouts import matrix_of, memory_indices
from course.checking.verdict import Mismatch, Picture

MAX_ENTRIES = 4  # of a batch, that are drawn


def input_matrices(case: Case) -> dict[str, Any]:
    """By their titles. A long batch is left out."""
    inputs = {}
    for name, value in case.arguments.items():
        if name in case.expected:
            continue
        matrix = matrix_of(case, name, value) if isinstance(value, np.ndarray) else value
        if not isinstance(matrix, np.ndarray) or matrix.ndim != 3:
            inputs[name] = matrix
        elif len(matrix) <= MAX_ENTRIES:
            inputs |= {f"{name}, entry {number}": entry for number, entry in enumerate(matrix)}
    return inputs


def compare_output(trial: Trial, name: str) -> Mismatch:
    case, expected, actual = trial.case, trial.case.expected[name].value, trial.outputs.get(name)
    if not isinstance(expected, np.ndarray):
        return Mismatch(name, expected, actual)
    if not isinstance(actual, np.ndarray) or actual.shape != expected.shape:
        got = f"has shape {actual.shape}" if isinstance(actual, np.ndarray) else "is not an array"
        summary = f"`{name}` should be an array of shape {expected.shape}, and yours {got}."
        return Mismatch(name, expected, actual, summary=summary)

    cells = compare.output_cells(trial, name)
    inside = matrix_of(case, name, np.arange(cells.size).reshape(cells.shape))
    strays = np.setdiff1d(np.flatnonzero(cells), inside)
    sentences = [about_the_matrix(trial, name, cells, inside)]
    if compare.has_wrong_dtype(trial, name):
        wanted = np.dtype(case.facts["result_dtype"])
        about_the_type = f"`{name}` should hold {wanted}, and yours holds {actual.dtype}."
        sentences = [about_the_type, *sentences] if cells.any() else [about_the_type]
    pictures = matrix_pictures(name, *(matrix_of(case, name, x) for x in (expected, actual, cells)))
    if strays.size:
        index = memory_indices(case.arguments[name]).flat[strays].min()
        sentences.append(
            f"Elements outside the matrix that were overwritten: {strays.size:,}. "
            f"The first is `{name}[{index}]`."
        )
        pictures.append(padding_picture(case, name, cells))
    return Mismatch(name, expected, actual, cells, " ".join(sentences), pictures)


def about_the_matrix(trial: Trial, name: str, cells: np.ndarray, inside: np.ndarray) -> str:
    """`inside` has the place of each of the matrix's elements in `cells.flat`."""
    wrong = cells.ravel()[inside] != Cell.RIGHT
    if not wrong.any():
        return f"The matrix in `{name}` is right."
    position = tuple(np.argwhere(wrong)[0])
    at = np.unravel_index(inside[position], cells.shape)
    if inside.shape == cells.shape and position == at:
        element = f"`{name}{''.join(f'[{index}]' for index in at)}`"
    else:
        index = memory_indices(trial.case.arguments[name])[at]
        element = f"{in_words(position)}, which is `{name}[{index}]`,"

    expected = trial.case.expected[name]
    value, wanted = trial.outputs[name][at], np.ma.getdata(expected.value)[at]
    digits = 17 if f"{value:.7g}" == f"{wanted:.7g}" else 7
    if cells[at] == Cell.OVERWRITTEN:
        detail = f"{element} should have been left alone, and holds {value:.{digits}g}."
    elif cells[at] == Cell.UNWRITTEN:
        detail = f"{element} should be {wanted:.{digits}g}, and was never written."
    else:
        detail = f"{element} should be {wanted:.{digits}g}, and is {value:.{digits}g}."
    if cells[at] == Cell.SLIGHTLY_WRONG:
        times = abs(value - wanted) / np.broadcast_to(expected.tolerance, cells.shape)[at]
        detail += f" That error is {times:.3g} times what rounding can explain."
    if wrong.ndim == 3:
        entries = np.count_nonzero(wrong.any(axis=(1, 2)))
        detail += f" Wrong entries of the batch: {entries:,} of {len(wrong):,}."
        detail += f" The first {MAX_ENTRIES} are drawn." if entries > MAX_ENTRIES else ""
    return f"Wrong elements in `{name}`: {np.count_nonzero(wrong):,} of {wrong.size:,}. {detail}"


def in_words(position: Sequence[int]) -> str:
    axes = {2: ["row", "column"], 3: ["entry", "row", "column"]}.get(len(position))
    if not axes:
        return f"Element {', '.join(map(str, position))}"
    words = (f"{axis} {index}" for axis, index in zip(axes, position, strict=True))
    return ", ".join(words).capitalize()


def matrix_pictures(
    name: str, expected: np.ndarray, actual: np.ndarray, cells: np.ndarray
) -> list[Picture]:
    if cells.ndim != 3:
        return [Picture(name, cells, expected, actual)] if cells.any() else []
    wrong_entries = np.flatnonzero(cells.any(axis=(1, 2)))[:MAX_ENTRIES]
    return [Picture(f"{name}, entry {n}", cells[n], expected[n], actual[n]) for n in wrong_entries]


def padding_picture(case: Case, name: str, cells: np.ndarray) -> Picture:
    """The whole array, turned so that the matrix's rows are the picture's rows."""
    indices = memory_indices(case.arguments[name])
    places = matrix_of(case, name, indices)
    frame = frame_around(places, indices) if places.ndim == 2 else np.atleast_2d(indices)
    in_memory = np.full(frame.size, Cell.RIGHT)
    in_memory[indices] = cells
    title = f"all the memory of {name}"
    if places.ndim == frame.ndim == 2:
        rows, columns = np.nonzero(np.isin(frame, places))
        title += f", with the matrix in {span('row', rows)} and {span('column', columns)}"
    return Picture(title, in_memory[frame])


def frame_around(places: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """An array's `indices` in lines as long as the leading dimension, where `places` shows that."""
    down, right = (int(np.diff(places, axis=axis).max(initial=1)) for axis in (0, 1))
    ld = max(down, right)
    if ld == 1:
        return np.atleast_2d(indices)
    lines = np.arange(indices.size + -indices.size % ld).reshape(-1, ld)
    return lines if down > right else lines.T


def span(noun: str, numbers: np.ndarray) -> str:
    first, last = numbers.min(), numbers.max()
    return f"{noun} {first}" if first == last else f"{noun}s {first} to {last}"
