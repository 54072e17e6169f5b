"""Making it fast. Every exercise wants a right result first, and then low counts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from course.authoring import (
    JUST_LONG,
    LONG,
    MATMUL,
    MIDDLING,
    RESULT,
    WARP,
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
    draw,
    drawn_shapes,
    gives,
    label,
    matrix,
    output_cells,
    overspends,
    product,
    unwritten,
)
from course.authoring.diagnoses import common, products
from course.authoring.diagnoses.tiles import NOT_TILED, TILE_FINDINGS

from .accesses import (
    ALIGNMENT,
    BANKS,
    CONFLICTS,
    FLOAT4,
    MISALIGNED,
    NARROW_LOADS,
    RUN_SECTORS,
    SCATTERED_LOADS,
)

SIDE, STEP, THREADS = 64, 16, 16  # of a register-tiled block
# (m, n, k). In some, k is a multiple of 4, so that every row starts where a float4 may.
SHAPES = [
    (3, 4, 2), (1, 1, 1), (1, 70, 17), (67, 1, 35), (18, 21, 20), (125, 62, 64), (65, 130, 46),
]  # fmt: skip
FAR_TOO_MANY = 16  # times the shared reads that are needed
FLOATS_IN_SECTOR = 8


def shapes(rng: np.random.Generator) -> list[tuple[int, ...]]:
    return [*SHAPES, *drawn_shapes(rng, long=JUST_LONG)]


def coalesce_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for m, n, k in shapes(rng):
        a, b = np.asfortranarray(matrix(rng, m, k)), np.asfortranarray(matrix(rng, k, n))
        sectors = ceil_div(m, WARP) * n * k * (RUN_SECTORS + 1)
        cases.append(
            Case(
                label(m, n, k),
                {"a": a, "b": b, "c": unwritten((n, m)).T, "m": m, "n": n, "k": k},
                {"c": product(a, b)},
                (ceil_div(n, WARP), ceil_div(m, WARP)),
                (WARP, WARP),
                budgets=[Budget("load_sectors", sectors, required=True)],
                facts={"product": Product(a, b, order="F")},
            )
        )
    return cases


def writes_only_diagonals(trial: Trial) -> bool:
    """Are just those elements written that lie on the diagonal of their block's tile?"""
    is_written = output_cells(trial) != Cell.UNWRITTEN
    rows, cols = np.indices(is_written.shape)
    return np.array_equal(is_written, rows % WARP == cols % WARP)


COALESCE = Exercise(
    "fast-coalesce",
    "Coalesce the loads",
    MATMUL,
    coalesce_cases,
    [
        Misconception(
            "one-index-twice",
            "The row and the column come from the same thread index",
            "So a block writes only the diagonal of its tile. One of them needs `threadIdx.x`, and the "
            "other `threadIdx.y`.",
            writes_only_diagonals,
            everywhere=True,
        ),
        common.AXES_SWAPPED,
        products.OTHER_ORDER,
        common.UNGUARDED_STORE,
        common.OUTPUTS_COLLIDE,
        products.EDGES_UNWRITTEN,
        overspends(
            "not-coalesced",
            "The answer is right, but a warp's loads are scattered",
            "The threads of a warp differ in `threadIdx.x`. In a column-major matrix, neighbours in a "
            "row are a whole column apart, so each of them costs a sector of its own.",
            "load_sectors",
        ),
    ],
    [
        "Which elements of a column-major matrix are next to each other in memory?",
        "The threads of a warp differ in `threadIdx.x`. Should that take them along a row, or down a "
        "column? The grid is as it was: does `blockIdx` need to change?",
    ],
    "The rule is not that x is the column: it is that `threadIdx.x` follows memory. Now a warp reads 32 "
    "neighbours in A, and all its threads share one element of B.",
    points=2,
)


def roof(
    rows: float, cols: float, itemsize: float, bandwidth: float, peak: float, flops: float = 2
) -> Expected:
    limit = min(peak, bandwidth * flops * rows * cols / ((rows + cols) * itemsize))
    return Expected(limit, 1e-6 * limit)


def drawn_roofs(rng: np.random.Generator) -> list[tuple[int, int, int, float, float]]:
    """Tiles with a short side stay below a high peak, and a large tile reaches a low one."""
    tiles = [(*shape, draw(rng, (200, 900))) for shape in drawn_shapes(rng, (1, 1))]
    tiles.append((draw(rng, LONG), draw(rng, LONG), draw(rng, (10, 60))))
    return [
        (rows, cols, 2 ** draw(rng, (1, 3)), draw(rng, (5, 50)) / 10, float(peak))
        for rows, cols, peak in tiles
    ]


