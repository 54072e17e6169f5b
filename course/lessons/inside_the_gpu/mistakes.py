"""The mistakes of lesson 12, in the order of its exercises."""

from typing import Any

import numpy as np

from course.authoring import (
    WARP,
    Cell,
    Misconception,
    Trial,
    ceil_div,
    finds,
    gives,
    is_right,
    output_cells,
    overspends,
    underspends,
)

from .models import MOST_WARPS, SCHEDULERS, block_count, complex_product, resident_warps


def written_matrices(trial: Trial) -> np.ndarray:
    return np.flatnonzero((output_cells(trial) != Cell.UNWRITTEN).reshape(-1, 9).any(axis=1))


def repeats_work(trial: Trial) -> bool:
    return not trial.found("out-of-bounds") and trial.counts.global_stores > 9 * trial["count"]


def stops_after_one(trial: Trial) -> bool:
    blocks = trial["blocks"]
    return blocks < trial["count"] and np.array_equal(written_matrices(trial), np.arange(blocks))


def steps_by_three(trial: Trial) -> bool:
    matrices = sum(len(range(block, trial["count"], 3)) for block in range(trial["blocks"]))
    return trial.counts.global_stores == 9 * matrices


SHARING_BLOCKS = [
    Misconception(
        "step-of-a-block",
        "The loop steps by 3, whatever the grid",
        "`blockDim.x` is the number of threads across one block. The step must be the number of blocks.",
        steps_by_three,
        everywhere=True,
    ),
    Misconception(
        "work-repeated",
        "Several blocks compute the same matrix",
        "Every block runs the same code, so only `blockIdx.x` can tell them apart. Each must start at "
        "a matrix of its own, and then step over those that the other blocks take.",
        repeats_work,
    ),
    Misconception(
        "one-matrix-each",
        "Each block stops after its first matrix",
        "There can be more matrices than blocks, so a block must go on to further ones.",
        stops_after_one,
    ),
]


def blocks_of(trial: Trial) -> int:
    return block_count(trial["m"], trial["n"], trial["tile"])


def wave_of(trial: Trial) -> int:
    return int(trial["multiprocessors"] * trial["blocks_each"])


