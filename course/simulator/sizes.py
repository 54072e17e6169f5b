"""Recognises the two classic wrong sizes: a count of elements, and sizeof of the wrong type."""

import numpy as np

from course.blas.datatypes import BY_LETTER
from course.simulator.memory import Allocation

# The type that a learner most likely means by an element of each size.
SIZES = {BY_LETTER[letter].size: BY_LETTER[letter].word for letter in "HSD"}
SIZES[BY_LETTER["Z"].size] = BY_LETTER["Z"].c_name


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def wrong_size(given: int, needed: int, element: int) -> tuple[str, str]:
    """The kind of finding and the advice, where `given` bytes stand in for `needed`."""
    right = f"sizeof({SIZES[element]})" if element in SIZES else "the size of one element"
    if element > 1 and given * element == needed:
        return (
            "out-of-bounds",
            f"{given:,} is the number of elements, but CUDA counts bytes. Multiply by {right}.",
        )
    if given * 2 == needed and element >= 8:
        advice = (
            f"That is just half, which is what sizeof({SIZES[element // 2]}) gives. These "
            f"elements take {element} bytes each."
        )
        return "type-mismatch", advice
    return "out-of-bounds", ""


def size_advice(allocation: Allocation, element: int, kind: str) -> str:
    """Advice for an array that is too small, or whose start alone was filled."""
    if kind == "out-of-bounds":
        return (
            f"Check the index, and the size at line {allocation.line}: it counts bytes, {element} "
            "for each element."
        )
    filled = int(np.argmin(allocation.written))
    if not filled or allocation.written[filled:].any():
        return ""
    advice = wrong_size(filled, allocation.size, element)[1]
    return f"Line {allocation.written_at} filled only its first {filled:,} bytes. {advice}".strip()
