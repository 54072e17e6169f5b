"""Tells whether a host function computed numbers itself, by where each number first appears.

The host may move numbers and change their type. So each number that it gives to the device, or hands
back as a result, must be an input or one that the device has made. Inputs are random, so any other
number comes from the host's own arithmetic.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from course.checking.exercise import LARGE, Case
from course.device.arrays import as_bytes
from course.simulator.engine.state import CONSTANT, GLOBAL
from course.simulator.host.session import Session

# Read as floats, addresses and whole numbers fall outside this range, and results inside it.
SMALLEST, LARGEST = 1e-6, 1e6
ENOUGH_NUMBERS = 16  # more than the scalars that a host function may work out
WORK_A_BYTE = 10  # what looking through memory counts against a run's limit, in instructions


def fingerprints(array: np.ndarray) -> np.ndarray:
    """Memory has no type, so it is read as floats. A double is known by its upper half."""
    raw = as_bytes(np.ascontiguousarray(array))
    floats = raw[: len(raw) // 4 * 4].view(np.float32)
    with np.errstate(invalid="ignore"):
        return np.unique(floats[(abs(floats) > SMALLEST) & (abs(floats) < LARGEST)])


def in_either_type(array: np.ndarray) -> np.ndarray:
    """The fingerprints that an array's numbers have as they are, widened and narrowed."""
    raw = as_bytes(np.ascontiguousarray(array))
    with np.errstate(all="ignore"):
        widened = raw[: len(raw) // 4 * 4].view(np.float32).astype(np.float64)
        narrowed = raw[: len(raw) // 8 * 8].view(np.float64).astype(np.float32)
    return np.concatenate([fingerprints(form) for form in (raw, widened, narrowed)])


class Provenance:
    def __init__(self, case: Case) -> None:
        self.is_on = case.size <= LARGE
        self.explained = self.unexplained = np.zeros(0, np.float32)
        for value in case.arguments.values() if self.is_on else ():
            if isinstance(value, np.ndarray):
                self.explain(value)

    def explain(self, array: np.ndarray) -> None:
        self.explained = np.union1d(self.explained, in_either_type(array))

    def question(self, array: np.ndarray) -> None:
        new = np.setdiff1d(fingerprints(array), self.explained, assume_unique=True)
        self.unexplained = np.union1d(self.unexplained, new)

    @contextlib.contextmanager
    def watch(self, session: Session) -> Iterator[None]:
        """Around a launch or a cuBLAS call: before it, new numbers are the host's."""
        if not self.is_on:
            yield
            return
        arrays = [a.data for a in session.memory.slots.values() if a.space in (GLOBAL, CONSTANT)]
        before = np.concatenate([np.zeros(0, np.uint8), *map(whole_doubles, arrays)])
        session.work += WORK_A_BYTE * (len(before) + self.explained.nbytes)
        self.question(before)
        yield
        after = np.concatenate([np.zeros(0, np.uint8), *map(whole_doubles, arrays)])
        self.explain(after.view(np.int64)[after.view(np.int64) != before.view(np.int64)])

    def host_computed(self, outputs: Iterable[Any]) -> bool:
        """Did the host make at least a quarter as many numbers as the result has?"""
        arrays = [output for output in outputs if self.is_on and isinstance(output, np.ndarray)]
        for array in arrays:
            self.question(array)
        in_result = sum(len(fingerprints(array)) for array in arrays)
        return len(self.unexplained) >= max(ENOUGH_NUMBERS, in_result / 4)


def whole_doubles(data: np.ndarray) -> np.ndarray:
    """Padded to a multiple of 8 bytes, so that arrays can be joined."""
    return np.append(data, np.zeros(-len(data) % 8, np.uint8))


@contextlib.contextmanager
def scrambling(session: Session) -> Iterator[None]:
    """Before a launch or a call, fill all but the ends of each array with huge numbers and zeros."""
    pattern = np.repeat(
        np.array([0x5F, 0xDE, 0], np.uint8), 8
    )  # as floats: above 0, below 0, and 0
    for allocation in session.memory.slots.values():
        if allocation.space == GLOBAL:
            inside = allocation.data[16:-16]
            inside[:] = np.resize(pattern, len(inside))
    yield
