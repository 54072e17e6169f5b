"""The mistakes that are made with WMMA."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from course.authoring import (
    Cell,
    Expected,
    Misconception,
    Product,
    Trial,
    finds,
    gives,
    output_cells,
    overspends,
    underspends,
    wrong_outputs,
)
from course.authoring.diagnoses import common, products

from .cases import TILE

PART_OF_WARP = finds(
    "part-of-warp",
    "Only some lanes make a call that needs all 32",
    "Each lane holds a part of every fragment, so the whole warp has to load, multiply and store. An "
    "`if` around these calls must come out the same for all 32 lanes.",
    "barrier",
    cause="part-of-warp",
)
LANES_DIFFER = finds(
    "lanes-differ",
    "The lanes of one warp ask for different tiles",
    "A warp works on one tile, so all its lanes pass the same pointer. The call itself gives each lane "
    "its part. Which number is the same for the 32 threads of a warp, and differs from warp to warp?",
    "barrier",
    cause="lanes-differ",
)
SUM_UNSET = finds(
    "fragment-unset",
    "A fragment is used before it has values",
    "A new fragment holds garbage, like any new variable. `mma_sync` adds to the sums that it is given, "
    "so fill them first, and load both factors.",
    "uninitialised",
    cause="unset-variable",
)
MISALIGNED = finds(
    "tile-misaligned",
    "A tile is not aligned",
    "A tile starts on a multiple of 32 bytes, and `ldm` is a multiple of 16 bytes. Tiles that start "
    "every 16 rows and every 16 columns keep the first rule. Look at the pointer and at `ldm`.",
    "misaligned",
)
TILE_OUTSIDE = finds(
    "tile-outside",
    "A tile reaches outside its matrix",
    "A call always moves a whole 16 x 16 tile. Should this warp have a tile here at all? If so, check "
    "where the tile starts, and that `ldm` is the leading dimension of that same matrix.",
    "out-of-bounds",
    space="global",
)
SAME_TILE = finds(
    "tiles-overlap",
    "Two warps store to the same part of C",
    "Each tile of C belongs to one warp. The store needs a pointer to that tile's top left element, and "
    "the leading dimension of C. A tile that starts past the last column lands in the rows below.",
    "race",
    space="global",
    action="writes",
    other_action="writes",
)
OLD_C_RACE = finds(
    "old-c-race",
    "One thread reads an element of C while another writes it",
    "Each tile of C belongs to one warp, which loads it and stores it with the same pointer, `ldm` and "
    "layout. Any ordinary read or write of that tile needs a barrier between it and the WMMA call.",
    "race",
    space="global",
)


def writes_first_tiles_only(trial: Trial) -> bool | None:
    if trial.output.shape == (TILE, TILE):
        return None
    rows, cols = np.indices(trial.output.shape) // TILE % 2
    is_written = output_cells(trial) != Cell.UNWRITTEN
    return np.array_equal(is_written, rows + cols == 0) and not is_written.all()


FIRST_TILE_ONLY = Misconception(
    "first-tile-only",
    "Only the first tile of each block is written",
    "All four warps of a block work on the same tile. `top` and `left` must depend on the warp's "
    "number, as well as on the block's.",
    writes_first_tiles_only,
    everywhere=True,
)


def is_one_square(trial: Trial) -> bool:
    return bool(trial.output.shape == (2 * TILE, 2 * TILE))


def has_only_gaps(trial: Trial) -> bool:
    return set(np.unique(output_cells(trial))) == {Cell.RIGHT, Cell.UNWRITTEN}


SQUARE_NOT_COVERED = Misconception(
    "square-not-covered",
    "A block's four warps do not cover its four tiles",
    "Write down `top` and `left` for warps 0 to 3 of the first block, and compare them with the drawing. "
    "Each warp needs a different tile of the 2 x 2 square.",
    lambda trial: is_one_square(trial) and has_only_gaps(trial),
)
BLOCKS_MISPLACED = Misconception(
    "blocks-misplaced",
    "The first block is right, but later tiles are never written",
    "A block covers 32 rows and 32 columns of C. That is neither one tile nor `blockDim`, which counts "
    "threads. Work out where the second block starts each way, and whether your guard lets it through.",
    lambda trial: (
        has_only_gaps(trial) and np.all(output_cells(trial)[: 2 * TILE, : 2 * TILE] == Cell.RIGHT)
    ),
    everywhere=True,
)


def keeps_tiny_terms(trial: Trial) -> bool:
    is_close = np.allclose(trial.output, trial.expected.value, rtol=1e-6, atol=0)
    return "tiny terms" in trial.case.facts and bool(wrong_outputs(trial)) and is_close


ORDINARY_ARITHMETIC = Misconception(
    "ordinary-arithmetic",
    "The numbers are accurate, but tensor cores did not compute them",
    "This case has tiny terms that a tensor core rounds away, and your result has kept them, as ordinary "
    "arithmetic does. The products that you store must come out of `mma_sync`.",
    keeps_tiny_terms,
    everywhere=True,
)
OFF_TENSOR_CORES = [
    underspends(
        "tensor-cores-unused",
        "The answer is right, but tensor cores did not compute it all",
        "There are too few calls of `mma_sync` for this product. Every tile of C needs one for each 16 "
        "along k.",
        "tensor_products",
    ),
    overspends(
        "too-many-products",
        "The answer is right, but it calls mma_sync far too often",
        "A tile of C needs one warp, and just one call for each 16 along k. Do several warps compute the "
        "same tile?",
        "tensor_products",
    ),
]
WARP_MISTAKES = [common.ENDLESS_LOOP, PART_OF_WARP, LANES_DIFFER, SUM_UNSET, ORDINARY_ARITHMETIC]

BIAS_IGNORED = products.computes(
    "bias-ignored",
    "The bias is missing",
    "The result is A·B alone. `mma_sync` adds the product to whatever the sums held before it.",
    lambda task: replace(task, beta=0).value(),
)


def each_tile_transposed(x: np.ndarray) -> np.ndarray:
    rows, cols = x.shape
    padded = np.pad(x, [(0, -rows % TILE), (0, -cols % TILE)])
    tiles = padded.reshape(len(padded) // TILE, TILE, -1, TILE)
    return tiles.swapaxes(1, 3).reshape(padded.shape)[:rows, :cols]


def tiles_of_c_transposed(task: Product) -> Expected:
    right = task.value()
    return Expected(each_tile_transposed(right.value), each_tile_transposed(right.tolerance))


A_LAYOUT = products.computes(
    "a-layout",
    "The tiles of A are read transposed",
    "A is row-major. Its fragment's type has to say so, and a copy of a tile has to keep rows as rows.",
    lambda task: replace(task, a=each_tile_transposed(task.a)).value(),
)
B_LAYOUT = products.computes(
    "b-layout",
    "The tiles of B are read transposed",
    "The last word in a fragment's type says how its matrix lies in memory, `row_major` or "
    "`col_major`. The one for B does not match the way that B is stored here.",
    lambda task: replace(task, b=each_tile_transposed(task.b)).value(),
)
C_LAYOUT = products.computes(
    "c-layout",
    "The tiles of C are stored transposed",
    "The last argument of `store_matrix_sync` says how C lies in memory. It does not depend on A or B.",
    tiles_of_c_transposed,
)


def tile(memory: np.ndarray, start: int, ldm: int) -> np.ndarray:
    """What a row-major load gives."""
    index = start + ldm * np.arange(TILE)[:, None] + np.arange(TILE)
    return memory.take(index, mode="clip").astype("f8")


def with_row_major_b(trial: Trial) -> Expected:
    b = tile(trial["b"], trial["p"] * trial["ldb"] + trial["left"], trial["ldb"])
    return Product(trial["product"].a, b).value()


def misreads(
    name: str,
    title: str,
    explanation: str,
    read: Callable[[Trial], list[tuple[int, int, int, int]]],
) -> Misconception:
    """`read` lists the ways to make the mistake: A's start and ldm, and then B's."""

    def model(trial: Trial) -> Expected:
        results = [
            tile(trial["a"], a_start, lda) @ tile(trial["b"], b_start, ldb).T
            for a_start, lda, b_start, ldb in read(trial)
        ]
        nearest = min(results, key=lambda c: abs(c - trial.output).max())
        return Expected(nearest, 1e-5 * abs(nearest).max())

    return gives(name, title, explanation, model)


def with_wrong_ldm(trial: Trial) -> list[tuple[int, int, int, int]]:
    lda, ldb = trial["lda"], trial["ldb"]
    a_start, b_start = trial["top"] * lda + trial["p"], trial["left"] * ldb + trial["p"]
    pairs = [(TILE, TILE), (TILE, ldb), (lda, TILE), (lda, lda), (ldb, ldb), (ldb, lda)]
    return [(a_start, first, b_start, second) for first, second in pairs]


def with_wrong_start(trial: Trial) -> list[tuple[int, int, int, int]]:
    top, left, p, lda, ldb = (trial[name] for name in ("top", "left", "p", "lda", "ldb"))
    a_starts = [top * lda + p, p * lda + top, top * ldb + p, top * lda, top + p, 0]
    b_starts = [left * ldb + p, p * ldb + left, left * lda + p, left * ldb, left + p, 0]
    a_starts.append(top * TILE + p)
    b_starts.append(left * TILE + p)
    return [(a_start, lda, b_start, ldb) for a_start in a_starts for b_start in b_starts][1:]


B_BY_ROWS = gives(
    "b-by-rows",
    "B is taken to be row-major",
    "Here B is column-major. That changes two things: the index of the tile's top left element, and "
    "the layout in the fragment's type.",
    with_row_major_b,
)
WRONG_LDM = misreads(
    "wrong-ldm",
    "`ldm` is not the leading dimension of its matrix",
    "The tiles start in the right places, but their other lines come from elsewhere. `ldm` is the "
    "step from one row, or column, of the whole matrix to the next. It is not the width of the tile.",
    with_wrong_ldm,
)
WRONG_START = misreads(
    "wrong-start",
    "A tile starts in the wrong place",
    "The pointer is the address of the tile's top left element. In a row-major matrix the row is "
    "multiplied by the leading dimension, and in a column-major matrix the column is.",
    with_wrong_start,
)


FIRST_STEP_ONLY = products.computes(
    "first-step-only",
    "Only the first 16 along k are counted",
    "One `mma_sync` covers 16 columns of A and 16 rows of B. The rest need further steps. If the "
    "loop counts in 16s, it has to go all the way to k.",
    lambda task: products.up_to(task, TILE),
)
LAST_STEP_ONLY = products.computes(
    "last-step-only",
    "Only the last 16 along k are counted",
    "Each step wipes out the steps before it. The sums are set to zero once, before the loop, and "
    "`mma_sync` is inside it.",
    lambda task: replace(task, a=task.a[:, -TILE:], b=task.b[-TILE:]).value(),
)


def b_moves_sideways(task: Product) -> Expected:
    """B's pointer moves by p elements, and not by p rows."""
    k, n = task.b.shape
    rows, cols = np.indices((k, n))
    index = rows // TILE * TILE + rows % TILE * n + cols
    return replace(task, b=task.b.ravel().take(index, mode="clip")).value()


