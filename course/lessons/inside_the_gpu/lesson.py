"""Lesson 12: multiprocessors, warps, occupancy, latency, divergence and streams."""

import sys

import numpy as np

from course.authoring import WARP, Budget, Lesson, ceil_div, forbid, simple_exercise

from . import mistakes
from .models import SCHEDULERS, block_count, complex_product, resident_warps

SMALL_PRODUCTS = "__global__ void products(const float* a, const float* b, float* c, int count)"


def small_batches(count: int) -> dict[str, tuple[int, int, int]]:
    return {"a": (count, 3, 3), "b": (count, 3, 3)}


def at_least(counter: str, least: int) -> Budget:
    return Budget(counter, sys.maxsize, required=True, least=least)


BLOCKS = simple_exercise(
    "gpu-blocks",
    "Work for every block",
    SMALL_PRODUCTS,
    sizes={"count": (1, 1500), "blocks": (2, 140)},
    inputs=small_batches,
    reference=lambda a, b: a @ b,
    launch=lambda blocks: (blocks, (3, 3)),
    budgets=lambda count: [
        Budget("global_stores", 9 * count, required=True),
        Budget("store_requests", 3 * count, required=True),  # one thread alone would need 9 each
    ],
    misconceptions=mistakes.SHARING_BLOCKS,
    hints=[
        "With 4 blocks, block 1 takes matrices 1, 5 and 9. Where does its loop start, and what is its step?",
        "Which built-in variable gives a block its own number? Which gives the number of blocks?",
    ],
    explanation="The loop steps by the size of the grid, so any number of blocks does all the work "
    "once. The launch can now have enough blocks for every multiprocessor.",
)

WAVES = simple_exercise(
    "gpu-waves",
    "Count the waves",
    "def wave_count(m, n, tile, multiprocessors, blocks_each)",
    sizes={
        "m": (1, 20_000),
        "n": (1, 20_000),
        "tile": [8, 16, 32],
        "multiprocessors": (1, 150),
        "blocks_each": (1, 32),
    },
    reference=lambda m, n, tile, multiprocessors, blocks_each: ceil_div(
        block_count(m, n, tile), multiprocessors * blocks_each
    ),
    cases=[
        {"m": 768, "n": 352, "tile": 32, "multiprocessors": 132, "blocks_each": 2},
        {"m": 769, "n": 352, "tile": 32, "multiprocessors": 132, "blocks_each": 2},
        {"m": 352, "n": 769, "tile": 32, "multiprocessors": 132, "blocks_each": 2},
        {"m": 4097, "n": 3001, "tile": 16, "multiprocessors": 40, "blocks_each": 4},
    ],
    misconceptions=mistakes.WAVES,
    hints=[
        "How many blocks does the grid have? How many can the whole GPU hold at once?",
        "There are three divisions: down C, across C, and into waves. Which of them may drop a remainder?",
    ],
    explanation="With many waves, a part-filled last one hardly matters. With one or two, it can be "
    "a large share of the time, and a smaller tile may then be faster.",
)

WARPS = simple_exercise(
    "gpu-warps",
    "Fill the warps",
    SMALL_PRODUCTS,
    sizes={"count": (1, 1500)},
    inputs=small_batches,
    reference=lambda a, b: a @ b,
    launch=lambda count: (ceil_div(9 * count, 256), 256),
    # The 9 leaves room for a last warp with only a few elements.
    budgets=lambda count: [
        Budget("store_requests", ceil_div(9 * count, 24) + 9, required=True),
        Budget("store_sectors", 2 * count + 9),
    ],
    misconceptions=mistakes.FULL_WARPS,
    hints=[
        "Number the threads across the whole grid. If thread 23 writes `c[23]`, which matrix, row and "
        "column is that?",
        "23 is 2 * 9 + 5, and 5 is 1 * 3 + 2. Which operators take a number apart like that? And which "
        "threads of the last block have no element?",
    ],
    explanation="A block need not have the shape of a matrix. Here a warp covers three and a half "
    "matrices, all its lanes work, and it stores 32 neighbouring floats.",
    points=2,
)

OCCUPANCY = simple_exercise(
    "gpu-occupancy",
    "How many warps fit?",
    "def resident_warps(threads, registers, shared_bytes)",
    sizes={"threads": (32, 1024), "registers": (16, 64, 8), "shared_bytes": (0, 49_152)},
    reference=lambda threads, registers, shared_bytes: resident_warps(
        threads, registers, shared_bytes
    ),
    cases=[
        {"threads": threads, "registers": registers, "shared_bytes": shared_bytes}
        for threads, registers, shared_bytes in [
            (256, 32, 0),
            (768, 16, 0),  # the warps run out
            (128, 168, 0),  # the registers
            (256, 56, 16_384),  # with room left for half a block
            (100, 64, 0),  # and idle lanes have registers too
            (64, 32, 16_384),  # the shared memory
            (128, 32, 46_080),  # but only just
        ]
    ],
    misconceptions=mistakes.OCCUPANCY,
    hints=[
        "How many warps has one block? How many whole blocks would each of the four limits allow, alone?",
        "Follow the table of the worked example, row by row. A block has registers for all 32 lanes of "
        "each of its warps, even the idle ones. Which of the four results decides?",
    ],
    explanation="The scarcest resource decides, and blocks come whole. So one more register or a few "
    "more bytes can cost a whole block. Divide by 64 for the occupancy.",
    points=2,
)

