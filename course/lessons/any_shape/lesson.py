"""A kernel for any shape, with one thread for each element of C. A is m x k, and B is k x n."""

from dataclasses import replace

import numpy as np

from course.authoring import (
    JUST_LONG,
    ORDER_NAMES,
    RESULT,
    WARP,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Product,
    ceil_div,
    draw,
    drawn_shapes,
    forbid,
    label,
    matrix,
    places,
    unwritten,
)
from course.authoring.diagnoses import common, products

from . import mistakes

SHAPES = [(3, 5, 2), (1, 1, 1), (1, 37, 6), (35, 1, 9), (16, 64, 3), (19, 45, 7), (50, 21, 33)]
SCALARS = [(2, 3), (3, 0), (1, 1), (-1, 0.5), (0.5, -2), (1.5, 0), (-2, 0)]  # alpha and beta
BLOCKS = [(4, 2), (16, 16), (32, 8), (8, 4), (32, 8), (16, 16), (32, 8)]
OWN_WORK = forbid("blas_calls", "bytes_copied")


def drawn_block(rng: np.random.Generator) -> tuple[int, int]:
    return draw(rng, (8, 32), step=4), draw(rng, (2, 16))


def drawn_scalars(rng: np.random.Generator) -> tuple[float, float]:
    """Quarters, which floats hold exactly. Only beta may be 0."""
    return draw(rng, (1, 16)) / 4, draw(rng, (-8, 8)) / 4


