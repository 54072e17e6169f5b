"""Tiled kernels on non-square matrices. A is m x k, B is k x n, and all are row-major."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from course.authoring import (
    MATMUL,
    Budget,
    Case,
    Cell,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Product,
    Trial,
    ceil_div,
    cells,
    label,
    matrix,
    output_cells,
    overspends,
    product,
    unwritten,
)
from course.authoring.diagnoses import products
from course.authoring.diagnoses.tiles import NOT_TILED, TILE_FINDINGS

from .steps import (
    BARRIERS,
    COUNT,
    GRID,
    GUARD_TESTS_OUTPUT,
    GUARDS,
    PADDING,
    PADDING_NOT_ZERO,
    SHAPES,
    SPARE_STEPS,
    TILE,
    TOO_FEW_STEPS,
    fresh_shapes,
    one_step_budget,
    outside_output,
    reworded,
)

SMALL_ENOUGH_TO_TRACE = 3000  # elements


def matmul_case(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    piece: tuple[int, int],
    block: tuple[int, int],
    required: bool,
) -> Case:
    """Each block computes a `piece` of C, (x, y), and may load its rows and columns once."""
    (m, n, k), (width, height) = shape, piece
    a, b = matrix(rng, m, k), matrix(rng, k, n)
    grid = (ceil_div(n, width), ceil_div(m, height))
    blocks, step = math.prod(grid), max(width, height)
    padded_k = ceil_div(k, step) * step
    loads = blocks * (width + height) * padded_k
    return Case(
        label(m, n, k),
        {"a": a, "b": b, "c": unwritten((m, n)), "m": m, "n": n, "k": k},
        {"c": product(a, b)},
        grid,
        block,
        budgets=[
            Budget("global_loads", loads),
            Budget("global_loads", 4 * loads, required),
            *one_step_budget(k, blocks * width * height),
        ],
        facts={"product": Product(a, b), "piece": piece},
    )


def matmul_cases(rng: np.random.Generator, side: int, required: bool) -> list[Case]:
    shapes = [*SHAPES, *fresh_shapes(rng)]
    return [matmul_case(rng, shape, (side, side), (TILE, TILE), required) for shape in shapes]


def only_owners_load(trial: Trial) -> bool:
    """In a corner block, is some matrix loaded by just the threads that own an element of C?"""
    across, down = trial.case.grid
    owners = ~outside_output(trial, across - 1, down - 1)
    hangs_over_both_edges = not owners[0, -1] and not owners[-1, 0]
    tiled = trial.counts.shared_requests > 0 and not trial.found("barrier")
    if not tiled or trial["k"] < TILE or not hangs_over_both_edges:
        return False
    if trial.case.size > SMALL_ENOUGH_TO_TRACE:
        return False
    loaders: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((TILE, TILE), bool))
    trace = trial.rerun_traced()
    outputs = {access.array for access in trace if access.write}
    for access in trace:
        if access.space == "global" and access.array not in outputs:
            tx, ty, _ = access.thread
            loaders[access.array][ty, tx] = True
    return any(np.array_equal(loaded, owners) for loaded in loaders.values())


def stops_at(trial: Trial, side: int) -> bool | None:
    """Do the sums stop after as many steps as it takes to cover `side`?"""
    return products.agrees(trial, lambda task: products.up_to(task, ceil_div(side, TILE) * TILE))


def has_only_whole_numbers(trial: Trial) -> bool:
    needs_fractions = np.any(trial.expected.value % 1 != 0)
    return bool(needs_fractions and trial.output.any() and np.all(trial.output % 1 == 0))


def gives_one_of(trial: Trial, pairs: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Is the result the product of one of these pairs, which stand in for A and B?"""
    is_wrong = bool(output_cells(trial).any())
    return is_wrong and any(not cells(trial.output, product(a, b)).any() for a, b in pairs)


