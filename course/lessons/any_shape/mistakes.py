"""What goes wrong in kernels that have one thread for each element of C."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from course.authoring import (
    ORDER_NAMES,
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


def threads_along(trial: Trial) -> tuple[int, int] | None:
    """The threads along x and along y, if the answer is one launch."""
    if len(trial.launches) != 1:
        return None
    grid, block = trial.launches[0].grid, trial.launches[0].block
    return grid[0] * block[0], grid[1] * block[1]


def lets_through(
    name: str, title: str, explanation: str, model: Callable[[int, int, int, int], int]
) -> Misconception:
    """A guard that is known by how many threads get past it, and so store.

    `model` takes m, n, and the rows and columns of threads.
    """

    def shows_in(trial: Trial) -> bool | None:
        m, n, sides = trial["m"], trial["n"], threads_along(trial)
        if not sides or not trial.found("out-of-bounds"):
            return None
        # Either axis may be the rows. A count of m n would fit the right guard too.
        counts = {model(m, n, *sides), model(m, n, *sides[::-1])} - {m * n}
        return trial.counts.global_stores in counts if counts else None

    return Misconception(name, title, explanation, shows_in, everywhere=True, narrows=True)


def guard_is_inverted(trial: Trial) -> bool:
    """Do just the spare threads store, and so leave the first element of C as it was?"""
    sides = threads_along(trial)
    if not sides or not trial.found("out-of-bounds", action="writes"):
        return False
    only_spare = trial.counts.global_stores == math.prod(sides) - trial["m"] * trial["n"]
    return bool(only_spare and output_cells(trial).flat[0] == Cell.UNWRITTEN)


def grid_falls_short(trial: Trial) -> bool:
    """Has each thread stored once at most, in a grid that cannot cover C either way round?"""
    sides, m, n = threads_along(trial), trial["m"], trial["n"]
    if not sides or not leaves_elements_out(trial):
        return False
    threads = math.prod(sides)
    is_flat = sides[1] == 1 and threads >= m * n  # such a kernel splits one index in two
    covers = is_flat or (max(sides) >= max(m, n) and min(sides) >= min(m, n))
    return not covers and trial.counts.global_stores <= threads


def loops_another_length(trial: Trial) -> bool:
    """Does each thread load a whole number of pairs from A and B, but not k of them?"""
    elements = trial["m"] * trial["n"]
    if trial.counts.global_stores != elements or trial.counts.shared_requests:
        return False
    old_values = elements if trial["product"].beta else 0
    steps, rest = divmod(trial.counts.global_loads - old_values, 2 * elements)
    return bool(rest == 0 and steps != trial["k"])


def fits_a_layout(trial: Trial, layouts: Callable[[str], Iterable[tuple[int, str]]]) -> bool:
    """Is the result right for some other layout? `layouts` gives each array's (ld, order) to try."""
    task = trial["product"]
    if trial.case.size > SEARCHABLE or trial["m"] == 1:
        return False
    if not task.read(output_cells(trial)).any():
        return False

    def readings(name: str, array: np.ndarray, rows: int, columns: int) -> list[np.ndarray]:
        """The matrix that `array` holds for each layout that stays inside it."""
        everywhere = (places(rows, columns, ld, order) for ld, order in layouts(name))
        return [np.asarray(array).ravel("K")[at] for at in everywhere if at.max() < array.size]

    m, n, k = trial["m"], trial["n"], trial["k"]
    each_a, each_b = readings("a", trial["a"], m, k), readings("b", trial["b"], k, n)
    each_c = zip(readings("c", trial["c"], m, n), readings("c", trial.output, m, n), strict=True)
    for a, b, (old_c, new_c) in itertools.product(each_a, each_b, each_c):
        if not cells(new_c, replace(task, a=a, b=b, c=old_c).value()).any():
            return True
    return False


