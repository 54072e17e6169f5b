"""What goes wrong in kernels that have one thread for each element of C."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from course.authoring import (
    WARP,
    Cell,
    Misconception,
    Trial,
    ceil_div,
    cells,
    gives,
    is_right_but_over_budget,
    output_cells,
    overspends,
    places,
    wrong_outputs,
)
from course.authoring.diagnoses import common, products

SECTOR_BYTES = 32
SEARCHABLE = 100  # numbers in a case that is small enough to try every leading dimension on


def guard_swaps_sides(trial: Trial) -> bool | None:
    """In a wide and fresh C, are just the first m columns written, and rightly?"""
    m, task = trial["m"], trial["product"]
    if task.beta or not 1 < m < trial["n"]:
        return None
    found = task.read(output_cells(trial))
    return bool((found[:, :m] == Cell.RIGHT).all() and (found[:, m:] == Cell.UNWRITTEN).all())


def steps_by_another_size(trial: Trial) -> bool:
    """Is the result what you get by using other size arguments as the leading dimensions?"""
    task = trial["product"]
    if trial.case.size > SEARCHABLE or trial["m"] == 1:
        return False
    if not task.read(output_cells(trial)).any():
        return False
    sizes = {trial.case.arguments.get(name, 1) for name in ("m", "n", "k", "lda", "ldb", "ldc")}

    def readings(array: np.ndarray, rows: int, columns: int) -> list[np.ndarray]:
        """The matrix that `array` holds for each ld that stays inside it."""
        everywhere = (places(rows, columns, ld, task.order) for ld in sizes)
        return [np.asarray(array).ravel("K")[at] for at in everywhere if at.max() < array.size]

    m, n, k = trial["m"], trial["n"], trial["k"]
    each_a, each_b = readings(trial["a"], m, k), readings(trial["b"], k, n)
    each_c = zip(readings(trial["c"], m, n), readings(trial.output, m, n), strict=True)
    for a, b, (old_c, new_c) in itertools.product(each_a, each_b, each_c):
        if not cells(new_c, replace(task, a=a, b=b, c=old_c).value()).any():
            return True
    return False


def ignores_order(trial: Trial) -> bool | None:
    """Is the first element of C what you get by reading A and B in the other order?"""
    task, a, b = trial["product"], trial["a"].ravel(), trial["b"].ravel()
    other = "F" if task.order == "C" else "C"
    in_a = places(1, trial["k"], trial["lda"], other)
    in_b = places(trial["k"], 1, trial["ldb"], other)
    if trial["k"] == 1 or in_a.max() >= a.size or in_b.max() >= b.size:
        return None
    wrong = replace(task, a=a[in_a], b=b[in_b], c=task.c[:1, :1]).value()
    is_wrong = output_cells(trial)[0, 0] != Cell.RIGHT
    return bool(is_wrong) and not cells(trial.output[:1, :1], wrong).any()


def reads_another_element(trial: Trial) -> bool:
    """Do threads race on C only by reading it, with every store in its right place?"""
    stray = trial.found("race", action="writes", other_action="writes")
    raced = trial.found("race", space="global") and not trial.found("out-of-bounds")
    misplaced = np.isin(output_cells(trial), (Cell.UNWRITTEN, Cell.OVERWRITTEN)).any()
    return raced and not stray and not misplaced


def keeps_old_values(trial: Trial) -> bool:
    """Is some of C right, and all the rest as it was before?"""
    task = trial["product"]
    wrong = task.read(output_cells(trial)) != Cell.RIGHT
    kept = task.read(trial.output) == task.c
    return bool(task.beta and wrong.any() and not wrong.all() and kept[wrong].all())


ORDER_IGNORED = Misconception(
    "order-ignored",
    "The matrices are read in the other storage order",
    "Element (row, col) is at `row + col * ld` when `column_major` is true, and at `row * ld + col` "
    "when it is false. That goes for all three matrices.",
    ignores_order,
    everywhere=True,
)
GUARD_SWAPS_SIDES = Misconception(
    "guard-swaps-sides",
    "m and n are the wrong way round",
    "Only a square corner of C is written. C has m rows and n columns: look at which of the two the "
    "guard tests each coordinate against.",
    guard_swaps_sides,
    everywhere=True,
)
UNGUARDED_LOAD = Misconception(
    "unguarded-load",
    "Threads outside C still read",
    "The result is right, but spare threads load from past the end of an array, and on a GPU that can "
    "fault. The guard has to cover the loop as well as the store.",
    lambda trial: trial.found("out-of-bounds", action="reads") and not wrong_outputs(trial),
)
NO_GUARD = Misconception(
    "no-guard",
    "Spare threads are not stopped",
    "A grid that covers C can hang over two of its edges. Give this kernel your guard from exercise 1.",
    lambda trial: trial.found("out-of-bounds") and "launched" not in wrong_outputs(trial),
)
WRONG_STEP = Misconception(
    "wrong-step",
    "An index steps by the wrong size",
    "The result is what you get when another of the arguments stands in for a leading dimension. Each "
    "index steps by that matrix's own ld, which equals its size only when it has no gaps.",
    steps_by_another_size,
)
GUARD_USES_LD = Misconception(
    "guard-uses-ld",
    "The gaps of C are written",
    "C itself is right, but spare threads also store into its gaps, and those may belong "
    "to another matrix. The guard tests the sizes m and n, never a leading dimension.",
    products.spills,
    everywhere=True,
)
READS_C = Misconception(
    "beta-zero-reads-c",
    "C is read when beta is 0",
    "With beta = 0 the caller need not set C, so it may hold NaN, and 0 times NaN is NaN. Multiplying "
    "by 0 does not get rid of it: test beta, and skip the load.",
    lambda trial: trial["beta"] == 0 and trial.found("uninitialised", space="global"),
)
SCALARS = [
    products.BETA_IGNORED,
    products.ALPHA_IGNORED,
    products.computes(
        "alpha-scales-c",
        "alpha multiplies the old C too",
        "The result is alpha·(A·B + beta·C). Each scalar belongs to one term only.",
        lambda task: replace(task, beta=task.alpha * task.beta).value(),
    ),
    products.computes(
        "c-not-scaled",
        "The old C is added without beta",
        "The result is alpha·A·B + C. The old value has to be multiplied by beta first.",
        lambda task: replace(task, beta=1 if task.beta else 0).value(),
    ),
]
INDEXING = [
    common.ENDLESS_LOOP,
    common.UNSET_VARIABLE,
    common.AXES_SWAPPED,
    products.TRANSPOSED,
    GUARD_SWAPS_SIDES,
    replace(  # rows that were never written would look like rows that were read wrongly
        products.WRONG_LD,
        shows_in=lambda trial: (
            products.WRONG_LD.shows_in(trial) and not products.only_unwritten(trial)
        ),
    ),
    WRONG_STEP,
    common.UNGUARDED_STORE,
    Misconception(
        "old-c-misread",
        "A thread reads another thread's element of C",
        "The old value has to come from the very element that the thread stores. Use one index for both.",
        reads_another_element,
    ),
    common.OUTPUTS_COLLIDE,
    UNGUARDED_LOAD,
    replace(
        products.EDGES_UNWRITTEN,
        shows_in=lambda trial: products.only_unwritten(trial) or keeps_old_values(trial),
    ),
]
TRAFFIC = [
    *(
        overspends(
            "not-in-place",
            "The answer is right, but it calls cuBLAS or copies data",
            "Here your own kernel has to do the work, on the arrays where they are.",
            counter,
        )
        for counter in ("blas_calls", "bytes_copied")
    ),
    Misconception(
        "sum-in-global-memory",
        "The sum is kept in global memory",
        "C is written many times an element. Keep the sum in a local variable, and store it at the end.",
        lambda trial: (
            not wrong_outputs(trial) and trial.counts.global_stores > 2 * trial.output.size
        ),
    ),
    *(
        overspends(
            "not-coalesced",
            "The answer is right, but its warps scatter their accesses",
            "Lanes that are neighbours in `threadIdx.x` should use neighbouring addresses. So x has to "
            "run the way that memory does, and a block that is narrow in x spoils that.",
            counter,
        )
        for counter in ("load_sectors", "store_sectors")
    ),
]


def launches(
    name: str, title: str, explanation: str, model: Callable[[int, int, int, int], tuple[int, int]]
) -> Misconception:
    """A mistake that is known by its grid: `model` takes m, n, block_x and block_y."""

    def shows_in(trial: Trial) -> bool | None:
        grid = model(*(trial[size] for size in ("m", "n", "block_x", "block_y")))
        if 0 in grid:  # such a launch is refused, which says little about why
            return None
        return tuple(trial.outputs["launched"]) == grid and "launched" in wrong_outputs(trial)

    return Misconception(name, title, explanation, shows_in, everywhere=True)


GRIDS = [
    launches(
        "grid-rounds-down", "The grid is rounded down",
        "Integer division drops the remainder, even inside `ceil(...)`. The last rows and columns get no "
        "threads, and a matrix that is smaller than a block gets no launch at all.",
        lambda m, n, x, y: (n // x, m // y),
    ),
    launches(
        "axes-swapped", "x and y are swapped",
        "A shape is rows first, but a `dim3` is x first, and this kernel takes its column from x.",
        lambda m, n, x, y: (ceil_div(m, y), ceil_div(n, x)),
    ),
    launches(
        "sides-swapped", "m and n are swapped",
        "This kernel takes its column from x. So x has to cover the n columns, and y the m rows.",
        lambda m, n, x, y: (ceil_div(m, x), ceil_div(n, y)),
    ),
    launches(
        "grid-one-too-many", "There are spare blocks when the sizes fit exactly",
        "Adding 1 after dividing rounds up too far when there is no remainder. The guard keeps C right, "
        "but whole blocks have nothing to do.",
        lambda m, n, x, y: (n // x + 1, m // y + 1),
    ),
    launches(
        "grid-counts-threads", "The grid counts threads, not blocks",
        "A grid's size is a number of blocks, and each block covers `block_x` by `block_y` elements.",
        lambda m, n, x, y: (n, m),
    ),
    launches(
        "block-before-grid", "The grid and the block are exchanged",
        "The order is `<<<grid, block>>>`. Both are `dim3`, so the compiler cannot tell.",
        lambda m, n, x, y: (x, y),
    ),
    Misconception(
        "spare-blocks", "The grid is larger than it needs to be",
        "The guard keeps C right, but some blocks have no element at all. `launched` shows your grid.",
        lambda trial: not trial.findings and wrong_outputs(trial) == ["launched"], everywhere=True,
    ),
    Misconception(
        "other-launch", "The launch is not the one that `launched` reports",
        "Change only the kernel's guard, and launch it once, in blocks of `block_x` by `block_y`.",
        is_right_but_over_budget,
    ),
]  # fmt: skip


def addresses(first: int, stride: int, itemsize: int) -> np.ndarray:
    return (first + stride * np.arange(WARP)) * itemsize


def sector_count(first: int, stride: int, itemsize: int) -> int:
    return len(np.unique(addresses(first, stride, itemsize) // SECTOR_BYTES))


def sector_span(first: int, stride: int, itemsize: int) -> int:
    return int(np.ptp(addresses(first, stride, itemsize) // SECTOR_BYTES)) + 1


SECTOR_COUNTS = [
    common.NOT_WHOLE_NUMBERS,
    gives(
        "elements-for-bytes", "A sector is taken to hold 32 elements",
        "It holds 32 bytes. Multiply each index by `itemsize` to get its address.",
        lambda trial: sector_count(trial["first"], trial["stride"], 1),
    ),
    gives(
        "start-ignored", "The warp is taken to start at the start of a sector",
        "Sectors have fixed places. A warp that starts part of the way into one can reach one more.",
        lambda trial: sector_count(0, trial["stride"], trial["itemsize"]),
    ),
    gives(
        "gaps-counted", "Sectors between the lanes are counted too",
        "Only a sector that holds some lane's element is moved, so 32 lanes need at most 32.",
        lambda trial: sector_span(**trial.case.arguments),
    ),
    gives(
        "floats-only", "Every element is taken to be a float",
        "A sector holds 8 floats, but only 4 doubles. Use `itemsize`.",
        lambda trial: sector_count(trial["first"], trial["stride"], 4),
    ),
]  # fmt: skip
