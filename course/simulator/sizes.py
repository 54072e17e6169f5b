"""Recognises the two classic wrong sizes: a count of elements, and sizeof of the wrong type."""

from enum import Enum, auto

import numpy as np

from course.blas.datatypes import BY_LETTER
from course.simulator.memory import Allocation
from course.system.words import amount

# The type that a learner most likely means by an element of each size.
SIZES = {BY_LETTER[letter].size: BY_LETTER[letter].word for letter in "HSD"}
SIZES[BY_LETTER["Z"].size] = BY_LETTER["Z"].c_name


class WrongSize(Enum):
    IN_ELEMENTS = auto()
    HALF = auto()  # such as sizeof(float) for doubles


def wrong_size(given: int, needed: int, element: int) -> WrongSize | None:
    """The mistake that would give `given` bytes in place of `needed`, if either would."""
    if element > 1 and given * element == needed:
        return WrongSize.IN_ELEMENTS
    if element >= 8 and given * 2 == needed:
        return WrongSize.HALF
    return None


def size_advice(mistake: WrongSize | None, given: int, element: int) -> str:
    if mistake is WrongSize.IN_ELEMENTS:
        right = f"sizeof({SIZES[element]})" if element in SIZES else "the size of one element"
        return f"{given:,} is the number of elements, but CUDA counts bytes. Multiply by {right}."
    if mistake is WrongSize.HALF:
        half = f"sizeof({SIZES[element // 2]})" if element // 2 in SIZES else "a smaller type"
        return (
            f"That is just half, which is what {half} gives. These "
            f"elements take {element} bytes each."
        )
    return ""


def partly_filled_advice(allocation: Allocation, element: int) -> str:
    """Advice for an array whose start alone was filled, and nothing for any other."""
    filled = int(np.argmin(allocation.written))
    if not filled or allocation.written[filled:].any():
        return ""
    advice = size_advice(wrong_size(filled, allocation.size, element), filled, element)
    return f"Line {allocation.written_at} filled only its first {amount(filled, 'byte')}. {advice}".strip()
