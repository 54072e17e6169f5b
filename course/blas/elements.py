"""Between the elements that cuBLAS stores and the numbers that NumPy computes with."""

from typing import Any

import numpy as np

from course.blas.datatypes import BFLOAT16, DATA_TYPES

C_TYPES = {row.code: row.c_name for row in (*DATA_TYPES, BFLOAT16)} | {
    "i1": "int8_t",
    "i8": "int64_t",
}


def to_numbers(elements: np.ndarray) -> np.ndarray:
    """A bfloat16 is the top half of a float."""
    if elements.dtype != BFLOAT16.dtype:
        return elements
    return (elements.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def to_elements(numbers: Any, dtype: np.dtype[Any] | str) -> np.ndarray:
    """Rounded to the nearest."""
    with np.errstate(all="ignore"):
        if dtype == np.dtype("i1"):
            return np.asarray(np.clip(np.rint(numbers), -128, 127).astype("i1"))
        if dtype != BFLOAT16.dtype:
            return np.asarray(numbers).astype(dtype, copy=False)
        floats = np.atleast_1d(numbers).astype(np.float32)
    bits = floats.view(np.uint32)
    is_odd = (bits >> 16) & 1
    nearest = (bits + 0x7FFF + is_odd) >> 16  # a tie goes to the even one
    return np.where(np.isnan(floats), 0x7FFF, nearest).astype(np.uint16).view(BFLOAT16.dtype)
