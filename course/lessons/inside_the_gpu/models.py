"""The formulas that the exercises ask for. Their options give the usual wrong versions."""

from collections.abc import Callable

import numpy as np

from course.authoring import WARP, ceil_div

# One multiprocessor of an H100
MOST_WARPS, MOST_BLOCKS, REGISTERS, SHARED_BYTES = 64, 32, 65_536, 233_472
RESERVED_BYTES = 1024  # of shared memory, in each block
SCHEDULERS = 4


def block_count(m: int, n: int, tile: int) -> int:
    return ceil_div(m, tile) * ceil_div(n, tile)


def resident_warps(
    threads: int,
    registers: int,
    shared_bytes: int,
    most_blocks: int = MOST_BLOCKS,
    most_warps: int = MOST_WARPS,
    reserved: int = RESERVED_BYTES,
    warps_in: Callable[[int], int] = lambda threads: ceil_div(threads, WARP),
    only_busy_lanes: bool = False,
) -> int:
    warps = warps_in(threads)
    by_registers = REGISTERS // ((threads if only_busy_lanes else warps * WARP) * registers)
    by_shared = SHARED_BYTES // max(shared_bytes + reserved, 1)
    return warps * min(most_blocks, most_warps // warps, by_registers, by_shared)


def complex_product(
    a: np.ndarray, b: np.ndarray, signs: tuple[int, int] = (-1, 1), crossed: bool = True
) -> np.ndarray:
    """Real and imaginary parts take turns along each row. `signs` are of each part's second term."""
    a_re, a_im, b_re, b_im = a[:, ::2], a[:, 1::2], b[:, ::2], b[:, 1::2]
    first, second = (b_im, b_re) if crossed else (b_re, b_im)
    real = a_re @ b_re + signs[0] * a_im @ b_im
    imaginary = a_re @ first + signs[1] * a_im @ second
    return np.stack([real, imaginary], axis=2).reshape(len(a), -1)