def tiles_stay_put(trial: Trial) -> bool:
    """Is the first tile of A, of B or of both used in every step?"""
    a, b, first = trial["product"].a, trial["product"].b, np.arange(trial["k"]) % TILE
    return gives_one_of(trial, [(a[:, first], b), (a, b[first]), (a[:, first], b[first])])


def blocks_load_alike(trial: Trial) -> bool:
    """Does every block use the first block's rows of A, its columns of B, or both?"""
    a, b, (width, height) = trial["product"].a, trial["product"].b, trial["piece"]
    top, left = a[np.arange(trial["m"]) % height], b[:, np.arange(trial["n"]) % width]
    return gives_one_of(trial, [(top, b), (a, left), (top, left)])


def every_second_tile(task: Product) -> Expected:
    used = np.arange(task.a.shape[1]) % (2 * TILE) < TILE
    return product(task.a[:, used], task.b[used])


def rows_repeat(trial: Trial) -> bool | None:
    """Are all the rows of the first block the same, and not merely blank?"""
    rows = trial.output[:TILE, :TILE]
    if len(rows) == 1:
        return None
    return bool(rows.any() and (rows == rows[0]).all())


def only_diagonal_blocks_right(trial: Trial) -> bool | None:
    """Is the result right just where `blockIdx.x` and `blockIdx.y` are equal?"""
    if min(trial["m"], trial["n"]) <= TILE:
        return None
    found = output_cells(trial)
    by, bx = np.indices(found.shape) // TILE
    # Not all of the others, since a few can be right by chance.
    others_wrong = (found[bx != by] == Cell.WRONG).mean() > 0.9
    return bool(others_wrong and (found[bx == by] == Cell.RIGHT).all())


# These come before TILE_FINDINGS, which would only say that some index is wrong.
MISPLACED_TILES = [
    Misconception(
        "tiles-stay-put",
        "A tile does not move along k",
        "Every step loads the same tile again. A's column and B's row must both include where this "
        "step starts.",
        tiles_stay_put,
        everywhere=True,
        narrows=True,
    ),
    Misconception(
        "blocks-load-alike",
        "Every block loads the first block's rows or columns",
        "A slot's place in the tile is not its element's place in the matrix. A's row and B's column "
        "must both include where this block's piece of C starts.",
        blocks_load_alike,
        everywhere=True,
        narrows=True,
    ),
]
MATMUL_RESULTS = [
    products.last_tile_dropped(TILE),
    Misconception(
        "steps-from-output",
        "The steps are counted along a side of C",
        "The sums stop too soon whenever k is the longest side. The loop walks along k, not m or n.",
        lambda trial: stops_at(trial, trial["m"]) or stops_at(trial, trial["n"]),
        everywhere=True,
    ),
    Misconception(
        "sum-truncated",
        "The sum is an integer",
        "Every result is a whole number: an `int` drops the fraction at each step. Make the sum a `float`.",
        has_only_whole_numbers,
    ),
    products.EDGES_UNWRITTEN,
    Misconception(
        "sum-in-global-memory",
        "The sum is kept in global memory",
        "C is written more than once an element. Keep the sum in a local variable, and store it at the end.",
        lambda trial: trial.over_budget and trial.counts.global_stores > trial.output.size,
    ),
    TOO_FEW_STEPS,
    PADDING_NOT_ZERO,
    SPARE_STEPS,
]

EDGES = Exercise(
    "tiled-edges",
    "Repair the kernel",
    MATMUL,
    lambda rng: matmul_cases(rng, TILE, required=True),
    [
        Misconception(*GUARD_TESTS_OUTPUT, only_owners_load),
        *MISPLACED_TILES,
        *TILE_FINDINGS,
        *MATMUL_RESULTS,
        overspends(*NOT_TILED),
    ],
    [
        "Go through your five answers above. Which of them has this kernel not had yet?",
        "There are three accesses to global memory. Does each have a guard on its own row and column?",
        "Take k = 20. Does the loop reach the last 4 products? What is in each slot of both tiles "
        "then? Is there anything left for the test for NULL to do?",
    ],
    "The edges are dealt with once, as the tiles are loaded. After that the block sees two full tiles, "
    "and the inner loop is the same as for squares.",
    points=4,
)

