"""The plans for a batch with a shared B."""

import math

from course.blas.datatypes import BY_CODE
from course.tuned import products
from course.tuned.launches import Card, Given, Kernel, Launch, Operand, Plan, Struct, tiles

GROUP_BYTES = 32 * 1024  # of shared memory; any more, and too few blocks fit on a multiprocessor
SMALL_SIDE, MEDIUM_SIDE = 32, 128
SQUARE_BYTES = 8 * 8 * 8  # of B, as doubles
FAST_AT_DOUBLES = (80, 90, 100)  # the compute capabilities with quick tensor cores for doubles


def best_group(m: int, n: int, k: int, itemsize: int) -> tuple[int, int]:
    """How many matrices and threads a block should have, so that the fewest threads lack rows."""
    row_bytes = max(n, k) * itemsize
    rows_a_thread = 2 if row_bytes >= 32 else 8  # a few short rows would be too little to move
    # A group's part of A, and of C, must be a whole number of 16-byte vectors.
    multiple = 16 // math.gcd(16, m * k * itemsize, m * n * itemsize)
    matrices_for = {}  # by the number of threads
    for threads in (128, 96, 64):
        matrices = threads * rows_a_thread // m
        matrices -= matrices % multiple
        if matrices * m * row_bytes <= GROUP_BYTES:
            matrices_for[threads] = matrices
    best = max(matrices_for, key=lambda threads: matrices_for[threads] / threads)
    return matrices_for[best], best


def small(count: int, m: int, n: int, k: int, itemsize: int) -> Launch:
    kind, (group, threads) = BY_CODE[f"f{itemsize}"].c_name, best_group(m, n, k, itemsize)
    instance = f"shared_b_small<{kind}, {m}, {n}, {k}, {group}, {threads}>(Batch<{kind}>)"
    return Launch(Kernel("shared_b/small.cu", instance), (tiles(count, group), 1), threads)


def medium(rows: int, n: int, k: int, itemsize: int, card: Card) -> Launch:
    kind, strips = BY_CODE[f"f{itemsize}"].c_name, tiles(n, 8)
    instance = f"shared_b_medium<{kind}, {strips}>(Batch<{kind}>)"
    kernel = Kernel("shared_b/medium.cu", instance, "90" if card.capability >= 90 else "")
    blocks = min(card.processors, tiles(rows, 128))  # a block's 8 warps take 16 rows each
    return Launch(kernel, (blocks, 1), 256, tiles(k, 8) * strips * SQUARE_BYTES)


def large(rows: int, n: int, itemsize: int) -> Launch:
    kind, threads, tall, wide = BY_CODE[f"f{itemsize}"].c_name, 128, 4, 16
    kernel = Kernel("shared_b/large.cu", f"shared_b_large<{kind}, {tall}, {wide}>(Batch<{kind}>)")
    return Launch(kernel, (tiles(rows, threads * tall) * tiles(n, wide), 1), threads)


def has_even_rows(batch: Operand) -> bool:
    return batch.steps[0] == batch.shape[1] * batch.steps[1]


def as_single_rows(batch: Operand) -> Operand:
    (count, m, length), (_, down, across) = batch.shape, batch.steps
    return batch._replace(shape=(count * m, 1, length), steps=(down, down, across))


def as_one_matrix(rows: Operand) -> Operand:
    return rows._replace(shape=rows.shape[::2], steps=rows.steps[::2])


def batch_struct(a: Operand, b: Operand, c: Operand) -> Struct:
    scalars = "ff" if a.itemsize == 4 else "dd"
    members: list[float | Given] = [*c.shape, b.shape[0], Given.ALPHA, Given.BETA]
    members += [a.address, *a.steps, b.address, 0, *b.steps, c.address, *c.steps]
    return Struct(f"iiii{scalars}PqqqPqqqPqqq", members)


def shared_b(a: Operand, b: Operand, c: Operand, card: Card) -> Plan:
    # Evenly spaced rows, as in a row-major batch, can each be a matrix of their own.
    if has_even_rows(a) and has_even_rows(c):
        a, c = as_single_rows(a), as_single_rows(c)
    (count, m, n), k, itemsize = c.shape, b.shape[0], c.itemsize
    can_use_medium = k > 0 and max(n, k) <= MEDIUM_SIDE and card.capability in FAST_AT_DOUBLES
    # It is also the quicker for the largest small doubles, if their rows are whole sectors.
    prefers_medium = can_use_medium and itemsize == 8 and {n, k} <= {28, 32}
    if k > 0 and max(m, n, k) <= SMALL_SIDE and not prefers_medium:
        launch = small(count, m, n, k, itemsize)
    elif can_use_medium:
        launch = medium(count * m, n, k, itemsize, card)
    elif m == 1 and itemsize == 4:  # the rows make one tall product
        return products.top_rung(as_one_matrix(a), b, as_one_matrix(c), card)
    else:
        launch = large(count * m, n, itemsize)
    return Plan([launch], [batch_struct(a, b, c)])