def b_keeps_ldm_of_16(task: Product) -> Expected:
    """Each tile of B starts in the right place, and is then read as 256 elements in a row."""
    k, n = task.b.shape
    rows, cols = np.indices((k, n))
    index = rows // TILE * TILE * n + rows % TILE * TILE + cols
    return replace(task, b=task.b.ravel().take(index, mode="clip")).value()


B_STILL_NARROW = products.computes(
    "b-still-narrow",
    "B is loaded with an `ldm` of 16",
    "That was right while B had 16 columns. `ldm` is the length of a row of the whole matrix.",
    b_keeps_ldm_of_16,
)
STEP_MISTAKES = [
    FIRST_STEP_ONLY,
    LAST_STEP_ONLY,
    products.computes(
        "b-moves-sideways",
        "The tile of B moves along its rows",
        "Along k, the tile of A moves right and the tile of B moves down. In a row-major matrix, one "
        "row down is a whole leading dimension further on.",
        b_moves_sideways,
    ),
    A_LAYOUT,
    B_LAYOUT,
    C_LAYOUT,
]


def old_c_is_shuffled(trial: Trial) -> bool | None:
    """Does the result hold the right product, plus the old elements of C in other places?"""
    task = trial["product"]
    if not task.beta:
        return None
    added = trial.output - replace(task, beta=0).value().value
    difference = np.sort(added, axis=None) - np.sort(task.beta * task.c, axis=None)
    is_same_set = abs(difference).max() <= np.max(trial.expected.tolerance)
    return bool(wrong_outputs(trial) and is_same_set)


