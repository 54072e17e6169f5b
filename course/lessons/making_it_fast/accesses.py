"""The exercises of "Making it fast" that only move data: wide loads, alignment and banks."""

from dataclasses import replace

import numpy as np

from course.authoring import (
    LONG,
    WARP,
    Budget,
    Case,
    Cell,
    Exercise,
    Expected,
    Misconception,
    Trial,
    ceil_div,
    draw,
    drawn_shapes,
    finds,
    matrix,
    output_cells,
    overspends,
    unwritten,
)
from course.authoring.diagnoses import common
from course.authoring.diagnoses.tiles import LOAD_PAST_EDGE

RUN_SECTORS = 5  # 32 floats in a row fill 4 sectors, or straddle 5

MISALIGNED = finds(
    "misaligned",
    "A float4 access is not aligned",
    "Its address must be a multiple of 16 bytes, so its index in the whole array must be a multiple of "
    "4. That index counts all the rows before it, and any padding that they have.",
    "misaligned",
)


def scale_cases(rng: np.random.Generator) -> list[Case]:
    fixed = [(n, 64, 2.5) for n in (6, 1, 4, 255, 512, 1001)]
    drawn = [
        (draw(rng, sizes), draw(rng, (WARP, 256), WARP), draw(rng, (9, 40)) / 8)
        for sizes in [(20, 250), LONG, (5000, 9000)]
    ]
    cases = []
    for n, threads, alpha in fixed + drawn:
        x, requests = matrix(rng, n), ceil_div(n, 4 * WARP) + 4
        cases.append(
            Case(
                f"n = {n}",
                {"x": x, "y": unwritten(n), "alpha": alpha, "n": n},
                {"y": Expected(alpha * x, 1e-5)},
                ceil_div(n, 4 * threads),
                threads,
                budgets=[
                    Budget(counter, requests, required=True)
                    for counter in ("load_requests", "store_requests")
                ],
            )
        )
    return cases


def drops_tail(trial: Trial) -> bool:
    n = trial["n"]
    missing = np.flatnonzero(output_cells(trial) == Cell.UNWRITTEN)
    return n % 4 > 0 and np.array_equal(missing, np.arange(n - n % 4, n))


def skips_twelve(trial: Trial) -> bool:
    """Does thread 1 take or give the floats from 16 on, in place of those from 4 on?"""
    if trial["n"] < WARP:
        return False
    is_unwritten = output_cells(trial) == Cell.UNWRITTEN
    stores_there = is_unwritten[4:16].all() and not is_unwritten[16:20].any()
    return stores_there or np.allclose(trial.output[4:8], trial.expected.value[16:20])


NARROW_LOADS = overspends(
    "narrow-loads",
    "The answer is right, but it makes too many load requests",
    "The compiler cannot merge four `float` loads, because it does not know that they are aligned. "
    "Load through a `const float4*` wherever all four elements exist and the address allows it.",
    "load_requests",
)

FLOAT4 = Exercise(
    "fast-float4",
    "Move four floats at once",
    "__global__ void scale(const float* x, float* y, float alpha, int n)",
    scale_cases,
    [
        common.AXES_SWAPPED,
        MISALIGNED,
        Misconception(
            "index-in-floats",
            "A `float4` pointer is indexed in floats",
            "After the cast, each step of an index is a whole float4, so `[first]` lands four times too "
            "far on. Add `first` to the float pointer before you cast it.",
            skips_twelve,
        ),
        finds(
            "vector-past-end",
            "An access runs past the end of the array",
            "A float4 touches four elements, so the last of them has to exist, not just the first. "
            "The elements that are left over each need a test against n too.",
            "out-of-bounds",
        ),
        Misconception(
            "tail-dropped",
            "The last few elements are never written",
            "When n is not a multiple of 4, one thread has 1 to 3 elements. It must take them one by one.",
            drops_tail,
            everywhere=True,
        ),
        Misconception(
            "both-paths",
            "The answer is right, but elements are loaded more than once",
            "A thread that has moved its float4 must not run the loop as well. Use `else`, or return.",
            lambda trial: NARROW_LOADS.shows_in(trial) and trial.counts.global_loads > trial["n"],
        ),
        NARROW_LOADS,
        overspends(
            "narrow-stores",
            "The loads are wide, but the stores are not",
            "Put the four results in a float4, and store that through a `float4*`.",
            "store_requests",
        ),
    ],
    [
        "With n = 6, which thread can use a float4? What must the next one do?",
        "A thread needs two paths: a wide one like `copy4`, and the loop that is there. Which is the last "
        "element that a wide load would touch, and when does it exist?",
    ],
    "A wide path for the bulk and a narrow one for the edge: only one thread in the whole grid does "
    "any work on the narrow one.",
    points=2,
)


