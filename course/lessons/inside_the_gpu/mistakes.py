"""The mistakes of lesson 12, in the order of its exercises."""

from dataclasses import replace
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
from course.authoring.diagnoses import common

from .models import MOST_WARPS, REGISTERS, SCHEDULERS, block_count, complex_product, resident_warps


def written_matrices(trial: Trial) -> np.ndarray:
    return np.flatnonzero((output_cells(trial) != Cell.UNWRITTEN).reshape(-1, 9).any(axis=1))


def repeats_work(trial: Trial) -> bool:
    return not trial.found("out-of-bounds") and trial.counts.global_stores > 9 * trial["count"]


def stops_after_one(trial: Trial) -> bool:
    blocks = trial["blocks"]
    return blocks < trial["count"] and np.array_equal(written_matrices(trial), np.arange(blocks))


def steps_by(trial: Trial, step: int) -> bool:
    matrices = sum(len(range(block, trial["count"], step)) for block in range(trial["blocks"]))
    return trial.counts.global_stores == 9 * matrices


SHARING_BLOCKS = [
    Misconception(
        "step-of-a-block",
        "The loop steps by 3, whatever the grid",
        "`blockDim.x` is the number of threads across one block. The step must be the number of blocks.",
        lambda trial: steps_by(trial, 3),
        everywhere=True,
    ),
    Misconception(
        "step-of-the-example",
        "The loop steps by 4, whatever the grid",
        "That suits the 4 blocks of the example. The check launches other grids too, so the kernel "
        "must ask how many blocks there are.",
        lambda trial: steps_by(trial, 4),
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
        "wave-always-added",
        "There is one wave too many when the last is full",
        "Adding 1 rounds up only if there is a remainder. Blocks that just fill their waves need no more.",
        lambda t: blocks_of(t) // wave_of(t) + 1,
    ),
    Misconception(
        "wave-not-bracketed",
        "The count is multiplied by `blocks_each`",
        "`a / b * c` means `(a / b) * c`. Work out the size of a wave first, and then divide by it.",
        lambda t: (
            isinstance(t.output, int)
            # Where the division is exact, a float may still be rounded either way.
            and abs(t.output - blocks_of(t) * t["blocks_each"] / t["multiprocessors"]) <= 1
        ),
        everywhere=True,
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


def writes_only_the_first(trial: Trial, elements: int) -> bool:
    written = np.flatnonzero(output_cells(trial) != Cell.UNWRITTEN)
    return np.array_equal(written, np.arange(elements))


FULL_WARPS = [
    Misconception(
        "guard-counts-matrices",
        "Only the first `count` elements are written",
        "`count` is the number of matrices, and each has 9 elements. The guard must compare matrices "
        "with matrices, or elements with elements.",
        lambda trial: writes_only_the_first(trial, trial["count"]),
        everywhere=True,
    ),
    Misconception(
        "one-block-of-elements",
        "Only the first 256 elements are written",
        "`threadIdx.x` starts again at 0 in each block. Number the threads across the whole grid.",
        lambda trial: writes_only_the_first(trial, 256),
        everywhere=True,
    ),
    Misconception(
        "number-split-wrongly",
        "A thread that has an element works out the wrong place for it",
        "Try your formulas on thread 23, which should get matrix 2, row 1 and column 2. The row and "
        "the column come from what is left over after the whole matrices, so both are below 3.",
        # A missing guard also goes outside the arrays, but it leaves the result right.
        lambda trial: trial.found("out-of-bounds") and Cell.UNWRITTEN in output_cells(trial),
    ),
    gives(
        "entries-transposed",
        "Each product is transposed",
        "The matrices are row-major, so neighbouring elements are in one row. Of a thread's place in "
        "its matrix, the quotient by 3 is the row, and the remainder is the column.",
        lambda t: t.expected.value.transpose(0, 2, 1),
    ),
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
        "warp-limit-forgotten",
        "More than 64 warps are let in",
        "A multiprocessor holds at most 64 warps, even if it has registers and shared memory to spare.",
        lambda t: warps_with(t, most_warps=REGISTERS),
    ),
    gives(
        "registers-for-each-warp",
        "The registers never run out",
        "`registers` is what one thread uses. A warp needs 32 times as many, and a block has several warps.",
        lambda t: resident_warps(t["threads"], 1, t["shared_bytes"]),
    ),
    Misconception(
        "share-for-warps",
        "This is the occupancy",
        "That is the share of the 64 places that is used. The question is how many warps there are.",
        lambda t: isinstance(t.output, float) and t.output == warps_with(t) / MOST_WARPS,
        everywhere=True,
    ),
    Misconception(
        "no-shared-bytes",
        "It divides by zero when a block asks for no shared memory",
        "Even that block takes some. Look again at the last row of the table.",
        lambda t: t.found("exception", exception="ZeroDivisionError") and not t["shared_bytes"],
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
        "only-the-fillers",
        "These warps only fill one wait",
        "The warp that is waiting needs a place too. And each of the four schedulers needs its own warps.",
        lambda t: ceil_div(t["wait"], t["work"]),
    ),
    gives(
        "one-waiting-warp",
        "Only one waiting warp is counted",
        "Each of the four schedulers has one. Find all the warps for one scheduler first.",
        lambda t: SCHEDULERS * ceil_div(t["wait"], t["work"]) + 1,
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
        "signs-exchanged",
        "The minus sign is in the wrong part",
        "The real part subtracts its second term, and it is the one for which `part` is 0.",
        lambda t: complex_product(t["a"], t["b"], signs=(1, -1)),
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
TOO_SMALL = finds(
    "buffer-too-small",
    "A copy, a call or the host goes outside a buffer",
    "Compare what is allocated with what is used. Allocations and copies count bytes, and an offset "
    "from a `float*` counts floats.",
    "out-of-bounds",
)
NOT_FREED = replace(
    common.LEAK,
    title="The numbers are right, but memory is never freed",
    explanation="Pinned memory and device memory both outlive the function. Each `cudaMallocHost` needs "
    "its own `cudaFreeHost`, and each `cudaMalloc` its own `cudaFree`.",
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
    TOO_SMALL,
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
    NOT_FREED,
]
