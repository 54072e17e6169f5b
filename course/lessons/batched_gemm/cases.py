"""Cases for the lesson on batched gemm. All matrices hold doubles."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from course.authoring import (
    BLAS_LONG,
    CALL_ALONE,
    LONG,
    MIDDLING,
    NO_LEAK,
    ONE_CALL,
    RESULT,
    SHORT,
    TINY,
    Budget,
    Case,
    Expected,
    Product,
    ceil_div,
    draw,
    drawn_shapes,
    drawn_sizes,
    matrix,
    unwritten,
)

THREADS = 128
POINTER = 8  # bytes
# (count, m, n, k). The last batch needs two blocks of threads.
BATCHES = [(3, 3, 4, 2), (3, 1, 1, 1), (4, 3, 3, 3), (1, 5, 1, 3), (5, 1, 4, 6), (131, 4, 3, 5)]
BEYOND_ONE_BLOCK = (1031, 2, 1, 2)  # a block has at most 1,024 threads
# Ranges of sizes. Each case costs a process, so sides that only cuBLAS loops over are long together.
LONG_ENTRIES = (TINY, BLAS_LONG, BLAS_LONG, BLAS_LONG)
MANY_POINTERS = (260, 300)  # the simulator follows them one at a time


def doubles(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return matrix(rng, *shape, dtype=np.float64)


def label(count: int, m: int, n: int, k: int) -> str:
    return f"{count} of {m}x{k} times {k}x{n}"


def side_by_side(stack: np.ndarray) -> np.ndarray:
    """Column-major entries, one after another, are one wide column-major matrix."""
    return np.asfortranarray(np.hstack(list(stack)))


def entries_of(wide: np.ndarray, columns: int) -> np.ndarray:
    """Where the elements of each entry are in the memory of `side_by_side`."""
    return np.arange(wide.size).reshape(-1, columns, len(wide)).mT


def column_major(a: np.ndarray, b: np.ndarray) -> tuple[Product, np.ndarray]:
    """The task `a @ b`, and a fresh output in which its entries stand side by side."""
    (count, m, _), n = a.shape, b.shape[1]
    places = np.arange(m * count * n).reshape(m, count, n).swapaxes(0, 1)
    return Product(a, b, places=places, order="F"), unwritten((count * n, m), np.float64).T


def host_case(
    title: str, arguments: dict[str, Any], task: Product, budgets: Sequence[Budget], **facts: Any
) -> Case:
    return Case(
        title,
        arguments,
        {"d_c": task.expected(arguments["d_c"])},
        on_device=[name for name in arguments if name.startswith("d_")],
        budgets=budgets,
        facts={"product": task, **facts},
        layouts={"d_a": entries_of(arguments["d_a"], arguments["k"])} if task.order == "F" else {},
    )


def pointer_batches(rng: np.random.Generator, has_kernel: bool) -> list[Sequence[int]]:
    if not has_kernel:
        return [*BATCHES, *drawn_sizes(rng, (MANY_POINTERS, TINY, TINY, TINY), LONG_ENTRIES)]
    long_sides = [(TINY, LONG, TINY, TINY), (TINY, TINY, LONG, TINY), (TINY, TINY, TINY, LONG)]
    return [*BATCHES, BEYOND_ONE_BLOCK, *drawn_sizes(rng, *long_sides)]


def pointer_cases(rng: np.random.Generator, picks_name: str) -> list[Case]:
    """No stride reaches the picked entries, so these need pointer arrays."""
    cases, has_kernel = [], picks_name == "d_picks"
    for count, m, n, k in pointer_batches(rng, has_kernel):
        pool, b = doubles(rng, count + 1, m, k), doubles(rng, k, n)
        picks = np.array([count, *rng.permutation(count - 1)], np.int32)
        task, c = column_major(pool[picks], b)
        arrays = {"d_a": side_by_side(pool), picks_name: picks, "d_b": np.asfortranarray(b)}
        arguments = {**arrays, "d_c": c, "m": m, "n": n, "k": k, "count": count}
        # The simulator's Thrust copies from the host, so both limits leave room for it.
        copying = (
            Budget("bytes_copied", POINTER * count, required=True)
            if has_kernel
            else Budget("copies", 10)
        )
        room = Budget("bytes_allocated", 8 * POINTER * count, required=True)
        budgets = [ONE_CALL, room, copying, NO_LEAK]
        cases.append(host_case(label(count, m, n, k), arguments, task, budgets, pool=pool))
    return cases


def stride_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for count, m, n, k in [
        *BATCHES,
        *drawn_sizes(rng, (BLAS_LONG, TINY, TINY, SHORT), LONG_ENTRIES),
    ]:
        task, c = column_major(doubles(rng, count, m, k), doubles(rng, k, n))
        arrays = {"d_a": side_by_side(task.a), "d_b": np.asfortranarray(task.b), "d_c": c}
        arguments = {**arrays, "m": m, "n": n, "k": k, "count": count}
        cases.append(host_case(label(count, m, n, k), arguments, task, CALL_ALONE))
    return cases


def drawn_gap(rng: np.random.Generator) -> int:
    has_gap, gap = draw(rng, (0, 1)), draw(rng, (1, 9))
    return gap if has_gap else 0


def drawn_layouts(rng: np.random.Generator) -> Iterator[tuple[str, int, int, int, int, int, int]]:
    """Half of them have gaps, by chance, so that the order of the answers cannot be learnt."""
    single = drawn_sizes(rng, ((1, 1), MIDDLING, SHORT), (MIDDLING, (1, 1), SHORT))
    for count, m, k in [*drawn_shapes(rng), *single]:
        gap, other_gap = drawn_gap(rng), drawn_gap(rng)
        row, height = k + draw(rng, (0, 9)), m + other_gap
        yield "row-major", count, m, k, m * row + gap, row, 1
        yield "column-major, in one tall matrix", count, m, k, height, 1, count * height


def layout_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for layout, count, m, k, entry_step, row_step, column_step in [
        ("row-major", 4, 3, 2, 6, 2, 1),
        ("column-major", 4, 3, 2, 6, 1, 3),
        ("column-major, in one tall matrix", 4, 3, 2, 3, 1, 12),
        ("row-major, with padded rows", 5, 2, 3, 8, 4, 1),
        ("row-major, with gaps between entries", 5, 2, 3, 8, 3, 1),
        ("column-major, with gaps in one tall matrix", 3, 3, 5, 4, 1, 12),
        ("row-major, side by side", 3, 2, 4, 4, 12, 1),
        ("column-major, single columns", 6, 5, 1, 5, 1, 5),
        ("column-major, single rows", 6, 1, 5, 5, 1, 1),
        ("column-major, a single entry", 1, 3, 2, 6, 1, 3),
        ("a single number", 1, 1, 1, 1, 1, 1),
        *drawn_layouts(rng),
    ]:
        steps = {"entry_step": entry_step, "row_step": row_step, "column_step": column_step}
        starts = np.add.outer(np.arange(count) * entry_step, np.arange(m) * row_step)
        even = len(set(np.diff(starts.ravel()))) <= 1
        arguments = {"count": count, "m": m, "k": k, **steps}
        shown = ", ".join(f"{name} = {value}" for name, value in arguments.items())
        cases.append(Case(f"{layout} ({shown})", arguments, {RESULT: Expected(even)}))
    return cases


def fold_cases(rng: np.random.Generator) -> list[Case]:
    """The heights differ, so no batched call can stand in for the fold."""
    cases = []
    many = [draw(rng, (1, 9)) for _ in range(draw(rng, BLAS_LONG))]
    tall = [draw(rng, sizes) for sizes in (SHORT, BLAS_LONG, TINY)]
    for heights, n, k in [
        ([2, 1, 3], 4, 2),
        ([1], 1, 1),
        ([3, 3, 3, 3], 3, 3),
        ([4, 7], 1, 5),
        ([1, 2], 6, 4),
        ([5, 1, 12, 3, 8, 2], 7, 11),
        (many, draw(rng, SHORT), draw(rng, SHORT)),
        (tall, draw(rng, BLAS_LONG), draw(rng, BLAS_LONG)),
    ]:
        task = Product(doubles(rng, sum(heights), k), doubles(rng, k, n))
        arrays = {"d_a": task.a, "d_b": task.b, "d_c": unwritten((sum(heights), n), np.float64)}
        sizes = {"heights": np.array(heights, np.int32), "n": n, "k": k, "count": len(heights)}
        shown = (
            heights if len(heights) < 10 else f"of {len(heights)} entries, {sum(heights)} in all"
        )
        title = f"heights {shown}, and B is {k}x{n}"
        cases.append(host_case(title, arrays | sizes, task, CALL_ALONE))
    return cases


def kernel_cases(rng: np.random.Generator) -> list[Case]:
    cases, side = [], (5, 16)  # B has to fit in shared memory
    drawn = drawn_sizes(
        rng, (SHORT, SHORT, side, side), (LONG, TINY, TINY, TINY), (TINY, LONG, TINY, TINY)
    )
    for count, m, n, k in [*BATCHES, (85, 3, 3, 3), (9, 7, 16, 13), (2, 3, 11, 16), *drawn]:
        task, c = column_major(doubles(rng, count, m, k), doubles(rng, k, n))
        arrays = {"a": side_by_side(task.a), "b": np.asfortranarray(task.b), "c": c}
        blocks = ceil_div(count * m, THREADS)
        threads, share_of_b = blocks * THREADS, ceil_div(k * n, THREADS)
        cases.append(
            Case(
                label(count, m, n, k),
                {**arrays, "m": m, "n": n, "k": k, "count": count},
                {"c": task.expected(c)},
                blocks,
                THREADS,
                budgets=[
                    Budget("global_loads", threads * (k + share_of_b)),
                    Budget("global_loads", threads * (k * n + share_of_b), required=True),
                ],
                facts={"product": task},
                layouts={"a": entries_of(arrays["a"], k)},
            )
        )
    return cases


def group_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for groups, count, m, n, k in [
        (2, 2, 2, 4, 3),
        (1, 1, 1, 1, 1),
        (3, 4, 3, 3, 3),
        (4, 3, 1, 5, 2),
        (3, 1, 4, 1, 6),
        (5, 7, 3, 4, 6),
        *drawn_sizes(
            rng,
            (BLAS_LONG, TINY, TINY, TINY, TINY),
            (TINY, BLAS_LONG, TINY, TINY, TINY),
            (TINY, TINY, BLAS_LONG, TINY, TINY),
            (TINY, TINY, TINY, BLAS_LONG, BLAS_LONG),
        ),
    ]:
        task = Product(doubles(rng, groups, count * m, k), doubles(rng, groups, k, n))
        c = unwritten((groups, count * m, n), np.float64)
        sizes = {"m": m, "n": n, "k": k, "count": count, "groups": groups}
        arguments = {"d_a": task.a, "d_b": task.b, "d_c": c, **sizes}
        cases.append(host_case(f"{groups} x {label(count, m, n, k)}", arguments, task, CALL_ALONE))
    return cases