LOADS = Exercise(
    "tiled-loads",
    "Halve the loads",
    MATMUL,
    lambda rng: matmul_cases(rng, 2 * TILE, required=False),
    [
        *MISPLACED_TILES,
        products.computes(
            "tiles-skipped",
            "Every second tile along k is skipped",
            "Each step moves on by 32, but adds only 16 products. The piece of C has grown, but a step "
            "must still move just as far along k as its tiles reach.",
            every_second_tile,
        ),
        *reworded(
            [*TILE_FINDINGS, *MATMUL_RESULTS],
            {
                "tile-overrun": (
                    "An index runs past the end of a tile",
                    "The tiles now hold 32 rows of A and 32 columns of B. Compare each index with the "
                    "sizes that you declared.",
                ),
                "edges-unwritten": (
                    "Part of the output is never written",
                    "Each thread has four elements to store, one in each quarter. Each needs a guard of "
                    "its own, since one can be inside C while another is outside.",
                ),
            },
        ),
        overspends(*NOT_TILED, factor=4),
        overspends(
            "tiles-loaded-twice",
            "The answer is right, but each tile is loaded more than once",
            "Four separate 16 x 16 products load as much as four blocks did. The two upper quarters need "
            "the same rows of A, and the two left ones the same columns of B: load those once a step.",
            "global_loads",
        ),
    ],
    [
        "A block now needs 32 rows of A and 32 columns of B. What shapes do its two tiles have?",
        "Thread (tx, ty) can own rows `ty` and `ty + 16`, and columns `tx` and `tx + 16`. How many "
        "sums does it keep, and how many elements does it load in a step?",
        "A step can still cover 16 of k. Each tile then has twice as many slots as there are threads. "
        "Which slots can a thread fill? Can one of its four elements be inside C, and another outside?",
    ],
    "With 16 x 16 outputs, a block loads 16 rows and 16 columns: 32 k numbers for 256 outputs, or k / 8 "
    "for each. With 32 x 32 it loads 64 k numbers for 1,024 outputs, or k / 16 for each, which is half. "
    "Fast kernels go further, with 8 x 8 outputs for each thread.",
    points=4,
)

WIDE, TALL = 32, 8


