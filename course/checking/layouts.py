"""Finds the matrix inside an array that has gaps, is flat, or holds a batch side by side."""

import numpy as np

from course.checking.exercise import Case


def matrix_of(case: Case, name: str, storage: np.ndarray) -> np.ndarray:
    """The elements of `storage` that make the argument `name` a matrix, or a stack of matrices.

    `storage` is any array with that argument's shape: its values, its cells or its indices.
    """
    if name in case.layouts:
        in_memory = storage.ravel("F") if np.isfortran(case.arguments[name]) else storage.ravel()
        return in_memory.take(case.layouts[name])
    if name not in case.expected:
        return storage
    places = np.asarray(getattr(case.facts.get("product"), "places", None))
    if name == next(iter(case.expected)) and places.ndim >= 2:
        return storage.ravel().take(places)
    return wanted_block(storage, ~np.ma.getmaskarray(case.expected[name].value))


def wanted_block(storage: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """The part of an output that is to be written, if that is a rectangle. Otherwise all of it."""
    if is_wanted.ndim != 2 or not is_wanted.any():
        return storage
    rows, columns = np.nonzero(is_wanted)
    block = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return storage[block] if is_wanted[block].all() else storage


def memory_indices(array: np.ndarray) -> np.ndarray:
    """For each element, the index with which a kernel reaches it."""
    indices = np.arange(array.size)
    return indices.reshape(array.shape, order="F" if np.isfortran(array) else "C")
