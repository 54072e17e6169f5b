"""The exercises on storage order that are one call of gemm. A is m x k, and B is k x n."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import (
    BLAS_LONG,
    CALL_ALONE,
    ORDER_NAMES,
    Case,
    Exercise,
    Misconception,
    Product,
    Trial,
    drawn_shapes,
    lone_call,
    matrix,
    unwritten,
    wrong_outputs,
)
from course.authoring.diagnoses import common, products

OPPOSITE = {"C": "F", "F": "C"}  # the order in which the same memory holds the transpose
# (m, n, k), and the orders of A and B where an exercise varies them.
SHAPES = [(2, 4, 3), (3, 3, 3), (1, 1, 1), (1, 9, 7), (8, 1, 5), (13, 9, 11)]
MIXED = [
    ((2, 4, 3), "CF"), ((4, 3, 2), "FC"), ((5, 7, 3), "CC"), ((13, 9, 11), "FF"), ((1, 1, 1), "CC"),
    ((1, 9, 7), "CF"),
]  # fmt: skip


def right_call(m: int, n: int, k: int, orders: str) -> dict[str, Any]:
    """The one gemm that multiplies in place. `orders` has a letter for each of A, B and C."""
    a, b, c = tuple(orders)
    if c == "C":
        # cuBLAS must compute the transpose, which is B's transpose times A's.
        return right_call(n, m, k, OPPOSITE[b] + OPPOSITE[a] + "F")
    transa, lda = ("N", m) if a == "F" else ("T", k)
    transb, ldb = ("N", k) if b == "F" else ("T", n)
    sizes = {"m": m, "n": n, "k": k, "lda": lda, "ldb": ldb, "ldc": m}
    return {"transa": transa, "transb": transb, "alpha": 1, "beta": 0, **sizes}


def gemm_case(rng: np.random.Generator, m: int, n: int, k: int, orders: Any, **more: bool) -> Case:
    task = Product(matrix(rng, m, k, dtype="f8"), matrix(rng, k, n, dtype="f8"))
    matrices = task.a, task.b, unwritten((m, n), np.float64)
    a, b, c = (x.copy(order) for x, order in zip(matrices, orders, strict=True))
    return Case(
        f"{ORDER_NAMES[orders[0]]} {m}x{k} times {ORDER_NAMES[orders[1]]} {k}x{n}",
        {"a": a, "b": b, "c": c, "m": m, "n": n, "k": k, **more},
        {"c": task.value()},
        on_device=["a", "b", "c"],
        budgets=CALL_ALONE,
        facts={"product": replace(task, order=orders[2]), "call": right_call(m, n, k, orders)},
    )


def gemm_cases(orders: str) -> Callable[[np.random.Generator], list[Case]]:
    return lambda rng: [
        gemm_case(rng, m, n, k, orders) for m, n, k in [*SHAPES, *drawn_shapes(rng, long=BLAS_LONG)]
    ]


def mixed_cases(rng: np.random.Generator) -> list[Case]:
    pairs = rng.permutation(["CC", "CF", "FC", "FF"]).tolist()
    drawn = zip(drawn_shapes(rng, long=BLAS_LONG), pairs, strict=True)
    return [
        gemm_case(rng, m, n, k, f"{pair}C", a_by_rows=pair[0] == "C", b_by_rows=pair[1] == "C")
        for (m, n, k), pair in [*MIXED, *drawn]
    ]


def wrong_arguments(trial: Trial) -> set[str] | None:
    """Where the answer's call differs from the right one. None unless it is a lone Dgemm."""
    if not (passed := lone_call(trial, "Dgemm")):
        return None
    return {name for name, value in trial["call"].items() if passed[name] != value}


def passes_wrong(name: str, title: str, explanation: str, *parameters: str) -> Misconception:
    """A mistake in any of these parameters of the call."""

    def shows_in(trial: Trial) -> bool:
        wrong = wrong_arguments(trial)
        return wrong is not None and not wrong.isdisjoint(parameters)

    return Misconception(name, title, explanation, shows_in)


def mixes_types(trial: Trial) -> bool:
    """Only 1x1 can tell: elsewhere a wrong size may read just as far as a wrong type would."""
    return trial["m"] == trial["n"] == trial["k"] == 1 and trial.found("type-mismatch")


def gemm_mistakes(
    ops: str, sizes: str, exchanged: Misconception, *special: Misconception
) -> list[Misconception]:
    """What can go wrong in one call. `ops` and `sizes` explain those arguments for the exercise."""
    return [
        common.HOST_USES_DEVICE,
        Misconception(
            "not-doubles", "A float stands where a double belongs, or the reverse",
            "These matrices hold doubles. The routine is `cublasDgemm`, and alpha and beta are doubles.",
            mixes_types,
        ),
        *special,
        passes_wrong(
            "wrong-scalars", "alpha or beta is wrong",
            "gemm computes alpha times the product, plus beta times the old C. Here C starts as "
            "garbage, so alpha is 1 and beta is 0.",
            "alpha", "beta",
        ),
        passes_wrong("wrong-ops", "An op does not suit the way its matrix is stored", ops, "transa", "transb"),
        passes_wrong("wrong-sizes", "The three sizes are not the right ones", sizes, "m", "n", "k"),
        exchanged,
        passes_wrong(
            "ld-not-as-stored", "A leading dimension does not match the memory",
            "The ops and sizes are right. A leading dimension is the length of one stored line: a column "
            "of a column-major matrix, or a row of a row-major one. The op does not change it.",
            "lda", "ldb", "ldc",
        ),
        Misconception(
            "wrong-pointers", "A pointer is not the right one",
            "The ops, sizes and leading dimensions all fit, which leaves the pointers. Each of `a`, `b` "
            "and `c` goes in once, just as it is, in front of its own leading dimension.",
            lambda trial: wrong_arguments(trial) == set() and wrong_outputs(trial),
        ),
        Misconception(
            "not-one-call", "This exercise asks for one gemm and nothing else",
            "The arguments of one call can do it all: no kernel, no copy and no more memory.",
            lambda trial: trial.over_budget,
        ),
    ]  # fmt: skip


