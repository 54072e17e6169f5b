"""The cases. An array in `on_device` reaches the answer as a CuPy array, with the strides it has here."""

import sys
from collections.abc import Sequence

import numpy as np

from course.authoring import (
    BLAS_LONG,
    CALL_ALONE,
    JUST_LONG,
    LONG,
    MAX_THREADS,
    MIDDLING,
    ONE_CALL,
    RESULT,
    SHORT,
    TINY,
    Budget,
    Case,
    Expected,
    Product,
    drawn_sizes,
    forbid,
    label,
    matrix,
    product,
)

FLOAT_BYTES, EPSILON = 4, float(np.finfo(np.float32).eps)
IN_FLOATS = {"result_dtype": np.float32}
SMALL_SIDE = (2, 16)  # of an entry of a batch
ONE_LAUNCH = Budget("launches", 1, required=True, least=1)


def by_a_raw_kernel(elements: int) -> list[Budget]:
    """Only a raw kernel's stores are counted, so CuPy's own arithmetic cannot stand in for one."""
    stores = Budget("global_stores", sys.maxsize, required=True, least=elements)
    return [stores, *forbid("blas_calls", "bytes_read_back")]


def kernel_shapes(rng: np.random.Generator) -> list[list[int]]:
    """Each is m, n and k. The starters have the grid and the loop, so one long case is enough."""
    return [[2, 4, 3], [19, 35, 7], *drawn_sizes(rng, (SHORT,) * 3, (JUST_LONG, TINY, TINY))]


def scalar_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int, k: int, alpha: float) -> Case:
        a, b = matrix(rng, m, k), matrix(rng, k, n)
        return Case(
            f"{label(m, n, k)}, alpha = {alpha}",
            {"a": a, "b": b, "alpha": alpha},
            {RESULT: Product(a, b, alpha).value()},
            on_device=["a", "b"],
            budgets=[*by_a_raw_kernel(m * n), ONE_LAUNCH],
        )

    alphas = [0.5, 3, -0.1, 1.7]
    return [case(m, n, k, x) for (m, n, k), x in zip(kernel_shapes(rng), alphas, strict=True)]