def steps_by_another_size(trial: Trial) -> bool:
    """Is the result what you get by using other size arguments as the leading dimensions?"""
    sizes = {trial.case.arguments.get(name, 1) for name in ("m", "n", "k", "lda", "ldb", "ldc")}
    return fits_a_layout(trial, lambda name: [(ld, trial["product"].order) for ld in sizes])


def mixes_orders(trial: Trial) -> bool:
    """Is the result what you get by indexing some of the matrices in the other order?"""
    return fits_a_layout(trial, lambda name: [(trial[f"ld{name}"], order) for order in ORDER_NAMES])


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


def leaves_elements_out(trial: Trial) -> bool:
    return products.only_unwritten(trial) or keeps_old_values(trial)


def ignores_beta(trial: Trial) -> bool:
    return bool(products.BETA_IGNORED.shows_in(trial))


def assigns_to_beta(trial: Trial) -> bool:
    """Is the old C loaded, beside the 2 k numbers of A and B, and yet left out of the result?"""
    loads = trial["m"] * trial["n"] * (2 * trial["k"] + 1)
    return bool(trial["beta"] and trial.counts.global_loads == loads and ignores_beta(trial))


def overwrites_old_c(trial: Trial) -> bool:
    """Does beta multiply the thread's own sum, which it has stored with or without alpha?"""
    return bool(
        products.agrees(trial, lambda t: replace(t, alpha=t.alpha * (1 + t.beta), beta=0).value())
        or products.agrees(trial, lambda t: replace(t, alpha=t.alpha + t.beta, beta=0).value())
    )