def roofline_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for rows, cols, itemsize, bandwidth, peak in [
        (16, 16, 4, 3.0, 61.4), (1, 1, 4, 3.0, 61.4), (1, 64, 4, 0.9, 20.0),
        (48, 20, 8, 2.0, 30.0), (128, 96, 4, 3.0, 61.4), (64, 32, 2, 0.5, 7.0),
        *drawn_roofs(rng),
    ]:  # fmt: skip
        cases.append(
            Case(
                f"{rows}x{cols} outputs of {itemsize} bytes, {bandwidth} TB/s, {peak} TFLOP/s",
                {
                    "rows": rows,
                    "cols": cols,
                    "itemsize": itemsize,
                    "bandwidth": bandwidth,
                    "peak": peak,
                },
                {RESULT: roof(rows, cols, itemsize, bandwidth, peak)},
            )
        )
    return cases


def roof_with(**changes: float) -> Callable[[Trial], Expected]:
    return lambda trial: roof(**(trial.case.arguments | changes))


def takes_higher_limit(trial: Trial) -> Expected:
    by_loads = roof_with(peak=np.inf)(trial)
    return by_loads if by_loads.value > trial["peak"] else Expected(trial["peak"])


ROOFLINE = Exercise(
    "fast-roofline",
    "Find the speed limit",
    "def speed_limit(rows, cols, itemsize, bandwidth, peak)",
    roofline_cases,
    [
        gives(
            "no-flat-roof", "The limit goes above the peak",
            "However fast the numbers arrive, the arithmetic takes its own time. The lower limit holds.",
            roof_with(peak=np.inf),
        ),
        gives(
            "one-flop", "A multiply-add is counted as one operation",
            "It is one instruction, but published rates count its multiply and its add.",
            roof_with(flops=1),
        ),
        gives(
            "elements-not-bytes", "The traffic is counted in elements",
            "Bandwidth is in bytes a second, and each element is `itemsize` bytes.",
            roof_with(itemsize=1),
        ),
        gives(
            "always-float", "Every element is taken to be 4 bytes",
            "A double is 8 bytes, which halves the intensity. Use `itemsize`.",
            roof_with(itemsize=4),
        ),
        gives(
            "higher-limit", "The higher of the two limits is returned",
            "A kernel must keep to both limits, so the lower one holds.",
            takes_higher_limit,
        ),
        gives(
            "no-bandwidth", "The intensity is taken for a speed",
            "It is in FLOPs for each byte. The level's bytes a second turn that into FLOPs a second.",
            roof_with(bandwidth=1),
        ),
        gives(
            "times-itemsize", "The intensity is multiplied by `itemsize`",
            "`a / b * c` means `(a / b) * c`. Work out the bytes first, and then divide by them.",
            lambda trial: roof_with(itemsize=1 / trial["itemsize"])(trial),
        ),
    ],
    [
        "For one value of p, how many elements of A and B does the block load? How many sums grow?",
        "Follow the four steps of the worked example, with the arguments in place of its numbers. How "
        "many FLOPs is a multiply-add? Which limit holds when the loads allow more than the peak?",
    ],
    "Work grows with a tile's area, and traffic with its edge. So large, square tiles are best: a T x T "
    "tile of floats has an intensity of T / 4, whatever k is.",
)  # fmt: skip


def lines_loaded(m: int, n: int) -> int:
    """Each block loads SIDE rows of A, and as many columns of B."""
    blocks = ceil_div(m, SIDE) * ceil_div(n, SIDE)
    return blocks * 2 * SIDE


def tile_elements(m: int, n: int, k: int) -> int:
    """What all the blocks load together, with room for steps twice as long as the lesson's."""
    long_step = 2 * STEP
    padded_k = ceil_div(k, long_step) * long_step
    return lines_loaded(m, n) * padded_k