def some_are_unscaled(trial: Trial) -> bool:
    plain = replace(trial["product"], alpha=1, beta=0).value()
    is_plain = abs(trial.output - plain.value) <= plain.tolerance
    is_right = abs(trial.output - trial.expected.value) <= trial.expected.tolerance
    return bool(np.all(is_plain | is_right) and 0.02 < is_right.mean() < 0.98)


OLD_C_SHUFFLED = Misconception(
    "old-c-shuffled",
    "The old elements of C are added in the wrong places",
    "You cannot know the row and column of `x[i]`, so you cannot read its partner from `c` yourself. "
    "Let `load_matrix_sync` fetch the old tile, with the same layout as the store.",
    old_c_is_shuffled,
    everywhere=True,
)
PAST_OWN_PART = finds(
    "past-own-part",
    "A lane reaches past its own part of a fragment",
    "`x` holds only this lane's share of the tile, and not all 256 elements. Stop at `num_elements`.",
    "out-of-bounds",
    space="local",
)
SCALING_MISTAKES = [
    products.computes(
        "c-unchanged",
        "C is left as it was",
        "Which fragment holds the new values, and which one is stored?",
        lambda task: replace(task, alpha=0, beta=1).value(),
    ),
    products.computes(
        "not-scaled",
        "alpha and beta are both ignored",
        "This is A·B alone. Change the elements of the sums after the loop, and before the store.",
        lambda task: replace(task, alpha=1, beta=0).value(),
    ),
    products.ALPHA_IGNORED,
    products.BETA_IGNORED,
    products.computes(
        "old-c-scaled-twice",
        "The old C is multiplied by alpha too",
        "If the sums start as beta·C, then scaling them at the end scales both parts. Keep the old C "
        "in a fragment of its own.",
        lambda task: replace(task, beta=task.alpha * task.beta).value(),
    ),
    Misconception(
        "some-elements-unscaled",
        "Only some elements of each tile are scaled",
        "Each lane has its own `x`, and must go through all of it, from 0 up to `num_elements`. The "
        "lanes do not share this loop.",
        some_are_unscaled,
    ),
]