ORDER_IGNORED = Misconception(
    "order-ignored",
    "The matrices are read in the other storage order",
    "Element (row, col) is at `row + col * ld` when `column_major` is true, and at `row * ld + col` "
    "when it is false. That goes for all three matrices.",
    ignores_order,
    everywhere=True,
)
NOT_ROW_MAJOR = replace(
    ORDER_IGNORED,
    title="The indices are column-major",
    explanation="Lesson 2 had `row + col * ld`, for cuBLAS. These matrices are row-major, so ld is "
    "the step from one row to the next.",
)
ORDERS_MIXED = Misconception(
    "orders-mixed",
    "One of the indices is for the other storage order",
    "A, B and C are all stored the same way. For each index, name the element's row and its column. "
    "ld multiplies the column when `column_major` is true, and the row when it is false.",
    mixes_orders,
    narrows=True,
)
GUARD_SWAPS_SIDES = Misconception(
    "guard-swaps-sides",
    "m and n are the wrong way round",
    "Only a square corner of C is written. C has m rows and n columns: look at which of the two the "
    "guard tests each coordinate against.",
    guard_swaps_sides,
    everywhere=True,
)
LOOSE_GUARDS = [
    Misconception(
        "guard-inverted", "The guard stops the wrong threads",
        "The threads inside C return, and only the spare ones go on. A test before `return` has to "
        "be true for the threads that are outside.",
        guard_is_inverted, narrows=True,
    ),
    lets_through(
        "guard-one-too-far", "The guard lets one row and one column too many through",
        "Rows are counted from 0, so the last is m - 1, and row m is already outside. Look at `>` "
        "and `>=`.",
        lambda m, n, rows, cols: min(m + 1, rows) * min(n + 1, cols),
    ),
    lets_through(
        "guard-needs-both", "The guard stops only the threads that are past both edges",
        "Being past either edge is enough to be outside C. `&&` means that both tests hold, and `||` "
        "that at least one does.",
        lambda m, n, rows, cols: rows * cols - max(rows - m, 0) * max(cols - n, 0),
    ),
    *(
        lets_through(
            "guard-one-edge", "Only one edge is guarded",
            "The grid can hang over both the right and the bottom of C. The row and the column each "
            "need a test.",
            model,
        )
        for model in (
            lambda m, n, rows, cols: rows * min(n, cols),
            lambda m, n, rows, cols: min(m, rows) * cols,
        )
    ),
    lets_through(  # where the grid is too narrow to leave a square corner
        GUARD_SWAPS_SIDES.name, GUARD_SWAPS_SIDES.title,
        "C has m rows and n columns, whichever axis they come from. Look at which of the two the "
        "guard tests each coordinate against.",
        lambda m, n, rows, cols: min(n, rows) * min(m, cols),
    ),
]  # fmt: skip
LOOP_LENGTH = Misconception(
    "loop-length",
    "The loop does not take k steps",
    "Each sum has k products, for `i` from 0 to k - 1. Neither another size nor a leading dimension "
    "belongs in the loop's test.",
    loops_another_length,
    everywhere=True,
    narrows=True,
)
GRID_TOO_SMALL = Misconception(
    "grid-too-small",
    "The grid does not cover C",
    "Some elements have no thread. Along each axis, divide the side of C that it covers by the "
    "block's size along that same axis, and round up.",
    grid_falls_short,
    narrows=True,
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
    Misconception(
        "beta-assigned",
        "beta is set to 0, not compared with it",
        "The old C is loaded, but it adds nothing. `if (beta = 0)` does that: one `=` assigns, and "
        "`==` compares.",
        assigns_to_beta,
        narrows=True,
    ),
    READS_C,
    Misconception(
        "negative-beta-ignored",
        "A negative beta is ignored",
        "The result is wrong only when beta is below 0. The old C is left out when beta is exactly 0, "
        "and at no other time.",
        lambda trial: trial["beta"] < 0 and ignores_beta(trial),
        everywhere=True,
        narrows=True,
    ),
    Misconception(
        "old-c-overwritten",
        "The old C is overwritten before it is used",
        "beta multiplies what the thread has just stored, and not what C held before. Work out the "
        "whole result in a local variable, and store it once.",
        overwrites_old_c,
        everywhere=True,
    ),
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
    *LOOSE_GUARDS,
    LOOP_LENGTH,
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
    GRID_TOO_SMALL,
    replace(products.EDGES_UNWRITTEN, shows_in=leaves_elements_out),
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
    launches(
        "sum-not-bracketed", "Only the last term is divided",
        "Division comes before addition, so `a + b - 1 / b` divides just the 1. Put the whole sum in "
        "parentheses.",
        lambda m, n, x, y: (n + x - 1 // x, m + y - 1 // y),
    ),
    launches(
        "dim3-left-out", "The grid has only one of your two numbers",
        "In C++, a bare `(x, y)` means just `y`. Write `dim3 grid(x, y);`, with no `=`.",
        lambda m, n, x, y: (ceil_div(m, y), 1),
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
    Misconception(
        "not-counted", "The result is not a number",
        "Return how many sectors there are, and not the sectors themselves. `len` counts them.",
        lambda trial: isinstance(trial.output, str | list | tuple) or np.ndim(trial.output) > 0,
    ),
    gives(
        "sectors-not-whole", "Every different address counts as a sector",
        "Bytes 36 and 48 are both in sector 1, but `/` makes them 1.125 and 1.5. Divide with `//`.",
        lambda trial: len(np.unique(addresses(**trial.case.arguments))),
    ),
    gives(
        "repeats-counted", "A sector is counted once for each of its lanes",
        "The result is always 32. Lanes in the same sector share it, so count each sector only once.",
        lambda trial: WARP,
    ),
    gives(
        "remainders-counted", "The places within a sector are counted",
        "`%` gives a byte's place within its sector. `//` gives the sector.",
        lambda trial: len(np.unique(addresses(**trial.case.arguments) % SECTOR_BYTES)),
    ),
    gives(
        "first-in-bytes", "`first` is taken to count bytes",
        "It counts elements, as `stride` does. Find the lane's element, and then multiply all of that "
        "by `itemsize`.",
        lambda trial: sector_count(trial["first"], trial["stride"] * trial["itemsize"], 1),
    ),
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