def promotion_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int) -> Case:
        x = matrix(rng, m, n)
        mean = x.mean(axis=0, dtype=np.float64)
        centred, sizes = x - mean, abs(x) + abs(x).mean(axis=0)
        tolerance = 4 * (m + 4) * EPSILON * (sizes.T @ sizes) / m
        # In a tall case, the arrays of x's shape dwarf the others. Two of floats fit, and no more.
        room = [Budget("bytes_allocated", 11 * x.nbytes // 4)] if m >= LONG[0] else []
        return Case(
            f"{m} rows of {n}",
            {"x": x},
            {RESULT: Expected(centred.T @ centred / m, tolerance)},
            on_device=["x"],
            budgets=[*forbid("bytes_read_back"), *room],
            facts=IN_FLOATS,
        )

    drawn = drawn_sizes(rng, (MIDDLING, SHORT), (LONG, (8, 12)))
    return [case(m, n) for m, n in [[4, 3], *drawn]]


def block_of(rng: np.random.Generator, rows: int, columns: int, spare: int) -> np.ndarray:
    """A view into a row-major array that has `spare` more columns."""
    return matrix(rng, rows + 2, columns + spare)[1:-1, 1 : 1 + columns]


def stored_as(rng: np.random.Generator, rows: int, columns: int, way: str) -> np.ndarray:
    if way == "a block":
        return block_of(rng, rows, columns, 3)
    dtype = np.float64 if way.endswith("doubles") else np.float32
    if way.startswith("transposed"):
        return matrix(rng, columns, rows, dtype=dtype).T
    return matrix(rng, rows, columns, dtype=dtype)


def order_cases(rng: np.random.Generator) -> list[Case]:
    def case(shape: Sequence[int], a_is: str, b_is: str) -> Case:
        m, n, k = shape
        a, b = stored_as(rng, m, k, a_is), stored_as(rng, k, n, b_is)
        unfit = [x for x in (a, b) if x.dtype != np.float32 or not x.flags.c_contiguous]
        room = FLOAT_BYTES * (m * n + sum(x.size for x in unfit))
        return Case(
            f"{label(m, n, k)}, a is {a_is}, b is {b_is}",
            {"a": a, "b": b},
            {RESULT: product(a, b, np.float32)},
            on_device=["a", "b"],
            budgets=[*by_a_raw_kernel(m * n), Budget("bytes_allocated", room)],
        )

    small, ragged, short, long = kernel_shapes(rng)
    return [
        case(small, "transposed doubles", "floats"),
        case([3, 2, 5], "floats", "transposed doubles"),
        case(ragged, "a block", "transposed floats"),
        case([5, 7, 6], "floats", "floats"),
        case(short, "transposed floats", "a block"),
        case(long, "doubles", "doubles"),
    ]


def view_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int, k: int) -> Case:
        # The three leading dimensions differ, so that none can stand in for another.
        lds = max(n, k) + 1 + rng.permutation(4)
        shapes = {"a": (m, k), "b": (k, n), "c": (m, n)}
        views = {
            name: block_of(rng, rows, columns, int(ld) - columns)
            for (name, (rows, columns)), ld in zip(shapes.items(), lds, strict=False)
        }
        return Case(
            label(m, n, k),
            views,
            {"c": product(views["a"], views["b"])},
            on_device=list(views),
            budgets=[*by_a_raw_kernel(m * n), ONE_LAUNCH, *forbid("bytes_allocated")],
        )

    return [case(m, n, k) for m, n, k in kernel_shapes(rng)]


def copy_cases(rng: np.random.Generator) -> list[Case]:
    def case(n: int, steps: int) -> Case:
        # A heavy diagonal makes x settle slowly, so that every step shows in the result.
        a = abs(matrix(rng, n, n)) + np.diag(n * abs(matrix(rng, n)))
        x = abs(matrix(rng, n))
        result = x.astype(np.float64)
        for _ in range(steps):
            result = a @ result
            result /= result.max()
        return Case(
            f"{n}x{n}, {steps} steps",
            {"a": a, "x": x, "steps": steps},
            {RESULT: Expected(result, 2 * steps * (n + 4) * EPSILON * result)},
            on_device=["x"],
            budgets=[*forbid("bytes_read_back"), Budget("bytes_copied", a.nbytes, required=True)],
        )

    drawn = drawn_sizes(rng, (SHORT, (5, 12)), (BLAS_LONG, TINY))
    # In 40 steps, an x that is not scaled on the way overflows.
    return [case(n, steps) for n, steps in [[3, 2], [6, 40], *drawn]]


def gemm_cases(rng: np.random.Generator) -> list[Case]:
    def case(m: int, n: int, k: int, rate: float) -> Case:
        w, x, e = matrix(rng, m, n), matrix(rng, k, m), matrix(rng, k, n)
        return Case(
            f"w is {m}x{n}, x is {k}x{m}, rate = {rate}",
            {"w": w, "x": x, "e": e, "rate": rate},
            {"w": Product(x.T, e, -rate, 1, w).value()},
            on_device=["w", "x", "e"],
            budgets=CALL_ALONE,
        )

    drawn = drawn_sizes(rng, (MIDDLING,) * 3, (SHORT, SHORT, BLAS_LONG))
    return [case(2, 4, 3, 0.5), case(5, 5, 5, 2.0), *(case(m, n, k, 0.1) for m, n, k in drawn)]


def batch_of(rng: np.random.Generator, shape: Sequence[int], axes: Sequence[int]) -> np.ndarray:
    """A batch with no gaps. `axes` lists its axes from the longest stride to the shortest."""
    return matrix(rng, *(shape[axis] for axis in axes)).transpose(np.argsort(axes))


def fold_cases(rng: np.random.Generator) -> list[Case]:
    def case(count: int, m: int, n: int, k: int) -> Case:
        b, a = matrix(rng, m, k), batch_of(rng, (count, k, n), (0, 2, 1))
        return Case(
            f"{count} of {label(m, n, k)}",
            {"b": b, "a": a},
            {RESULT: product(b, a)},
            on_device=["a", "b"],
            budgets=[ONE_CALL, *forbid("launches", "copies")],
        )

    drawn = drawn_sizes(rng, (SHORT,) * 4, (LONG, TINY, TINY, TINY))
    return [case(*sizes) for sizes in [[2, 4, 5, 3], [4, 3, 3, 3], *drawn]]


def kernel_cases(rng: np.random.Generator) -> list[Case]:
    def batch(count: int, m: int, k: int, way: str) -> np.ndarray:
        if way == "sliced":
            return matrix(rng, 2 * count, m + 1, 2 * k + 3)[::2, 1:, 1 : 2 * k : 2]
        axes = {"row-major": (0, 1, 2), "column-major": (0, 2, 1), "interleaved": (1, 2, 0)}
        return batch_of(rng, (count, m, k), axes[way])

    def case(sizes: Sequence[int], way: str) -> Case:
        count, m, n, k = sizes
        a, b = batch(count, m, k, way), matrix(rng, k, n)
        room = Budget("bytes_allocated", FLOAT_BYTES * count * m * n + 64, required=True)
        threads = Budget("threads", MAX_THREADS * count, required=True)
        return Case(
            f"{count} of {label(m, n, k)}, {way}",
            {"a": a, "b": b},
            {RESULT: product(a, b)},
            on_device=["a", "b"],
            budgets=[*by_a_raw_kernel(count * m * n), ONE_LAUNCH, room, threads],
            facts=IN_FLOATS,
        )

    short, long = drawn_sizes(rng, (SHORT, *[SMALL_SIDE] * 3), (JUST_LONG, TINY, TINY, TINY))
    return [
        case([2, 3, 5, 4], "column-major"),
        case([3, 4, 2, 5], "row-major"),
        case([5, 16, 16, 16], "sliced"),
        case(short, "interleaved"),
        case(long, "sliced"),
    ]