def drawn_gaps(rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(draw(rng, (1, 9)) for _ in "abc")


def product_case(rng: np.random.Generator, m: int, n: int, k: int, order: str = "C") -> Case:
    """C = A B, with no gaps in memory."""
    task = Product(matrix(rng, m, k), matrix(rng, k, n), order=order)
    a, b, c = task.a, task.b, unwritten((m, n))
    if order == "F":
        a, b, c = np.asfortranarray(a), np.asfortranarray(b), unwritten((n, m)).T
    return Case(
        label(m, n, k),
        {"a": a, "b": b, "c": c, "m": m, "n": n, "k": k},
        {"c": task.value()},
        facts={"product": task},
    )


def gemm_case(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    scalars: tuple[float, float],
    gaps: tuple[int, ...],
    order: str = "C",
) -> Case:
    """C = alpha A B + beta C. Each row of an array is one line of memory, with its gap at the end."""
    (m, n, k), (alpha, beta) = shape, scalars
    arrays, lds, where = {}, {}, {}
    for name, sides, gap in zip("abc", [(m, k), (k, n), (m, n)], gaps, strict=True):
        lines, length = sides if order == "C" else sides[::-1]
        ld = lds[f"ld{name}"] = length + gap
        fresh = name == "c" and beta == 0
        arrays[name] = unwritten((lines, ld)) if fresh else matrix(rng, lines, ld)
        where[name] = places(*sides, ld, order)
    a, b, c = (np.take(arrays[name], where[name]) for name in "abc")
    task = Product(a, b, alpha, beta, c, where["c"], order)
    arguments = {**arrays, "m": m, "n": n, "k": k, "alpha": alpha, "beta": beta}
    return Case(
        f"{label(m, n, k)}, alpha = {alpha}, beta = {beta}",
        arguments | lds if any(gaps) else arguments,
        {"c": task.expected(arrays["c"])},
        facts={"product": task},
        layouts=where,
    )


def with_grids(rng: np.random.Generator, cases: list[Case]) -> list[Case]:
    """Launch each with a block of its own, and x across the columns."""
    blocks = [*BLOCKS, *(drawn_block(rng) for _ in cases[len(BLOCKS) :])]
    return [
        replace(
            case,
            label=f"{case.label}, in blocks of ({x}, {y})",
            grid=(ceil_div(case.arguments["n"], x), ceil_div(case.arguments["m"], y)),
            block=(x, y),
        )
        for case, (x, y) in zip(cases, blocks, strict=True)
    ]


def in_place(case: Case) -> Case:
    return replace(case, on_device=["a", "b", "c"], budgets=OWN_WORK)


def with_sector_budgets(case: Case, required: bool) -> Case:
    """Limit the sectors that a case may move, unless C is too thin to fill a warp either way.

    Use it only on fixed shapes. On drawn ones, an answer near the limit would pass or fail by chance.
    """
    m, n, k = (case.arguments[size] for size in "mnk")
    budgets = [
        Budget("load_sectors", m * n * k // 4, required),
        Budget("store_sectors", m * n // 4, required),
    ]
    thin = min(m, n) < WARP
    return replace(in_place(case), budgets=OWN_WORK + ([] if thin else budgets))


GUARD = Exercise(
    "shape-guard",
    "Guard both edges",
    "__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k)",
    lambda rng: with_grids(
        rng, [product_case(rng, m, n, k) for m, n, k in [*SHAPES, *drawn_shapes(rng)]]
    ),
    [common.OUTPUT_READ, *mistakes.INDEXING],
    [
        "C is 3 x 5. What is `row * n + col` for the spare thread at row 0, column 6? Whose element is that?",
        "A thread can be outside C in two ways. Which size limits `row`, and which limits `col`?",
    ],
    "A flat index cannot tell column n of one row from column 0 of the next. So a guard tests each "
    "coordinate against its own size, before any load or store.",
)


def launch_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for m, n, x, y in [
        (5, 7, 4, 2), (1, 1, 16, 16), (1, 70, 32, 8), (16, 96, 32, 8), (41, 19, 8, 4), (20, 50, 16, 16),
        *((*shape, *drawn_block(rng)) for shape in drawn_shapes(rng, steps=(1, 1))),
    ]:  # fmt: skip
        a, b = matrix(rng, m), matrix(rng, n)
        task = Product(a[:, None], b[None])
        arrays = {"a": a, "b": b, "c": unwritten((m, n)), "launched": np.zeros(2, np.int32)}
        grid = np.array([ceil_div(n, x), ceil_div(m, y)], np.int32)
        # The threads are counted too, since an answer can put anything in `launched`.
        threads = int(grid.prod()) * x * y
        cases.append(
            Case(
                f"C is {m}x{n}, in blocks of ({x}, {y})",
                {**arrays, "m": m, "n": n, "block_x": x, "block_y": y},
                {"c": task.value(), "launched": Expected(grid)},
                on_device=list(arrays),
                budgets=[Budget("threads", threads, required=True, least=threads)],
                facts={"product": task},
            )
        )
    return cases


LAUNCH = Exercise(
    "shape-launch",
    "Launch enough blocks",
    "void launch_outer(const float* a, const float* b, float* c, int* launched, "
    "int m, int n, int block_x, int block_y)",
    launch_cases,
    [
        common.HOST_USES_DEVICE,
        *mistakes.GRIDS,
        common.AXES_SWAPPED,
        mistakes.NO_GUARD,
        products.EDGES_UNWRITTEN,
    ],
    [
        "The kernel takes `col` from x. Which of m and n must the blocks along x cover?",
        "How many blocks of 32 cover 70 columns? And 96? What can you add before dividing to get both right?",
        "Division rounds down. What you add must push a remainder of 1 up to the next block, but leave "
        "a remainder of 0 where it is. Try it on 96 and 97, and then use it for each axis.",
    ],
    "Rounding up gives every element a thread, and the guard stops the spare ones. Neither works "
    "without the other, and the launch has to agree with the kernel about what x means.",
    points=2,
)

OPERANDS = "const float* a, const float* b, float* c, int m, int n, int k, float alpha, float beta"
LDS = "int lda, int ldb, int ldc"


def gemm_kernel_cases(rng: np.random.Generator, gaps: tuple[int, int, int]) -> list[Case]:
    cases = [gemm_case(rng, *pair, gaps) for pair in zip(SHAPES, SCALARS, strict=True)]
    for shape in drawn_shapes(rng):
        cases.append(
            gemm_case(rng, shape, drawn_scalars(rng), drawn_gaps(rng) if any(gaps) else gaps)
        )
    return with_grids(rng, cases)


SCALE = Exercise(
    "shape-alpha-beta",
    "Scale and add",
    f"__global__ void gemm({OPERANDS})",
    lambda rng: gemm_kernel_cases(rng, (0, 0, 0)),
    [*mistakes.SCALARS, *mistakes.INDEXING],
    [
        "Which term does alpha multiply, and which does beta?",
        "When beta is 0, what may C hold? Can any arithmetic get rid of it?",
        "One of the two terms is always wanted, and the other only sometimes. How can the kernel skip "
        "that term's load altogether?",
    ],
    'beta = 0 means "overwrite C", so callers can pass memory straight from `cudaMalloc`. cuBLAS makes '
    "the same promise.",
    points=2,
)

WITH_GAPS = [mistakes.GUARD_USES_LD, *mistakes.SCALARS, *mistakes.INDEXING]

WINDOWS = Exercise(
    "shape-ld",
    "Step by the leading dimensions",
    f"__global__ void gemm({OPERANDS}, {LDS})",
    lambda rng: gemm_kernel_cases(rng, (1, 3, 2)),
    [mistakes.NOT_ROW_MAJOR, *WITH_GAPS],
    [
        "In your last answer, which uses of n and k say how large a matrix is, and which say where a row starts?",
        "In the drawing, why was the index 1 x 5 + 2, and not 1 x 3 + 2? Which argument plays the part "
        "of the 5 for each of the three arrays?",
    ],
    "m, n and k say which elements exist, so they go in the guard and the loop. The leading dimensions "
    "say where those elements are, so they go in the indices, and nowhere else.",
    points=2,
)


def sector_cases(rng: np.random.Generator) -> list[Case]:
    # Most strides are short, since every long one costs 32 sectors.
    strides = [(1, 3), (1, 3), (1, 7), (1, 7), (2, 15), (100, 5000)]
    drawn = [(draw(rng, (0, 10**6)), draw(rng, sizes), 2 ** draw(rng, (1, 3))) for sizes in strides]
    return [
        Case(
            f"from element {first}, with a stride of {stride} and {itemsize} bytes an element",
            {"first": first, "stride": stride, "itemsize": itemsize},
            {RESULT: Expected(mistakes.sector_count(first, stride, itemsize))},
        )
        for first, stride, itemsize in [
            (0, 1, 4), (5, 0, 4), (33, 1, 4), (40, 1, 4), (0, 2, 4), (7, 3, 4), (3, 100, 4),
            (0, 1, 8), (6, 1, 8), (2, 5, 8), (9, 1, 2), *drawn,
        ]
    ]  # fmt: skip


SECTORS = Exercise(
    "shape-sectors",
    "Count the sectors",
    "def sector_count(first, stride, itemsize)",
    sector_cases,
    mistakes.SECTOR_COUNTS,
    [
        "At which byte does lane 3's element start? Which sector holds that byte?",
        "Lanes that fall in the same sector share it. Which Python type keeps one of each value?",
        "Follow the table down one column: from a lane to its element, to its byte, to its sector. Can "
        "you write that for any lane? Then count the different results.",
    ],
    "A sector holds 8 floats. With a stride of 0, all lanes share 1 sector. With a stride of 1 they need "
    "32 / 8 = 4, or 5 if they start inside one. With a stride of 8 or more, each of the 32 lanes has its "
    "own. Going down a row-major column is a stride of ld, so it is nearly always that worst case.",
)


def coalesce_cases(rng: np.random.Generator) -> list[Case]:
    cases = [
        with_sector_budgets(product_case(rng, *shape, "F"), required=True)
        for shape in [*SHAPES[:4], (62, 45, 20), (94, 33, 9)]
    ]
    return cases + [
        in_place(product_case(rng, m, n, k, "F")) for m, n, k in drawn_shapes(rng, long=JUST_LONG)
    ]


COALESCE = Exercise(
    "shape-coalesce",
    "Coalesce a column-major kernel",
    "void multiply(const float* a, const float* b, float* c, int m, int n, int k)",
    coalesce_cases,
    [
        common.HOST_USES_DEVICE,
        common.OUTPUT_READ,
        products.OTHER_ORDER,
        *mistakes.INDEXING,
        *mistakes.TRAFFIC,
    ],
    [
        "In a column-major matrix, which is next in memory: the element below, or the one to the right?",
        "Neighbouring lanes differ in `threadIdx.x`. Should that move `row` or `col`?",
        "The launch must agree with the kernel. If x now means something else, which side of C must the "
        "blocks along x cover?",
    ],
    'The rule is not "x is the column". It is that x follows memory: across the columns of a row-major '
    "matrix, and down the rows of a column-major one. The indices did not change at all.",
    points=3,
)


def with_order(case: Case) -> Case:
    order = case.facts["product"].order
    arguments = case.arguments | {"column_major": order == "F"}
    return replace(case, label=f"{ORDER_NAMES[order]} {case.label}", arguments=arguments)


def either_order_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for shape, scalars, order in [
        ((3, 5, 2), (2, 3), "C"), ((3, 5, 2), (3, 0), "F"), ((1, 1, 1), (2, -1), "F"),
        ((1, 37, 6), (1, 1), "F"), ((45, 94, 20), (1.5, 0), "C"), ((94, 45, 20), (-1, 0.5), "F"),
    ]:  # fmt: skip
        cases.append(
            with_sector_budgets(gemm_case(rng, shape, scalars, (1, 3, 2), order), required=False)
        )
    # An answer may have a kernel and a grid for each order, so each order meets every long side.
    for order in ORDER_NAMES:
        for sizes in drawn_shapes(rng, long=JUST_LONG)[1:]:
            cases.append(
                in_place(gemm_case(rng, sizes, drawn_scalars(rng), drawn_gaps(rng), order))
            )
    return [with_order(case) for case in cases]


EITHER_ORDER = Exercise(
    "shape-either-order",
    "One GEMM for both orders",
    f"void gemm({OPERANDS}, {LDS}, bool column_major)",
    either_order_cases,
    [
        common.HOST_USES_DEVICE,
        mistakes.ORDER_IGNORED,
        mistakes.ORDERS_MIXED,
        *WITH_GAPS,
        *mistakes.TRAFFIC,
    ],
    [
        "Get the row-major cases right first. Which two of your answers above do that between them?",
        "Two kernels will do, but one is enough. What does a row-major kernel see in the memory of a "
        "column-major matrix?",
        "Lesson 1 got a row-major product out of column-major cuBLAS, with no copies. Can the host "
        "function play that trick the other way round? Which arguments travel with each matrix?",
    ],
    "A column-major C is a row-major Cᵀ, and Cᵀ = Bᵀ·Aᵀ. Exchanging the operands on the host lets one "
    "kernel serve both orders, and x follows memory in both.",
    points=4,
)

LESSON = Lesson(
    "04-any-shape",
    "A kernel for any shape",
    [GUARD, LAUNCH, SCALE, WINDOWS, SECTORS, COALESCE, EITHER_ORDER],
)