def pad_cases(rng: np.random.Generator) -> list[Case]:
    cases, rows, columns = [], 8, 16  # of a block, which is one warp
    fixed = [(3, 6), (1, 1), (1, 19), (11, 1), (9, 20), (21, 37), (16, 48)]
    for m, k in [*fixed, *drawn_shapes(rng, (1, 1)), *drawn_shapes(rng, (1, 4))]:
        a, grid = matrix(rng, m, k), (ceil_div(k, columns), ceil_div(m, rows))
        wide = Budget("load_requests", grid[0] * grid[1], required=True)
        padded = np.pad(a, ((0, -m % rows), (0, -k % columns)))
        cases.append(
            Case(
                f"{m}x{k}",
                {"a": a, "padded": unwritten(padded.shape), "m": m, "k": k},
                {"padded": Expected(padded)},
                grid,
                (columns // 4, rows),
                budgets=[wide] if k % 4 == 0 else [],
            )
        )
    return cases


def is_wrong_only_at_zeros(trial: Trial, of: np.ndarray) -> bool:
    """Are some elements wrong, and does the array `of` hold 0 in all those places?"""
    wrong = output_cells(trial) == Cell.WRONG
    return bool(wrong.any() and np.all(of[wrong] == 0))


def takes_columns_from_y(trial: Trial) -> bool | None:
    """The row length comes from the grid here, so a run with another grid would show nothing."""
    across, down = trial.case.grid
    if across <= down:
        return None
    is_unwritten = output_cells(trial) == Cell.UNWRITTEN
    covered = is_unwritten.shape[1] // across * down
    stops_there = is_unwritten[:, covered:].all() and not is_unwritten[:, :covered].any()
    return bool(stops_there) and trial.found("out-of-bounds", action="writes")


ALIGNMENT = Exercise(
    "fast-alignment",
    "Load from ragged rows",
    "__global__ void pad(const float* a, float* padded, int m, int k)",
    pad_cases,
    [
        common.AXES_SWAPPED,
        replace(
            common.AXES_SWAPPED,
            explanation="The columns stop where the blocks along y run out, and the rows go on past the "
            "end. In this launch x runs across the columns, and y down the rows.",
            shows_in=takes_columns_from_y,
        ),
        MISALIGNED,
        finds(*LOAD_PAST_EDGE, "out-of-bounds", action="reads"),
        Misconception(
            "padding-not-zero",
            "The matrix is right, but what lies beyond it is not zero",
            "Past the end of a row comes the next row, so such a load stays inside the array and gives "
            "a real number. Test each element's own column, and give 0 where there is none.",
            lambda trial: is_wrong_only_at_zeros(trial, of=trial.expected.value),
            everywhere=True,
        ),
        Misconception(
            "elements-dropped",
            "Elements that exist come back as zero",
            "Where a float4 cannot be used, some of the four elements may still exist. Load those one by one.",
            lambda trial: is_wrong_only_at_zeros(trial, of=trial.output),
            everywhere=True,
        ),
        replace(
            NARROW_LOADS,
            explanation="When k is a multiple of 4, every group of four must be loaded through a "
            "`const float4*`. If you have such a load, is its test too strict? An index need only be a "
            "multiple of 4, and the last group of a row ends at column `cols - 1`.",
        ),
    ],
    [
        "With 6 columns, at what index does row 1 start? Which elements does a float4 at row 0, column 4 get?",
        "A wide load can go wrong in three ways: below the matrix, past the end of a row, and at an "
        "address that is not aligned. Which test rules out each?",
        "Where the wide load is not safe, some of the four elements may still exist. Treat them one at a "
        "time, and put them together with `make_float4`.",
    ],
    "With an odd k, only one row in four starts at an aligned address. That is one use of a leading "
    "dimension: round it up to a multiple of 4, and every row can take the wide path.",
    points=3,
)


def transpose_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for k, n in [(3, 4), (1, 1), (1, 40), (37, 1), (32, 64), (70, 45), *drawn_shapes(rng, (1, 1))]:
        b, grid = matrix(rng, k, n), (ceil_div(n, WARP), ceil_div(k, WARP))
        cases.append(
            Case(
                f"{k}x{n}",
                {"b": b, "bt": unwritten((n, k)), "k": k, "n": n},
                {"bt": Expected(b.T.copy())},
                grid,
                (WARP, WARP),
                budgets=[
                    Budget("bank_conflicts", 0, required=True),
                    Budget("load_sectors", k * grid[0] * RUN_SECTORS, required=True),
                    Budget("store_sectors", n * grid[1] * RUN_SECTORS, required=True),
                ],
            )
        )
    return cases


CONFLICTS = overspends(
    "bank-conflicts",
    "The answer is right, but some threads still share a bank",
    "Write down the index in the tile that each thread of one warp uses, and take it modulo 32. Do "
    "that for the stores as well as the reads. Different words need different remainders.",
    "bank_conflicts",
)
SCATTERED_LOADS = overspends(
    "scattered-loads",
    "The answer is right, but its global loads are scattered",
    "Neighbouring threads should load neighbouring addresses, so that every sector is used in full.",
    "load_sectors",
)


def has_column_in_one_bank(trial: Trial) -> bool:
    # Half the requests go down a column, so a 16-way conflict averages under 8 extra passes.
    is_32_way = trial.counts.bank_conflicts > 8 * trial.counts.shared_requests
    return is_32_way and bool(CONFLICTS.shows_in(trial))


BANKS = Exercise(
    "fast-banks",
    "Spread a column over the banks",
    "__global__ void transpose(const float* b, float* bt, int k, int n)",
    transpose_cases,
    [
        common.AXES_SWAPPED,
        common.DIVERGENT_BARRIER,
        common.NO_BARRIER_AFTER_LOAD,
        finds(
            "tile-too-small",
            "The tile is too small for the block",
            "It must still hold 32 rows of 32 floats. Padding only adds to a row.",
            "out-of-bounds",
            space="shared",
        ),
        finds(
            "tile-not-turned",
            "The tile is not read the way that the transpose needs",
            "A thread reads an element that was never stored. The tile must be written along its rows "
            "and read down its columns, or the reverse. Keep those indices, and move the rows apart.",
            "uninitialised",
            space="shared",
        ),
        SCATTERED_LOADS,
        overspends(
            "scattered-stores",
            "The answer is right, but its global stores are scattered",
            "A warp writes down a column of `bt`, one sector for each thread. Avoiding that is what the "
            "tile is for: turn the corner in shared memory.",
            "store_sectors",
        ),
        Misconception(
            "column-in-one-bank",
            "A whole column of the tile is in one bank",
            "The step from one row to the next is still a multiple of 32 floats. It is the length of a "
            "row that counts, not how many rows there are.",
            has_column_in_one_bank,
        ),
        CONFLICTS,
    ],
    [
        "A warp has one `ty` and every `tx`. How many floats apart are its reads of `tile[tx][ty]`?",
        "Set that stride in the picture. Which padding clears the conflicts? Only the declaration has to change.",
    ],
    "Any odd row length works, since it has no factor in common with 32. Here 128 spare bytes turn 32 "
    "passes into one.",
    points=2,
)
