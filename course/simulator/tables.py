"""Room for the engine's tables, laid out as the processor likes it."""

import mmap

import numpy as np

from course.simulator.engine import state

CACHE_LINE, SPARSE_BYTES = 64, 2**22


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Vector instructions are slower on rows that start in the middle of a cache line."""
    room = np.zeros(rows * columns + CACHE_LINE // state.WORD_BYTES, np.int64)
    start = -room.ctypes.data % CACHE_LINE // state.WORD_BYTES
    return room[start : start + rows * columns].reshape(rows, columns)


def sparse_zeros(size: int) -> np.ndarray:
    """NumPy would ask for huge pages, and one block of a grid-stride loop touches all of those."""
    if size < SPARSE_BYTES:
        return np.zeros(size, np.uint8)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
