"""The cases of each exercise. Their budgets are what rules out a sum made by one thread."""

import numpy as np

from course.authoring import (
    JUST_LONG,
    LONG,
    MIDDLING,
    RESULT,
    SHORT,
    WARP,
    Budget,
    Case,
    Expected,
    ceil_div,
    draw,
    drawn_shapes,
    forbid,
    label,
    matrix,
    product,
    unwritten,
)

TILE = 16
BLOCK = 128  # threads, where the notebook names no other number
ROWS_A_BLOCK = BLOCK // WARP
SECTOR = 8  # floats
EPSILON = float(np.finfo(np.float32).eps)


def sums(terms: np.ndarray) -> Expected:
    """Of each row, with the most that rounding can add in any order."""
    wide = terms.astype(float)
    return Expected(wide.sum(axis=1), (wide.shape[1] + 2) * EPSILON * abs(wide).sum(axis=1))


def in_blocks(terms: np.ndarray, threads: int) -> np.ndarray:
    """A row for each block, padded with zeros."""
    return np.pad(terms, (0, -len(terms) % threads)).reshape(-1, threads)


def atomic_cases(rng: np.random.Generator) -> list[Case]:
    def case(k: int) -> Case:
        x, y = matrix(rng, k), matrix(rng, k)
        arguments = {"x": x, "y": y, "result": np.zeros(1, np.float32), "k": k}
        expected = {"result": sums(np.array([x * y]))}
        return Case(f"k = {k}", arguments, expected, ceil_div(k, BLOCK), BLOCK)

    return [case(k) for k in (5, 1, BLOCK, 300, draw(rng, MIDDLING), draw(rng, LONG))]


def stride_cases(rng: np.random.Generator) -> list[Case]:
    def case(k: int, blocks: int, threads: int) -> Case:
        x, y = matrix(rng, k), matrix(rng, k)
        in_grid = blocks * threads
        busy = blocks if k >= in_grid else 0  # the blocks that must each add to the totals
        return Case(
            f"k = {k}, launched as <<<{blocks}, {threads}>>>",
            {"x": x, "y": y, "sums": np.zeros(2, np.float32), "k": k},
            {"sums": sums(np.array([x * y, x * x]))},
            blocks,
            threads,
            budgets=[
                # Two for each thread, and two for each block that gathers them in shared memory
                Budget("atomics", 2 * (in_grid + blocks), required=True, least=busy),
                # Room for a loop for each sum, with loads that straddle sectors
                Budget("load_sectors", 6 * ceil_div(k, SECTOR) + 4 * in_grid),
            ],
        )

    # In the last, one block alone cannot make as many atomics as there are blocks.
    fixed = [(10, 2, 2), (1, 1, 32), (70, 3, 64), (384, 3, 64), (1000, 2, 32), (2300, 70, 32)]
    return [case(*each) for each in (*fixed, (draw(rng, LONG), draw(rng, (2, 4)), 64))]


def tree_cases(rng: np.random.Generator) -> list[Case]:
    def case(k: int, threads: int) -> Case:
        x, y, blocks = matrix(rng, k), matrix(rng, k), ceil_div(k, threads)
        # One thread that reads every slot makes 32 requests for each warp. A tree makes about 7.
        most = 30 * blocks * ceil_div(threads, WARP)
        tree = [Budget("shared_requests", most, required=True, least=blocks)]
        return Case(
            f"k = {k}, in blocks of {threads} threads",
            {"x": x, "y": y, "partial": unwritten(blocks), "k": k},
            {"partial": sums(in_blocks(x * y, threads))},
            blocks,
            threads,
            budgets=[*forbid("atomics"), *(tree if threads >= BLOCK else [])],
        )

    fixed = [(12, 6), (3, 1), (17, 7), (300, 128), (400, 192), (700, 1024)]
    return [case(*each) for each in (*fixed, (draw(rng, JUST_LONG), draw(rng, (513, 700))))]


def shuffle_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int) -> Case:
        a, blocks = abs(matrix(rng, m, n)), ceil_div(m, ROWS_A_BLOCK)
        shares = a / a.sum(axis=1, keepdims=True, dtype=float)
        return Case(
            f"m = {m}, n = {n}",
            {"a": a, "out": unwritten((m, n)), "m": m, "n": n},
            {"out": Expected(shares, 2 * WARP * EPSILON * shares)},
            blocks,
            BLOCK,
            budgets=[
                *forbid("shared_requests", "atomics"),
                Budget("load_requests", 2 * blocks * ROWS_A_BLOCK, required=True),
            ],
        )

    fixed = [(3, 5), (1, 1), (8, 32), (9, 17), (38, 31)]
    return [case(*each) for each in (*fixed, (draw(rng, JUST_LONG), draw(rng, SHORT)))]


