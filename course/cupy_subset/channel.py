"""How an answer's own process asks for the simulator, which it is not allowed to hold.

A question is a line of JSON, since the check cannot trust it. The answer comes back pickled, with the
arrays of the question, which a launch may have changed.
"""

import base64
import json
import os
import pickle
import sys
from typing import Any, NamedTuple

from course.cupy_subset.link import COUNTS

NEXT_CASE = "next case"


class OnDevice(NamedTuple):
    """An argument that is to be a CuPy array. Pickle would close up the gaps of a NumPy view."""

    memory: Any  # a flat array
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def array(self) -> Any:
        import cupy

        whole = cupy.asarray(self.memory)
        array = cupy.ndarray(self.shape, whole.dtype, whole.data + self.offset, self.strides)
        array.base = whole
        return array

    def view_of(self, memory: Any) -> Any:
        import numpy as np

        return np.ndarray(self.shape, memory.dtype, memory, self.offset, self.strides)

    def has_kept_its_gaps(self, array: Any) -> bool:
        """Is the rest of the memory, around the array, as it was?"""
        after = array.base._host.copy()
        self.view_of(after)[...] = self.view_of(self.memory)
        return bool(after.tobytes() == self.memory.tobytes())


def opened(number: int, mode: str) -> Any:
    if sys.platform == "win32":
        import msvcrt

        number = msvcrt.open_osfhandle(number, 0)
    return os.fdopen(number, mode)


class Channel:
    def __init__(self, questions: int, answers: int) -> None:
        self.questions, self.answers = opened(questions, "wb"), opened(answers, "rb")
        self.counts = COUNTS

    def send(self, *question: Any) -> list[Any]:
        arrays = []

        def plain(value: Any) -> Any:
            if not value.ndim:
                return value.item()
            arrays.append(value)
            return {"base64": base64.b64encode(value).decode()}

        self.questions.write(json.dumps(question, default=plain).encode() + b"\n")
        self.questions.flush()
        return arrays

    def ask(self, *question: Any) -> Any:
        arrays = self.send(*question)
        answer, changed = pickle.load(self.answers)
        for array, values in zip(arrays, changed, strict=True):
            array[:] = values
        if isinstance(answer, Exception):
            raise answer
        return answer

    def start_case(self, arguments: list[Any]) -> list[Any]:
        self.send(NEXT_CASE)
        placed = [each.array() if isinstance(each, OnDevice) else each for each in arguments]
        self.counts.clear()
        return placed

    def overruns(self, given: list[Any], placed: list[Any]) -> list[int]:
        """The places of the arguments whose surroundings were written."""
        pairs = enumerate(zip(given, placed, strict=True))
        return [
            n
            for n, (x, array) in pairs
            if isinstance(x, OnDevice) and not x.has_kept_its_gaps(array)
        ]