def signature(more: str = "") -> str:
    matrices = "const double* a, const double* b, double* c"
    return f"void multiply(cublasHandle_t handle, {matrices}, int m, int n, int k{more})"


SIZES_OF_C = (
    "First come the rows of C, then its columns, then the length of each sum: m, n, k. They describe "
    "the matrices after the ops have been applied."
)
SIZES_OF_TRANSPOSE = (
    "A row-major m by n result is a column-major n by m one. So cuBLAS has to compute n rows and m "
    "columns, from B and then A. The length of each sum is still k."
)
A_FIRST = common.operands_exchanged(
    "a", "b", "C is column-major, so cuBLAS is to compute A·B itself. Its first matrix is `a`."
)
B_FIRST = common.operands_exchanged(
    "b", "a", "C is row-major, so cuBLAS has to compute Cᵀ = Bᵀ·Aᵀ. Its first matrix is `b`."
)
RESULT_BY_COLUMNS = replace(
    products.TRANSPOSED,
    explanation="The product is right, but it is stored by columns. No op applies to C. To get it by "
    "rows, have cuBLAS compute Cᵀ, which is Bᵀ·Aᵀ.",
)

GEMM = Exercise(
    "order-gemm",
    "Call gemm",
    signature(),
    gemm_cases("FFF"),
    gemm_mistakes(
        "These matrices are column-major, so cuBLAS already sees them as they are: use `CUBLAS_OP_N`.",
        SIZES_OF_C,
        A_FIRST,
    ),
    [
        "The first program passed `N` six times. Which of those are sizes, and which leading dimensions?",
        "How long is one column of A? Of B? Of C?",
        "After the ops come `m, n, k, &alpha`. Then each matrix is followed by its number of rows.",
    ],
    "When the matrices are column-major, the call reads like the formula. Each leading dimension is that "
    "matrix's number of rows: m, k and m.",
    points=2,
)

TRANSPOSE = Exercise(
    "order-transpose",
    "Undo it with ops",
    signature(),
    gemm_cases("CCF"),
    gemm_mistakes(
        "cuBLAS sees each row-major input as its transpose. Both need `CUBLAS_OP_T` to turn them back.",
        SIZES_OF_C,
        A_FIRST,
        replace(
            products.TRANSPOSED,
            explanation="The product is right, but it is stored by rows, and this exercise wants it by "
            "columns. Keep A first and B second, and change the ops.",
        ),
    ),
    [
        "cuBLAS sees Aᵀ and Bᵀ in this memory. Which op turns them into A and B?",
        "In the picture, choose row-major and `CUBLAS_OP_T`. What is `lda`? Is it m or k?",
        "The sizes stay `m, n, k`. A row of A has k elements, a row of B has n, and a column of C has m.",
    ],
    "The sizes describe op(A) and op(B), but the leading dimensions describe the memory. Nothing was "
    "moved: an op only changes how cuBLAS indexes. C has no op, so it comes out by columns.",
    points=2,
)

SWAP = Exercise(
    "order-swap",
    "Swap the operands",
    signature(),
    gemm_cases("CCC"),
    gemm_mistakes(
        "cuBLAS already sees Bᵀ and Aᵀ in this memory, and those are the factors of Cᵀ. Neither needs "
        "transposing again.",
        SIZES_OF_TRANSPOSE,
        B_FIRST,
        products.OTHER_ORDER,
        RESULT_BY_COLUMNS,
    ),
    [
        "cuBLAS is to compute Cᵀ = Bᵀ·Aᵀ. Which pointer comes first? What shape is Cᵀ?",
        "Bᵀ is n by k and Aᵀ is k by m, both column-major. What would you write in exercise 3 for those?",
        "Exchange `a` with `b`, and `m` with `n`, everywhere in the call. Both ops stay `CUBLAS_OP_N`.",
    ],
    "This is the usual way to call cuBLAS from C, and it costs nothing. Each leading dimension is now that "
    "matrix's number of columns.",
    points=2,
)

ANY_ORDER = Exercise(
    "order-mixed",
    "Multiply in any order",
    signature(", bool a_by_rows, bool b_by_rows"),
    mixed_cases,
    gemm_mistakes(
        "For a row-major C the factors are Bᵀ, then Aᵀ, and the first op belongs to the first factor. "
        "Row-major memory already looks transposed to cuBLAS. Column-major memory does not.",
        SIZES_OF_TRANSPOSE,
        B_FIRST,
        RESULT_BY_COLUMNS,
    ),
    [
        "C is row-major. Which product must cuBLAS compute, whatever the inputs are?",
        "You need Bᵀ. What does cuBLAS see if B is row-major? And if it is column-major?",
        "Start from exercise 6. A column-major input needs `CUBLAS_OP_T`, and its number of rows as its "
        "leading dimension. B's op comes first.",
    ],
    "C's order decides which operand goes first. An input is transposed when its order differs from C's, "
    "and its leading dimension is the length of a stored line. That rule covers all eight combinations.",
    points=4,
)
