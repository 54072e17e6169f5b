"""The cases of the WMMA lesson. A product must be right, and must come from the tensor cores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from course.authoring import (
    JUST_LONG,
    MIDDLING,
    WARP,
    Budget,
    Case,
    Expected,
    Product,
    ceil_div,
    draw,
    label,
    matrix,
    places,
    unwritten,
)

TILE = 16
MMAS = 2  # that the simulator counts for one mma_sync
TOO_MANY = 3  # times the grid's products: at 4, each warp could compute its whole block
FRAGMENT_LOADS = 4 * WARP  # each lane loads its 8 halves in pairs

Shape = tuple[int, int, int]  # (m, n, k)
MakeCase = Callable[[np.ndarray, np.ndarray], Case]  # from A and B


def halves(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    return matrix(rng, rows, cols, dtype=np.float16)


def digits(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """For the first case, which should be easy to read."""
    return rng.integers(1, 10, (rows, cols)).astype(np.float16)


def tensor_case(
    name: str,
    arguments: dict[str, Any],
    task: Product,
    *budgets: Budget,
    side: int = TILE,
    warps: int = 1,
    layouts: dict[str, np.ndarray] | None = None,
) -> Case:
    """A block has `warps` warps, and computes `side` x `side` of C."""
    task = replace(task, a=task.a.astype("f4"), b=task.b.astype("f4"))  # the sums are floats
    (m, k), n = task.a.shape, task.b.shape[1]
    across, down = ceil_div(n, side), ceil_div(m, side)
    for_each_tile = MMAS * ceil_div(k, TILE)
    least = for_each_tile * ceil_div(m, TILE) * ceil_div(n, TILE)
    most = TOO_MANY * for_each_tile * across * down * (side // TILE) ** 2
    products = Budget("tensor_products", most, required=True, least=least)
    return Case(
        name,
        arguments,
        {"c": task.value()},
        (across, down),
        warps * WARP,
        budgets=[products, *budgets],
        facts={"product": task, "every warp works": warps > 1 and min(m, n) >= side},
        layouts=layouts or {},
    )


def tiny_terms_case(make: MakeCase, rng: np.random.Generator, m: int, n: int, k: int) -> Case:
    """A count shows that mma_sync ran, but only its rounding shows that C came from it.

    Each sum has one large term, and three tiny ones that a tensor core drops. An ordinary loop keeps
    them in every other row, whichever way it runs.
    """
    large, tiny = 2.0**14, 2.0**-11  # a quarter of the last bit of `large`
    a, b = np.zeros((m, k), "f2"), np.tile(2 ** rng.integers(0, 8, n), (k, 1)).astype("f2")
    a[0::2, :4] = large, tiny, tiny, tiny
    a[1::2, :4] = tiny, tiny, tiny, large
    case = make(a, b)
    return replace(
        case,
        label=f"{case.label}, with tiny terms",
        expected={"c": Expected(np.tile(large * b[0].astype("f8"), (m, 1)))},
        facts=case.facts | {"tiny terms": True},
    )


def cases_of(make: MakeCase, shapes: Sequence[Shape], rng: np.random.Generator) -> list[Case]:
    (m, n, k), *others = shapes
    first = make(digits(rng, m, k), digits(rng, k, n))
    return [first, *(make(halves(rng, m, k), halves(rng, k, n)) for m, n, k in others)]


def drawn(rng: np.random.Generator, steps: Shape) -> list[Shape]:
    """Tensor cores are slow to simulate, so beside a long side the others fit one tile."""
    short = (2, TILE)
    ranges = [
        (MIDDLING, MIDDLING, MIDDLING),
        (JUST_LONG, short, short),
        (short, JUST_LONG, short),
        (short, short, JUST_LONG),
    ]
    return [
        (draw(rng, m, steps[0]), draw(rng, n, steps[1]), draw(rng, k, steps[2]))
        for m, n, k in ranges
    ]


def bias_case(a: np.ndarray, b: np.ndarray, bias: float = 0.0) -> Case:
    arguments = {"a": a, "b": b, "c": unwritten((TILE, TILE)), "bias": bias}
    task = Product(a, b, beta=bias, c=np.ones((TILE, TILE)))
    return tensor_case(f"bias = {bias:g}", arguments, task)


def bias_cases(rng: np.random.Generator) -> list[Case]:
    return [
        bias_case(digits(rng, TILE, TILE), digits(rng, TILE, TILE), 1000.0),
        bias_case(halves(rng, TILE, TILE), halves(rng, TILE, TILE), -2.5),
        tiny_terms_case(bias_case, rng, TILE, TILE, TILE),
        bias_case(halves(rng, TILE, TILE), halves(rng, TILE, TILE), draw(rng, (1, 999)) / 8),
    ]


def layout_case(
    rng: np.random.Generator, sizes: Sequence[int], a_tile: np.ndarray, b_tile: np.ndarray
) -> Case:
    """The two tiles lie among other numbers, so that a load from the wrong place shows."""
    top, left, p, lda, ldb = sizes
    a, b = digits(rng, top + 2 * TILE, lda).ravel(), digits(rng, left + 2 * TILE, ldb).ravel()
    layouts = {
        "a": places(TILE, TILE, lda, "C", top * lda + p),
        "b": places(TILE, TILE, ldb, "F", left * ldb + p),
    }
    a[layouts["a"]], b[layouts["b"]] = a_tile, b_tile
    arguments = {"a": a, "lda": lda, "b": b, "ldb": ldb, "c": unwritten((TILE, TILE))}
    arguments |= {"top": top, "left": left, "p": p}
    name = f"top = {top}, left = {left}, p = {p}, lda = {lda}, ldb = {ldb}"
    return tensor_case(name, arguments, Product(a_tile, b_tile), layouts=layouts)


def layout_cases(rng: np.random.Generator) -> list[Case]:
    top, left, p = (draw(rng, (16, 96), TILE) for _ in range(3))
    lda, ldb = (p + draw(rng, (16, 160), 8) for _ in range(2))
    fixed = [(0, 0, 0, 24, 32), (16, 32, 0, 40, 24), (32, 0, 16, 48, 56), (16, 48, 32, 72, 48)]
    return [
        *(layout_case(rng, x, digits(rng, TILE, TILE), digits(rng, TILE, TILE)) for x in fixed),
        tiny_terms_case(partial(layout_case, rng, fixed[2]), rng, TILE, TILE, TILE),
        layout_case(
            rng, (top, left, p, lda, ldb), halves(rng, TILE, TILE), halves(rng, TILE, TILE)
        ),
    ]


def along_k_case(a: np.ndarray, b: np.ndarray) -> Case:
    arguments = {"a": a, "b": b, "c": unwritten((TILE, TILE)), "k": len(b)}
    return tensor_case(label(TILE, TILE, len(b)), arguments, Product(a, b))


def along_k_cases(rng: np.random.Generator) -> list[Case]:
    lengths = [32, 16, 48, draw(rng, (64, 400), TILE), draw(rng, JUST_LONG, TILE)]
    *cases, longest = cases_of(along_k_case, [(TILE, TILE, k) for k in lengths], rng)
    return [*cases, tiny_terms_case(along_k_case, rng, TILE, TILE, lengths[3]), longest]


def matmul_case(
    a: np.ndarray, b: np.ndarray, *budgets: Budget, side: int = TILE, warps: int = 1
) -> Case:
    (m, k), n = a.shape, b.shape[1]
    arguments = {"a": a, "b": b, "c": unwritten((m, n)), "m": m, "n": n, "k": k}
    return tensor_case(label(m, n, k), arguments, Product(a, b), *budgets, side=side, warps=warps)


def matmul_cases(
    make: MakeCase, fixed: Sequence[Shape], steps: Shape, rng: np.random.Generator
) -> list[Case]:
    """The `fixed` shapes, then drawn ones whose sides are multiples of `steps`."""
    shapes = drawn(rng, steps)
    return [*cases_of(make, [*fixed, *shapes], rng), tiny_terms_case(make, rng, *shapes[0])]


WHOLE_TILES = [(32, 32, 16), (16, 16, 32), (16, 48, 32), (80, 32, 48)]


def warps_case(a: np.ndarray, b: np.ndarray) -> Case:
    return matmul_case(a, b, side=2 * TILE, warps=4)


def warps_cases(rng: np.random.Generator) -> list[Case]:
    return matmul_cases(warps_case, WHOLE_TILES, (TILE, TILE, TILE), rng)


def gemm_case(
    rng: np.random.Generator, alpha: float, beta: float, a: np.ndarray, b: np.ndarray
) -> Case:
    case, c = warps_case(a, b), matrix(rng, len(a), b.shape[1])
    arguments = case.arguments | {"c": c, "alpha": alpha, "beta": beta}
    name = f"{case.label}, alpha = {alpha:g}, beta = {beta:g}"
    task = Product(a, b, alpha, beta, c.copy())
    return tensor_case(name, arguments, task, side=2 * TILE, warps=4)


def gemm_cases(rng: np.random.Generator) -> list[Case]:
    shapes = drawn(rng, (TILE, TILE, TILE))
    alpha, beta = draw(rng, (9, 40)) / 8, -draw(rng, (9, 40)) / 8
    return [
        *cases_of(partial(gemm_case, rng, 2.0, 3.0), WHOLE_TILES, rng),
        *cases_of(partial(gemm_case, rng, 0.0, 0.5), WHOLE_TILES[:1], rng),
        *cases_of(partial(gemm_case, rng, -0.5, 0.0), WHOLE_TILES[:1], rng),
        *cases_of(partial(gemm_case, rng, alpha, beta), shapes, rng),
        tiny_terms_case(partial(gemm_case, rng, 1.0, 0.0), rng, *shapes[0]),
    ]


def edges_cases(rng: np.random.Generator) -> list[Case]:
    ragged = [(3, 4, 2), (1, 1, 1), (16, 16, 16), (1, 19, 21), (35, 1, 9), (21, 18, 43)]
    return matmul_cases(matmul_case, ragged, (1, 1, 1), rng)


def reuse_case(a: np.ndarray, b: np.ndarray) -> Case:
    (m, k), n = a.shape, b.shape[1]
    steps = m // (2 * TILE) * (n // (2 * TILE)) * (k // TILE)
    return matmul_case(
        a,
        b,
        Budget("shared_requests", 0, required=True),
        Budget("global_loads", 6 * FRAGMENT_LOADS * steps, required=True),
        Budget("global_loads", 4 * FRAGMENT_LOADS * steps),
        side=2 * TILE,
    )


def reuse_cases(rng: np.random.Generator) -> list[Case]:
    fixed = [(32, 32, 16), (64, 32, 48), (32, 96, 64)]
    return matmul_cases(reuse_case, fixed, (2 * TILE, 2 * TILE, TILE), rng)