def rectangle_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for shape in [*SHAPES, *fresh_shapes(rng)]:
        case = matmul_case(rng, shape, (WIDE, TALL), (WIDE, TALL), required=True)
        # On average, a quarter of a warp's threads must take part in each of its loads.
        requests = Budget("load_requests", case.budgets[0].limit // (WIDE // 4))
        cases.append(replace(case, budgets=[*case.budgets, requests]))
    return cases


RECTANGLES = Exercise(
    "tiled-rectangles",
    "Rectangular tiles",
    MATMUL,
    rectangle_cases,
    [
        *MISPLACED_TILES,
        *reworded(
            TILE_FINDINGS,
            {
                "tile-overrun": (
                    "An index runs past the end of a tile",
                    "The tile of A has fewer slots than there are threads, so some threads load none "
                    "of it. And a slot's row and column come from dividing by that tile's own width.",
                ),
                "tile-not-padded": (
                    "Some slots of a tile are never filled",
                    "Each slot needs a value or a 0 in every step. Do the threads' numbers run from 0 "
                    "to 255, with 32 to a row? Do they take a second turn, for the 512 slots of `bs`? "
                    "Does a slot past an edge get its 0?",
                ),
            },
        ),
        *MATMUL_RESULTS,
        overspends(
            "loads-repeated",
            "The answer is right, but elements are loaded more than once",
            "Several threads fetch the same element from global memory. Give each slot of a tile to "
            "just one thread: the others can read it there after the barrier.",
            "global_loads",
        ),
        overspends(
            "few-loaders",
            "The answer is right, but a few threads do all the loading",
            "They load one element after another while the rest wait at the barrier. Deal the slots "
            "of each tile out among the threads.",
            "load_requests",
        ),
    ],
    [
        "How many elements does each tile have, and how many threads are there to load it?",
        "In the drawing, how did a thread get its number from `tx` and `ty`? How did slot 10 turn into "
        "row 3, column 1?",
        "Give each tile a loop over this thread's slots. Where does it start, how far does it jump, and "
        "when does it stop? Should the guard test the thread's row and column, or the element's?",
    ],
    "Once a flat loop does the loading, the tiles' shapes no longer depend on the block's. Which thread "
    "loads an element has nothing to do with which thread uses it.",
    points=3,
)


def transposed_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for case in matmul_cases(rng, TILE, required=True):
        arguments = case.arguments | {"a": case.arguments["a"].T.copy()}
        # A stretch of 16 floats lies in at most three sectors, and a tile has 16 such stretches.
        sectors = Budget("load_sectors", case.budgets[0].limit // TILE * 3)
        cases.append(replace(case, arguments=arguments, budgets=[*case.budgets, sectors]))
    return cases


TRANSPOSED = Exercise(
    "tiled-transposed",
    "A transposed operand",
    MATMUL.replace("matmul", "matmul_tn"),
    transposed_cases,
    [
        products.computes(
            "not-transposed",
            "A is read as if it were stored m by k",
            "It is stored k by m, so the element in row `i` and column `p` of Aᵀ is `a[p * m + i]`.",
            lambda task: replace(task, a=task.a.T.reshape(task.a.shape)).value(),
        ),
        *MISPLACED_TILES,
        Misconception(
            "rows-repeat",
            "All the rows of a block get the same sums",
            "The tile of `a` has to hold 16 different columns and 16 different rows. So one of the "
            "two must come from `tx`, and the other from `ty`. This thread's row of C then picks one "
            "of the columns.",
            rows_repeat,
            everywhere=True,
            narrows=True,
        ),
        Misconception(
            "columns-from-x",
            "A tile is chosen by the wrong block index",
            "Only the blocks whose x and y are equal are right. The columns of `a` are rows of C, so "
            "`blockIdx.y` chooses them, even where `tx` runs along them.",
            only_diagonal_blocks_right,
            everywhere=True,
            narrows=True,
        ),
        *reworded(
            TILE_FINDINGS,
            {
                "load-past-edge": (
                    "A load runs past the edge of its matrix",
                    "In memory, `a` has k rows of m elements, and `b` has k rows of n. Does each index "
                    "step by that row length? Does each guard test the very row and column that its "
                    "index is made from?",
                )
            },
        ),
        *MATMUL_RESULTS,
        overspends(*NOT_TILED),
        overspends(
            "strided-loads",
            "The answer is right, but neighbouring threads read far apart",
            "Threads with consecutive `tx` should read consecutive addresses. Let `tx` run along the rows "
            "of `a` as it is stored, and do the transposing in shared memory.",
            "load_sectors",
        ),
    ],
    [
        "Which rows and columns of the stored `a` does this block need in one step?",
        "In that piece, which direction is contiguous in memory? Which of `tx` and `ty` should follow it?",
        "Suppose that you copy the piece into shared memory just as it lies. Which of the tile's two "
        "indices now runs along k, and which picks this thread's row of C?",
    ],
    "A tile can be loaded in the order that suits global memory, and read in the order that suits the sum. "
    "That is how cuBLAS takes a transposed operand without making a transposed copy.",
    points=4,
)

LESSON = Lesson(
    "05-tiled-kernels",
    "Tiled kernels on non-square matrices",
    [GRID, COUNT, GUARDS, PADDING, BARRIERS, EDGES, LOADS, RECTANGLES, TRANSPOSED],
)
