"""Learns, from a sample, how a group's addresses lie from thread to thread.

It is only a guess, which a probe tests each time. Where it holds, a vector of threads is served by a
few plain loads or stores, each of one window of neighbouring elements.
"""

from typing import NamedTuple

import numpy as np

from course.simulator.fast.state import LANES

MAX_OFFSET = 2**30  # further apart than this, addresses are not in one array


class Form(NamedTuple):
    """What compiled code takes for granted."""

    lanes: tuple[int, ...]  # the offsets within every vector; or none, if vectors differ
    spacing: int  # between the threads' own copies of a local array


class Pattern(NamedTuple):
    base: int  # in the sample
    offsets: np.ndarray  # of each thread's address, from the base
    form: Form


def filled_in(values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """The others are guessed to go on as the first two known ones do."""
    known = np.flatnonzero(is_known)
    first, second = known[0], known[min(1, len(known) - 1)]
    step = (values[second] - values[first]) // max(second - first, 1)
    return np.where(is_known, values, values[first] + step * (np.arange(len(values)) - first))


def learn(sample: np.ndarray, spacing: int) -> Pattern:
    """`sample` has an address for each thread, or 0 for one that was idle."""
    is_known = sample != 0
    base = int(sample[is_known.argmax()])
    offsets = np.where(is_known, sample - base, 0)
    offsets = np.clip(offsets, -MAX_OFFSET, MAX_OFFSET)
    vectors, known_lanes = offsets.reshape(-1, LANES), is_known.reshape(-1, LANES)
    fullest = known_lanes.sum(axis=1).argmax()
    lanes = filled_in(vectors[fullest], known_lanes[fullest])
    lanes -= lanes[0]
    starts = (vectors - lanes)[np.arange(len(vectors)), known_lanes.argmax(axis=1)]
    regular = (filled_in(starts, known_lanes.any(axis=1))[:, None] + lanes).ravel()
    if spacing or (regular != offsets)[is_known].any():
        return Pattern(base, offsets, Form((), spacing))
    return Pattern(base, regular, Form(tuple(lanes.tolist()), 0))


class Window(NamedTuple):
    start: int  # in bytes, from the first lane's address
    length: int  # in elements
    places: list[int | None]  # for each lane, its element, if that is here


def windows_of(lanes: tuple[int, ...], size: int) -> list[Window]:
    """They cover each lane's element of `size` bytes, and nothing before the first or past the last."""
    if any(offset % size for offset in lanes):
        return []
    windows, left = [], sorted({offset // size for offset in lanes})
    while left:
        here = [element for element in left if element < left[0] + LANES]
        length = here[-1] - here[0] + 1
        whole = 1 << (length - 1).bit_length()  # processors load a power of two most easily
        start = min(here[0], max(lanes) // size - whole + 1)
        start, length = (start, whole) if start >= min(lanes) // size else (here[0], length)
        places = [offset // size - start if offset // size in here else None for offset in lanes]
        windows.append(Window(start * size, length, places))
        left = left[len(here) :]
    return windows