def gemv_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, k: int) -> Case:
        a, x, blocks = matrix(rng, m, k), matrix(rng, k), ceil_div(m, ROWS_A_BLOCK)
        turns = blocks * ROWS_A_BLOCK * ceil_div(k, WARP)  # of all the warps' loops
        return Case(
            f"m = {m}, k = {k}",
            {"a": a, "x": x, "y": unwritten(m), "m": m, "k": k},
            {"y": sums(a * x)},
            blocks,
            BLOCK,
            budgets=[
                *forbid("atomics"),
                # A turn needs two requests, of at most five sectors each.
                Budget("load_requests", 8 * turns, required=True),
                Budget("load_sectors", 12 * turns),
            ],
        )

    fixed = [(3, 5), (1, 1), (8, 64), (7, 33), (2, 700)]
    return [case(*each) for each in (*fixed, *drawn_shapes(rng, (1, 1), JUST_LONG))]


def tiles_of(m: int, n: int) -> int:
    return ceil_div(m, TILE) * ceil_div(n, TILE)


def plan_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int, k: int, blocks: int) -> Case:
        wanted = ceil_div(blocks, tiles_of(m, n))
        length = TILE * ceil_div(k, wanted * TILE)
        return Case(
            f"{label(m, n, k)}, for {blocks} blocks",
            {"m": m, "n": n, "k": k, "blocks": blocks},
            {RESULT: Expected((length, ceil_div(k, length)))},
        )

    fixed = [
        (16, 32, 100, 8),
        (32, 32, 4096, 64),
        (20, 50, 3000, 132),
        (1, 1, 40, 528),
        (16, 16, 161, 10),
        (700, 900, 5000, 528),
    ]
    drawn = [(*shape, draw(rng, (100, 1100))) for shape in drawn_shapes(rng, long=(10**4, 10**6))]
    return [case(*each) for each in (*fixed, *drawn)]


def partial_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int, k: int, length: int) -> Case:
        a, b, starts = matrix(rng, k, m), matrix(rng, k, n), range(0, k, length)
        parts = [product(a[at : at + length].T, b[at : at + length]) for at in starts]
        values = np.array([part.value for part in parts])
        arrays = {"a": a, "b": b, "partial": unwritten(values.shape)}
        return Case(
            f"m = {m}, n = {n}, k = {k}, in slices of {length}",
            arrays | {"m": m, "n": n, "k": k, "length": length},
            {"partial": Expected(values, np.array([part.tolerance for part in parts]))},
            (ceil_div(n, TILE), ceil_div(m, TILE), len(starts)),
            (TILE, TILE),
            budgets=forbid("atomics"),
        )

    # Only a C of one tile has over 511 results here. So in each case that is large enough to judge,
    # a block that takes every slice is the only one at work, which the check refuses.
    fixed = [
        (2, 3, 5, 2),
        (1, 1, 1, 16),
        (16, 16, 48, 16),
        (35, 3, 50, 16),
        (5, 33, 70, 32),
        (17, 18, 9, 16),
    ]
    drawn = (draw(rng, (9, 12)), draw(rng, (13, 15)), draw(rng, JUST_LONG), draw(rng, (60, 100)))
    return [case(*each) for each in (*fixed, drawn)]


def finish_cases(rng: np.random.Generator) -> list[Case]:
    def case(size: int, slices: int, alpha: float, beta: float) -> Case:
        partial = matrix(rng, slices, size)
        c = matrix(rng, size) if beta else unwritten(size)
        old = beta * c if beta else np.zeros(size)
        return Case(
            f"size = {size}, slices = {slices}, alpha = {alpha}, beta = {beta}",
            {"partial": partial, "c": c, "size": size, "slices": slices}
            | {"alpha": alpha, "beta": beta},
            {"c": sums(np.vstack([alpha * partial, old]).T)},
            ceil_div(size, BLOCK),
            BLOCK,
            budgets=forbid("atomics"),
        )

    fixed = [(4, 3, 2.0, 3.0), (1, 1, 1.5, -1.0), (6, 2, 2.0, 0.0), (256, 5, -0.75, 0.5)]
    drawn = [(size, slices, 1.5, -2.5) for size, slices in drawn_shapes(rng, (1, 1), JUST_LONG)]
    return [case(*each) for each in (*fixed, *drawn)]