HIDING = simple_exercise(
    "gpu-latency",
    "Enough warps to hide a wait",
    "def warps_to_hide(work, wait)",
    sizes={"work": (1, 400), "wait": (0, 2000)},
    reference=lambda work, wait: SCHEDULERS * (1 + ceil_div(wait, work)),
    cases=[{"work": 10, "wait": 700}, {"work": 80, "wait": 700}],
    misconceptions=mistakes.HIDING,
    hints=[
        "While one warp waits, how many others must each do their work to fill that time?",
        "Try your formula on the drawing: 2 cycles of work and 6 of waiting need 4 warps for one "
        "scheduler. What if the wait were 7? And how many schedulers are there?",
    ],
    explanation="With 10 cycles of work for a wait of 700, it takes 284 warps, and only 64 fit. With 80 "
    "cycles of work it takes 40. More work for each wait does what more warps cannot.",
)

DIVERGENCE = simple_exercise(
    "gpu-divergence",
    "One path for the whole warp",
    "__global__ void complex_matmul(const float* a, const float* b, float* c, int m, int n, int k)",
    sizes={"m": (1, 1100), "n": (1, 1100), "k": (1, 1100)},
    inputs=lambda m, n, k: {"a": (m, 2 * k), "b": (k, 2 * n)},
    reference=lambda a, b: complex_product(a, b),
    launch=lambda m, n: ((ceil_div(2 * n, WARP), ceil_div(m, 8)), (WARP, 8)),
    budgets=lambda m, n, k: [
        Budget("load_requests", 4 * k * m * ceil_div(2 * n, WARP), required=True)
    ],
    misconceptions=mistakes.DIVERGENCE,
    hints=[
        "Put the two loops side by side. Which of the four loads are the same in both? What else differs?",
        "They differ in which of B's two floats comes first, and in one sign. Can a thread work those "
        "out from `part`, as numbers, before a single loop?",
    ],
    explanation="Lanes may differ in their addresses and values at no cost in instructions. They "
    "diverge only when they need different instructions.",
    points=2,
)

PINNED = simple_exercise(
    "gpu-pinned",
    "Upload from pinned memory",
    "void upload_transposed(const float* a, float* d_t, int count, int m, int n)",
    sizes={"count": (1, 9), "m": (1, 150), "n": lambda m: m // 2 + 3},
    inputs=lambda count, m, n: {"a": (count, m, n)},
    reference=lambda a: np.ascontiguousarray(a.transpose(0, 2, 1)),
    only_copies=True,
    budgets=lambda count, m, n: [
        at_least("pinned_bytes_copied", 4 * count * m * n),
        Budget("bytes_copied", 4 * count * m * n, required=True),
    ],
    misconceptions=[
        mistakes.STAGING_REUSED,
        mistakes.WRONG_FREE,
        mistakes.TOO_SMALL,
        mistakes.NOT_PINNED,
        mistakes.NOT_FREED,
    ],
    hints=[
        "Which two calls allocate and free pinned memory? Change those first, and read the verdict.",
        "When `cudaMemcpyAsync` returns, has the GPU read the buffer yet? What does the host do to the "
        "buffer next, and which call in the table would hold it back?",
    ],
    explanation="A copy from pageable memory had taken the data before the call returned. A copy from "
    "pinned memory reads it later, so the buffer is in use until the host has waited.",
    points=2,
)


def overlap_budgets(count: int, n: int) -> list[Budget]:
    matrix_bytes = 4 * n * n
    return [
        at_least("pinned_bytes_copied", count * matrix_bytes),
        at_least("bytes_overlapped", count // 2 * matrix_bytes),
        Budget("bytes_allocated", 4 * matrix_bytes),
        # These leave no copy, call or kernel to spare, which might overlap in the real work's place.
        Budget("bytes_copied", count * matrix_bytes, required=True),
        Budget("blas_calls", count, required=True, least=count),
        *forbid("launches"),
    ]


OVERLAP = simple_exercise(
    "gpu-overlap",
    "Upload while you multiply",
    "void multiply_all(cublasHandle_t handle, const float* d_a, const float* b, float* d_c, "
    "int count, int n)",
    sizes={"count": (1, 9), "n": (1, 150)},
    inputs=lambda count, n: {"d_a": (n, n), "b": (count, n, n)},
    reference=lambda d_a, b: d_a @ b,
    budgets=overlap_budgets,
    misconceptions=mistakes.OVERLAP,
    hints=[
        "While matrix 0 is being multiplied, where can matrix 1 be uploaded to? And in which stream?",
        "Let even matrices use one stream and one buffer, and odd matrices another pair. How does "
        "cuBLAS learn which stream each product belongs in?",
    ],
    explanation="This is double buffering. Each stream keeps its own buffer safe, since it starts an "
    "upload only when its last product is over. Meanwhile the other stream is free to work.",
    points=3,
)

LESSON = Lesson(
    "12-inside-the-gpu",
    "Inside the GPU",
    [BLOCKS, WAVES, WARPS, OCCUPANCY, HIDING, DIVERGENCE, PINNED, OVERLAP],
    taken_at=7.5,
)