EDGE_MISTAKES = [
    finds(
        "matrix-misaligned",
        "A fragment is loaded or stored where it is not aligned",
        "When a size is ragged, the rows of A, B and C break the rule for `ldm`. Give the WMMA calls "
        "only your tiles in shared memory, with the `ldm` of those tiles.",
        "misaligned",
    ),
    finds(
        "load-past-edge",
        "A load falls outside its matrix",
        "Copy the elements one by one, and test both the row and the column of each. A is m x k, and B "
        "is k x n.",
        "out-of-bounds",
        space="global",
        action="reads",
    ),
    finds(
        "store-past-edge",
        "A store falls outside C",
        "`store_matrix_sync` always writes 256 elements. Let it write them to shared memory, and copy "
        "on only those whose row and column are both inside C.",
        "out-of-bounds",
        space="global",
        action="writes",
    ),
    finds(
        "slot-outside",
        "An index runs past the end of a shared tile",
        "A tile has slots 0 to 255, in rows of 16. Its indices count from its own corner, and its `ldm` "
        "is its own too.",
        "out-of-bounds",
        space="shared",
    ),
    common.SHARED_COLLIDES,
    common.NO_BARRIER_AFTER_LOAD,
    common.NO_BARRIER_AFTER_USE,
    finds(
        "slots-unset",
        "Part of a shared tile is never set",
        "A fragment takes all 256 slots, so each needs an element or a zero, in every step. There are "
        "only 32 lanes to write them.",
        "uninitialised",
        space="shared",
    ),
    common.OUTPUTS_COLLIDE,
    products.last_tile_dropped(TILE),
]


def tiles_of(x: np.ndarray) -> list[np.ndarray]:
    """The four of a square of 2 x 2 tiles."""
    return [tile for row in np.vsplit(x, 2) for tile in np.hsplit(row, 2)]


def has_tiles_exchanged(trial: Trial) -> bool:
    """Is each tile of the result one of the four right ones, though not all are in their places?"""
    if not is_one_square(trial) or not wrong_outputs(trial):
        return False
    right, tolerance = tiles_of(trial.expected.value), np.max(trial.expected.tolerance)
    return all(
        any(abs(got - each).max() <= tolerance for each in right) for got in tiles_of(trial.output)
    )


def has_only_later_tiles_wrong(trial: Trial) -> bool:
    if not is_one_square(trial):
        return False
    states = output_cells(trial)
    is_first_right = np.all(states[:TILE, :TILE] == Cell.RIGHT)
    return bool(is_first_right and np.any(states == Cell.WRONG))


SQUARE_MISTAKES = [
    Misconception(
        "tiles-exchanged",
        "Right tiles are in wrong places",
        "The tile in row i and column j of the square comes from tile i of A and tile j of B. Check the "
        "indices in each `mma_sync` and in each store, and that the two tiles of A, and of B, differ.",
        has_tiles_exchanged,
    ),
    Misconception(
        "later-tiles-wrong",
        "The first of the four tiles is right, but another is wrong",
        "A's second tile starts 16 whole rows below its first, and B's starts 16 columns to the right. "
        "Each `mma_sync` also has to name its own sums twice: as its first argument, and as its last.",
        has_only_later_tiles_wrong,
    ),
]
REUSE_MISTAKES = [
    overspends(
        "shared-memory-used",
        "The answer is right, but it uses shared memory",
        "This exercise keeps what it reuses in fragments. Load them straight from `a` and `b`.",
        "shared_requests",
    ),
    overspends(
        "fragments-reloaded",
        "The answer is right, but it loads some tiles twice",
        "`mma_sync` does not use up its factors. In each step, load every tile of A and of B once, "
        "before any of the products.",
        "global_loads",
    ),
]
