"""The plans for one product: on a rung of the ladder, in slices of k, or on tensor cores."""

from typing import NamedTuple

from course.tuned import choices
from course.tuned.launches import (
    Card,
    Given,
    Kernel,
    Launch,
    NeedsCopyError,
    Operand,
    Plan,
    Struct,
    tiles,
)
from course.tuned.tilings import HOPPER_TILING, Tiling

LOWER_RUNGS = {  # the file, the side of a tile, and the threads
    1: ("1_naive.cu", 32, 1024),
    2: ("2_coalesced.cu", 32, 1024),
    3: ("3_tiled.cu", 32, 1024),
    4: ("4_register_tiles.cu", 128, 256),
    5: ("5_vector_loads.cu", 128, 256),
}
PIECE_BYTES, LINE_BYTES = 128, 8  # as in tensor/parts.cuh


class Product(NamedTuple):
    """A and B lie in either order, and C is row-major."""

    a: Operand
    b: Operand
    c: Operand

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.a.shape[0], self.b.shape[1], self.a.shape[1]

    @property
    def problem(self) -> choices.Problem:
        return choices.Problem(*self.shape, self.a.is_column_major, self.b.is_column_major)

    @property
    def orders(self) -> str:
        flags = f"{self.a.is_column_major}, {self.b.is_column_major}"
        return f"Orders<{flags.lower()}>"

    def gemm(self) -> Struct:
        matrices = [member for each in self for member in (each.address, each.ld)]
        return Struct("iiiffPqPqPq", (*self.shape, Given.ALPHA, Given.BETA, *matrices))


def arranged(a: Operand, b: Operand, c: Operand) -> Product:
    if c.is_column_major:
        a, b, c = b.transposed(), a.transposed(), c.transposed()
    for operand in (a, b, c):
        if not (operand.is_row_major or operand.is_column_major):
            raise NeedsCopyError(operand)
    return Product(a, b, c)


def lower_rung(rung: int, a: Operand, b: Operand, c: Operand, _card: Card) -> Plan:
    product = arranged(a, b, c)
    for operand in product:
        if not operand.is_row_major:
            raise NeedsCopyError(operand)
    (m, n, _), (file, side, threads) = product.shape, LOWER_RUNGS[rung]
    launch = Launch(Kernel(f"ladder/{file}"), (tiles(m, side) * tiles(n, side), 1), threads)
    return Plan([launch], [product.gemm()])


def sharers_for(elements: int, slices: int) -> int:
    """How many threads add up each element of C. Where C is large, one each fills the GPU."""
    if slices <= 8 or elements > 2**17:
        return 1
    return 4 if slices <= 32 or elements > 2**14 else 16


def tiled(product: Product, tiling: Tiling, slices: int) -> Plan:
    m, n, k = product.shape
    blocks, parameters = tiling.blocks(m, n), f"{tiling.name}, {product.orders}"
    if slices == 1:
        kernel = Kernel("ladder/6_warp_tiles.cu", f"warp_tiles<{parameters}>(Gemm)")
        return Plan([Launch(kernel, (blocks, 1), tiling.threads)], [product.gemm()])

    length, sharers = tiling.slice_length(k, slices), sharers_for(m * n, slices)
    first = Kernel("long_k/partial_products.cu", f"partial_products<{parameters}>(Gemm, Slices)")
    second = Kernel("long_k/add_partials.cu", f"add_partials<{sharers}>(Gemm, Slices)")
    launches = [
        Launch(first, (blocks, slices), tiling.threads),
        Launch(second, (tiles(m * n, 256 // sharers), 1), 256),
    ]
    arguments = [product.gemm(), Struct("Pii", (Given.SCRATCH, slices, length))]
    return Plan(launches, arguments, [4 * slices * m * n])


def top_rung(a: Operand, b: Operand, c: Operand, card: Card) -> Plan:
    product = arranged(a, b, c)
    _, tiling, slices = choices.best_plain(product.problem, card)
    return tiled(product, tiling, slices)


def on_tensor_cores(product: Product, tiling: Tiling) -> Plan:
    m, n, k = product.shape
    lines_of_a = tiles(m, tiling.rows) * tiling.rows
    lines = lines_of_a + tiles(n, tiling.cols) * tiling.cols
    stage_bytes = (tiling.rows + tiling.cols) * PIECE_BYTES
    parameters = f"<{tiling.name}, {product.orders}>(Gemm, Parts)"
    if tiling == HOPPER_TILING:
        multiply = Kernel("tensor/hopper.cu", f"hopper{parameters}", target="90a")
        shared_bytes = 6 * (stage_bytes + 8)  # each stage has a barrier
    else:
        multiply = Kernel("tensor/multiply.cu", f"multiply{parameters}")
        shared_bytes = 3 * stage_bytes
    split = Kernel("tensor/split.cu", f"split<{product.orders}>(Gemm, Parts)")
    launches = [
        Launch(split, (lines // 8, 1), 512),
        Launch(multiply, (tiling.blocks(m, n), 1), tiling.threads, shared_bytes),
    ]
    parts = Struct("PPii", (Given.SCRATCH, Given.MORE_SCRATCH, lines_of_a, lines))
    scratch_bytes = [tiles(k, 32) * lines * PIECE_BYTES, lines * LINE_BYTES]
    return Plan(launches, [product.gemm(), parts], scratch_bytes)


def tensor_if_it_pays(a: Operand, b: Operand, c: Operand, card: Card) -> Plan:
    """The simulator always splits the floats, since it is there to show how."""
    product = arranged(a, b, c)
    if card.is_simulated or choices.tensor_cores_pay(product.problem, card):
        return on_tensor_cores(product, choices.best_tensor(product.problem, card).tiling)
    return top_rung(a, b, c, card)