def register_case(
    a: np.ndarray, b: np.ndarray, second: dict[str, np.ndarray], *more: Budget
) -> Case:
    """`second` is the argument that holds B."""
    (m, k), n = a.shape, b.shape[1]
    elements = tile_elements(m, n, k)
    # Each element of a tile is stored once, and read by the 16 threads of one row or column.
    requests = elements * (1 + THREADS) // WARP
    return Case(
        label(m, n, k),
        {"a": a, **second, "c": unwritten((m, n)), "m": m, "n": n, "k": k},
        {"c": product(a, b)},
        (ceil_div(n, SIDE), ceil_div(m, SIDE)),
        (THREADS, THREADS),
        budgets=[
            Budget("global_loads", elements, required=True),
            Budget("shared_requests", requests * 5 // 4),
            Budget("shared_requests", requests * FAR_TOO_MANY, required=True),
            *more,
        ],
        facts={"product": Product(a, b)},
    )


def register_cases(rng: np.random.Generator) -> list[Case]:
    pairs = [(matrix(rng, m, k), matrix(rng, k, n)) for m, n, k in shapes(rng)]
    return [register_case(a, b, {"b": b}) for a, b in pairs]


def last_product(trial: Trial) -> np.ndarray:
    """The product for the last p of the last step. It is all zeros if that step is padded."""
    a, b = trial["a"], trial["b"] if "b" in trial.case.arguments else trial["bt"].T
    return np.asarray(np.outer(a[:, -1], b[-1]) * (trial["k"] % STEP == 0))


# Here a tile has more elements than the block has threads, so the usual advice does not fit.
TILE_OVERRUN = (
    "A tile holds only this block's part of the matrix, and only this step's part of k. So its indices "
    "come from `tx`, `ty` and the place in the step, and not from a row or column of the whole matrix."
)

REGISTER_MISTAKES = [
    *(
        replace(each, explanation=TILE_OVERRUN) if each.name == "tile-overrun" else each
        for each in TILE_FINDINGS
    ),
    gives(
        "sums-overwritten",
        "Each sum holds only its last product",
        "A sum must gain a product for every p, with `+=`. Where the last step is padded with zeros, "
        "the last product is 0.",
        last_product,
    ),
    products.last_tile_dropped(STEP),
    products.EDGES_UNWRITTEN,
    overspends(*NOT_TILED),
    overspends(
        "far-too-many-reads",
        "The answer is right, but it reads shared memory far too often",
        "Does the loop over the steps stop at k? And does each thread compute only its own 16 outputs?",
        "shared_requests",
        factor=FAR_TOO_MANY,
    ),
    overspends(
        "operands-reread",
        "The answer is right, but it reads shared memory too often",
        "Sixteen multiply-adds need only 4 values of A and 4 of B. Make p the outermost of the three "
        "loops, copy those 8 values to local variables, and leave out any test: the tiles are padded.",
        "shared_requests",
    ),
]

REGISTERS = Exercise(
    "fast-registers",
    "Tile the registers",
    MATMUL,
    register_cases,
    REGISTER_MISTAKES,
    [
        "For one p, which elements of `as` do this thread's four rows need? Which of `bs` do its columns need?",
        "A thread's rows are 16 apart, and so are its columns. If it first copies those eight values to "
        "two small arrays, which pairs are then multiplied?",
        "Each sum gains its row's value times its column's, so the loop over p goes outside the loops "
        "over the sums. The comment on `sum` says where each is stored. Do all 16 of those elements "
        "always exist?",
    ],
    "It is tiling again, one level down: shared memory saves global loads, and registers save shared "
    "reads. With 8 x 8 outputs it would be 16 reads for 64 multiply-adds, but a thread has at most 255 "
    "registers, and the more it uses, the fewer threads run at once.",
    points=3,
)


def gemm_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    whole_steps = (draw(rng, MIDDLING), draw(rng, MIDDLING), draw(rng, (80, 160), STEP))
    for m, n, k in [*shapes(rng), whole_steps]:
        a, bt = matrix(rng, m, k), matrix(rng, n, k)
        budgets = [Budget("bank_conflicts", 0)]
        if k % 4 == 0:
            wide_loads = tile_elements(m, n, k) // (4 * WARP)
            budgets.append(Budget("load_requests", wide_loads))
        if k % STEP == 0:
            # Of whole tiles, since an answer may load the last row again for those past the edge.
            budgets.append(Budget("load_sectors", lines_loaded(m, n) * k // FLOATS_IN_SECTOR))
        cases.append(register_case(a, bt.T, {"bt": bt}, *budgets))
    return cases


def with_sizes_of_b(trial: Trial) -> np.ndarray:
    """The result if `load4` is told that `bt` has k rows of n."""
    n, k = trial["bt"].shape
    side = min(n, k)
    seen = np.zeros((n, k))
    seen[:side, :side] = trial["bt"].reshape(k, n)[:side, :side]
    return np.asarray(trial["a"] @ seen.T)


SIZES_OF_B = gives(
    "sizes-of-b",
    "`bt` is given the sizes of B",
    "B is k x n, but `bt` is its transpose. It has n rows, and each is k floats long.",
    with_sizes_of_b,
)

GEMM = Exercise(
    "fast-gemm",
    "Put it all together",
    MATMUL.replace("float* b,", "float* bt,"),
    gemm_cases,
    [MISALIGNED, SIZES_OF_B, *REGISTER_MISTAKES, NARROW_LOADS, SCATTERED_LOADS, CONFLICTS],
    [
        "Each tile is 64 rows of 16 floats, which is 256 float4s. Number the block's threads from 0 to "
        "255. Which float4 should each load, so that neighbours load neighbours?",
        "Four threads share a row of the input. In a transposed tile, the four floats that a thread loads "
        "go down a column. Which rows and columns of the tile does one warp's first store reach?",
        "A warp stores to 8 neighbouring columns in each of four rows. At which banks must those four "
        "groups start, so that none overlap? Try row lengths from 64 up, as in the worked example.",
    ],
    "The right padding comes from the pattern of accesses, and is not always 1. Libraries go on from "
    "here: larger tiles, loading the next step during this one, and tensor cores.",
    points=5,
)

LESSON = Lesson(
    "08-making-it-fast",
    "Making it fast",
    [COALESCE, ROOFLINE, REGISTERS, FLOAT4, ALIGNMENT, BANKS, GEMM],
)
