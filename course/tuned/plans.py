"""Chooses the kernel, its tile and its grid for each product."""

import functools
import math
from typing import NamedTuple

import numpy as np

from course.blas.datatypes import BY_CODE
from course.tuned.arrays import Array, library_of, on_the_host
from course.tuned.calls import Call, Kernel, Struct

SIMULATED_PROCESSORS = 132  # an H100's
GROUP_BYTES = 32 * 1024  # of shared memory; any more, and too few blocks fit on a multiprocessor
LOWER_RUNGS = {  # the file, the side of a tile, and the threads
    1: ("1_naive.cu", 32, 1024),
    2: ("2_coalesced.cu", 32, 1024),
    3: ("3_tiled.cu", 32, 1024),
    4: ("4_register_tiles.cu", 128, 256),
    5: ("5_vector_loads.cu", 128, 256),
}


class Tiling(NamedTuple):
    parameters: str  # of the Tiling in 6_warp_tiles.cu
    rows: int
    cols: int
    threads: int
    speed: float  # of a busy multiprocessor, measured on an H100


TILINGS = (
    Tiling("4, 2, 8, 8", 128, 128, 256, 1.0),
    Tiling("2, 2, 8, 8", 64, 128, 128, 0.96),
    Tiling("2, 4, 12, 4", 96, 128, 256, 0.86),
    Tiling("2, 2, 8, 4", 64, 64, 128, 0.8),
)
TENSOR_TILINGS = (Tiling("4, 1, 8, 8", 128, 64, 128, 1.0), Tiling("2, 2, 12, 4", 96, 64, 128, 0.96))


def tiles(size: int, side: int) -> int:
    """How many it takes to cover `size`."""
    return (size + side - 1) // side


def steps(array: Array) -> list[int]:
    """The strides, in elements."""
    return [stride // array.itemsize for stride in array.strides]


def on_gpu(array: Array) -> bool:
    return not isinstance(on_the_host(array), np.ndarray)


def card_of(array: Array) -> int | None:
    return array.device.id if on_gpu(array) else None


@functools.cache
def processors(card: int | None) -> int:
    if card is None:
        return SIMULATED_PROCESSORS
    import cupy

    return int(cupy.cuda.Device(card).attributes["MultiProcessorCount"])


@functools.lru_cache(maxsize=1024)
def best_tiling(choices: tuple[Tiling, ...], m: int, n: int, card: int | None) -> Tiling:
    """Large tiles are the most efficient, but may leave multiprocessors with nothing to do."""

    def busiest(tiling: Tiling) -> float:
        """The time that the multiprocessor with the most tiles takes."""
        each = tiles(tiles(m, tiling.rows) * tiles(n, tiling.cols), processors(card))
        return each * tiling.rows * tiling.cols / tiling.speed

    return min(choices, key=busiest)


def depth(b: Array, alpha: float) -> int:
    """k, or 0 where alpha is 0: as in BLAS, A and B are then not read."""
    return len(b) if alpha else 0


def gemm_struct(a: Array, b: Array, c: Array, alpha: float, beta: float) -> Struct:
    matrices = (a, a.strides[0] // 4, b, b.strides[0] // 4, c, c.strides[0] // 4)
    return "iiiffPqPqPq", (*c.shape, depth(b, alpha), alpha, beta, *matrices)


def ladder(a: Array, b: Array, c: Array, alpha: float, beta: float, rung: int) -> list[Call]:
    m, n = c.shape
    if rung in LOWER_RUNGS:
        file, rows, threads = LOWER_RUNGS[rung]
        kernel, cols = Kernel(f"ladder/{file}"), rows
    else:
        parameters, rows, cols, threads, _ = best_tiling(TILINGS, m, n, card_of(c))
        kernel = Kernel("ladder/6_warp_tiles.cu", f"warp_tiles<Tiling<{parameters}>>(Gemm)")
    blocks, arguments = tiles(m, rows) * tiles(n, cols), [gemm_struct(a, b, c, alpha, beta)]
    return [Call(kernel, blocks, threads, arguments, on_gpu(c))]


def tensor(a: Array, b: Array, c: Array, alpha: float, beta: float) -> list[Call]:
    (m, n), stages, piece_bytes = c.shape, 3, 128  # as in tensor/multiply.cu
    parameters, rows, cols, threads, _ = best_tiling(TENSOR_TILINGS, m, n, card_of(c))
    down, across = tiles(m, rows), tiles(n, cols)
    lines, empty = down * rows + across * cols, library_of(c).empty
    pieces = empty(tiles(depth(b, alpha), 32) * lines * piece_bytes, np.uint8)
    parts = "PPii", (pieces, empty(2 * lines, np.int32), down * rows, lines)
    arguments = [gemm_struct(a, b, c, alpha, beta), parts]
    instance = f"multiply<Tiling<{parameters}>>(Gemm, Parts)"
    multiply = Kernel("tensor/multiply.cu", instance, stages * (rows + cols) * piece_bytes)
    return [
        Call(Kernel("tensor/split.cu"), lines // 8, 512, arguments, on_gpu(c)),
        Call(multiply, down * across, threads, arguments, on_gpu(c)),
    ]


@functools.cache
def best_group(m: int, n: int, k: int, itemsize: int) -> tuple[int, int]:
    """How many matrices and threads a block should have, so that the fewest threads lack rows."""
    row_bytes = max(n, k) * itemsize
    rows_a_thread = 2 if row_bytes >= 32 else 8  # a few short rows would be too little to move
    # A group's part of A, and of C, must be a whole number of 16-byte vectors.
    multiple = 16 // math.gcd(16, m * k * itemsize, m * n * itemsize)
    matrices_for = {}  # by the number of threads
    for threads in (128, 96, 64):
        matrices = threads * rows_a_thread // m
        matrices -= matrices % multiple
        if matrices * m * row_bytes <= GROUP_BYTES:
            matrices_for[threads] = matrices
    best = max(matrices_for, key=lambda threads: matrices_for[threads] / threads)
    return matrices_for[best], best


def shared_b(a: Array, b: Array, c: Array, alpha: float, beta: float) -> list[Call]:
    (count, m, n), k = c.shape, depth(b, alpha)
    a_steps, c_steps = steps(a), steps(c)
    if a_steps[0] == m * a_steps[1] and c_steps[0] == m * c_steps[1]:
        # Evenly spaced rows, as in a row-major batch, can each be a matrix of their own.
        count, m, a_steps[0], c_steps[0] = count * m, 1, a_steps[1], c_steps[1]
    kind = BY_CODE[f"f{a.itemsize}"].c_name
    if min(m, n, k) > 0 and max(m, n, k) <= 32:
        group, threads = best_group(m, n, k, a.itemsize)
        file, instance = "small", f"shared_b_small<{kind}, {m}, {n}, {k}, {group}, {threads}>"
        blocks = tiles(count, group)
    else:
        threads, tall, wide = 128, 4, 16
        file, instance = "large", f"shared_b_large<{kind}, {tall}, {wide}>"
        blocks = tiles(count * m, threads * tall) * tiles(n, wide)
    members = (count, m, n, k, alpha, beta, a, *a_steps, b, 0, *steps(b), c, *c_steps)
    scalars = "ff" if kind == "float" else "dd"
    batch = f"iiii{scalars}PqqqPqqqPqqq", members  # each matrix is a pointer and three strides
    kernel = Kernel(f"shared_b/{file}.cu", f"{instance}(Batch<{kind}>)")
    return [Call(kernel, blocks, threads, [batch], on_gpu(c))]