WAVES = [
    gives(
        "last-wave-dropped",
        "The last wave is not counted",
        "Blocks that do not fill a wave must still run. So the number of waves rounds up.",
        lambda t: blocks_of(t) // wave_of(t),
    ),
    gives(
        "one-block-each",
        "A wave has only one block for each multiprocessor",
        "Each multiprocessor holds `blocks_each` blocks at once, and all of them are in the wave.",
        lambda t: ceil_div(blocks_of(t), t["multiprocessors"]),
    ),
    gives(
        "edge-blocks-dropped",
        "The blocks along the edges of C are not counted",
        "A tile that hangs over an edge still needs a whole block. Round up along each side.",
        lambda t: ceil_div((t["m"] // t["tile"]) * (t["n"] // t["tile"]), wave_of(t)),
    ),
    gives(
        "blocks-from-area",
        "The blocks are counted from the area of C",
        "Spare threads at the right edge cannot help at the bottom edge. Count the blocks across and "
        "the blocks down separately.",
        lambda t: ceil_div(ceil_div(t["m"] * t["n"], t["tile"] ** 2), wave_of(t)),
    ),
]

FULL_WARPS = [
    Misconception(
        "lanes-idle",
        "The numbers are right, but the warps make too many stores",
        "A warp makes a request whether one lane stores or all 32 do. Give every thread an element, "
        "so that a warp spans several matrices. Add up in a local variable, and store once.",
        lambda trial: is_right(trial) and trial.misses_the_point,
    ),
    overspends(
        "matrix-for-each-thread",
        "The warps are full, but their stores are not coalesced",
        "If a thread has a whole matrix, neighbouring lanes store 9 floats apart, and each touches a "
        "sector of its own. Let neighbouring threads have neighbouring elements.",
        "store_sectors",
    ),
    gives(
        "first-matrix-only",
        "Every product uses the first matrices of the batch",
        "A row and a column say where to read within a matrix. The index must also skip the matrices "
        "that come before it.",
        lambda t: np.broadcast_to(t["a"][0] @ t["b"][0], t["a"].shape),
    ),
]


def warps_with(trial: Trial, **change: Any) -> int:
    return resident_warps(trial["threads"], trial["registers"], trial["shared_bytes"], **change)


OCCUPANCY = [
    gives(
        "blocks-for-warps",
        "This is the number of blocks",
        "That many blocks fit. The question is how many warps they have in all.",
        lambda t: warps_with(t) // ceil_div(t["threads"], WARP),
    ),
    gives(
        "block-limit-forgotten",
        "Too many small blocks are let in",
        "A multiprocessor holds at most 32 blocks, however little each one needs.",
        lambda t: warps_with(t, most_blocks=MOST_WARPS),
    ),
    gives(
        "reserved-bytes-forgotten",
        "A block takes more shared memory than it asks for",
        "CUDA keeps 1,024 bytes of shared memory for itself in each block.",
        lambda t: warps_with(t, reserved=0),
    ),
    gives(
        "part-warp-dropped",
        "A warp that is partly filled is not counted",
        "A block of 100 threads has three full warps, and a fourth for the last 4 threads.",
        lambda t: warps_with(t, warps_in=lambda threads: max(threads // WARP, 1)),
    ),
    gives(
        "idle-lanes-free",
        "The idle lanes' registers are not counted",
        "Registers are handed out to whole warps. A block of 100 threads takes as many as one of 128.",
        lambda t: warps_with(t, only_busy_lanes=True),
    ),
    Misconception(
        "part-of-a-block",
        "The result is not a whole number of blocks",
        "A block moves in with all its warps, or not at all. Find how many whole blocks each limit "
        "allows, and turn blocks into warps last.",
        lambda t: isinstance(t.output, int) and t.output % ceil_div(t["threads"], WARP) != 0,
    ),
]

HIDING = [
    gives(
        "one-scheduler",
        "This is enough for one scheduler",
        "A multiprocessor has four schedulers, and each needs that many warps of its own.",
        lambda t: t.expected.value // SCHEDULERS,
    ),
    gives(
        "gap-left",
        "A part of the wait is left unfilled",
        "If the other warps' work falls short of the wait by even one cycle, the scheduler is idle in "
        "that cycle. Round up.",
        lambda t: SCHEDULERS * (1 + t["wait"] // t["work"]),
    ),
    gives(
        "waiting-warp-forgotten",
        "The warp that waits is not counted",
        "These are the warps that fill the wait. The one that is waiting needs a place too.",
        lambda t: t.expected.value - SCHEDULERS,
    ),
    gives(
        "warps-shared-out",
        "The schedulers would have to share a warp",
        "A warp belongs to one scheduler. Round up to whole warps for one scheduler first.",
        lambda t: ceil_div(SCHEDULERS * (t["work"] + t["wait"]), t["work"]),
    ),
]

DIVERGENCE = [
    overspends(
        "still-diverges",
        "The numbers are right, but a warp makes too many load requests",
        "Where even and odd lanes load in different branches, the warp makes the loads of both. That "
        "goes for the two sides of a `?:` too. Let all lanes run the same four loads, outside any "
        "branch, and differ only in their addresses or values.",
        "load_requests",
    ),
    gives(
        "real-part-adds",
        "The real part adds its second term",
        "i times i is -1, so the real part subtracts the product of the imaginary parts.",
        lambda t: complex_product(t["a"], t["b"], signs=(1, 1)),
    ),
    gives(
        "imaginary-part-subtracts",
        "The imaginary part subtracts its second term",
        "Only the real part has a minus sign. The sign has to depend on the lane too.",
        lambda t: complex_product(t["a"], t["b"], signs=(-1, -1)),
    ),
    gives(
        "parts-not-crossed",
        "The imaginary part pairs the wrong numbers",
        "It multiplies the real part of A's element by the imaginary part of B's, and the reverse. So "
        "odd lanes need B's two numbers the other way round.",
        lambda t: complex_product(t["a"], t["b"], crossed=False),
    ),
]

NOT_PINNED = underspends(
    "not-pinned",
    "The numbers are right, but they do not come from pinned memory",
    "Memory from `malloc`, `new` or a vector is pageable, and so is the caller's array. Every upload "
    "here must start in memory from `cudaMallocHost`.",
    "pinned_bytes_copied",
)
STAGING_REUSED = finds(
    "staging-reused",
    "The host refills the pinned buffer while a copy may still be reading it",
    "`cudaMemcpyAsync` only adds the copy to a queue, and the GPU reads the buffer later. The host has "
    "to wait for that copy before it writes there again.",
    "race",
    cause="race-with-host",
)
WRONG_FREE = finds(
    "wrong-free",
    "Memory is given back by the wrong function",
    "Each allocator has its own: `free` for `malloc`, `cudaFree` for `cudaMalloc`, and `cudaFreeHost` "
    "for `cudaMallocHost`.",
    "pointer-space",
    cause="wrong-free",
)


def streams_race(trial: Trial) -> bool:
    return trial.found("race", cause="race-between-streams")


OVERLAP = [
    Misconception(
        "one-buffer",
        "The streams share one buffer on the device",
        "One stream uploads the next matrix into it while the other may still be multiplying the last. "
        "Work that overlaps needs separate buffers.",
        lambda t: streams_race(t) and t.counts.bytes_allocated < 2 * t["b"][0].nbytes,
    ),
    Misconception(
        "streams-unordered",
        "A product and an upload use one buffer from different streams",
        "Only work in the same stream is done in order. Keep each buffer to one stream, and tell cuBLAS "
        "which stream to use before each call.",
        streams_race,
    ),
    STAGING_REUSED,
    WRONG_FREE,
    NOT_PINNED,
    underspends(
        "no-overlap",
        "The numbers are right, but uploads and products still take turns",
        "They take turns if they are in one stream, or if one is in the default stream, or if the host "
        "waits between them. cuBLAS uses the default stream until it is given another.",
        "bytes_overlapped",
    ),
    overspends(
        "whole-batch-on-device",
        "It overlaps, but takes too much device memory",
        "A stream does its work in order, so it can use one buffer again and again.",
        "bytes_allocated",
    ),
]
