"""Column- and row-major storage. A is m x k, B is k x n, and every leading dimension is tight."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.checking.compare import wrong_outputs
from course.checking.exercise import (
    RESULT,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Trial,
)
from course.launch import unwritten
from course.lessons import misconceptions as common
from course.lessons import results
from course.lessons.matrices import ceil_div, matrix
from course.lessons.misconceptions import finds, gives, overspends

BLOCK = 16
STORE_REQUESTS = 32  # for each block: four times what its eight warps need
SIZES = [(2, 3), (1, 1), (1, 20), (19, 1), (4, 4), (21, 6), (18, 35)]  # (rows, cols)
ORDER_NAMES = {"C": "row-major", "F": "column-major"}


def stored(array: np.ndarray, order: Any) -> np.ndarray:
    return array.copy(order)


def numbered(rng: np.random.Generator, rows: int, cols: int, order: str) -> np.ndarray:
    """No two elements are equal, so a value says where it was read."""
    return stored(rng.permutation(rows * cols).reshape(rows, cols) + 1.0, order)


def macro_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for rows, cols in SIZES:
        a = numbered(rng, rows, cols, "F")
        arguments = {"a": a, "last": unwritten(rows, np.float64), "rows": rows, "cols": cols}
        label = f"a column-major {rows}x{cols} matrix"
        cases.append(Case(label, arguments, {"last": Expected(a[:, -1])}, block=rows))
    return cases


def reads_at(name: str, title: str, explanation: str, index: Callable[..., Any]) -> Misconception:
    """A mistake that is known by the positions in `a` that the results come from."""

    def shows_in(trial: Trial) -> bool | None:
        memory = trial["a"].ravel("F")
        positions = index(np.arange(trial["rows"]), trial["rows"], trial["cols"])
        inside = (positions >= 0) & (positions < memory.size)
        if not inside.any():
            return None
        return np.array_equal(trial.output[inside], memory[positions[inside]])

    return Misconception(name, title, explanation, shows_in, everywhere=True)


MACRO = Exercise(
    "order-macro",
    "Write the index macro",
    "__global__ void last_column(const double* a, double* last, int rows, int cols)",
    macro_cases,
    [
        reads_at(
            "macro-unbracketed", "The macro's arguments need parentheses",
            "A macro pastes text. With `cols - 1` for `col`, `col * ld` becomes `cols - 1 * rows`, and "
            "the multiplication goes first. Put parentheses round each argument.",
            lambda row, rows, cols: row + cols - rows,
        ),
        reads_at(
            "macro-unbracketed-last", "The macro's arguments need parentheses",
            "A macro pastes text. With `cols - 1` for `col`, `ld * col` becomes `rows * cols - 1`, and "
            "the multiplication goes first. Put parentheses round each argument.",
            lambda row, rows, cols: row + rows * cols - 1,
        ),
        reads_at(
            "macro-row-major", "The macro is still row-major",
            "It multiplies the row by `ld`. In column-major order the next row is the very next "
            "element, and it is the next column that is `ld` away.",
            lambda row, rows, cols: row * rows + cols - 1,
        ),
        reads_at(
            "macro-one-based", "The macro counts from 1",
            "That is Fortran's macro. cuBLAS keeps Fortran's order, but in C element (0, 0) is at 0.",
            lambda row, rows, cols: row - 1 + (cols - 2) * rows,
        ),
    ],
    [
        "How many whole columns come before column `col`, and how long is each?",
        "Write out by hand what your macro turns `IDX(row, cols - 1, rows)` into. What is multiplied?",
        "Skip `col` columns of `ld` elements, then `row` more. Bracket each argument, and the whole.",
    ],
    "NVIDIA's manual calls this macro `IDX2C`. The outer parentheses matter too, as soon as someone "
    "writes `2 * IDX(...)`. An inline function has neither trap.",
)  # fmt: skip


def strides(rows: int, cols: int, itemsize: int, order: str) -> tuple[int, int]:
    return (cols * itemsize, itemsize) if order == "C" else (itemsize, rows * itemsize)


def stride_cases(_: np.random.Generator) -> list[Case]:
    return [
        Case(
            f"{rows}x{cols}, {ORDER_NAMES[order]}, {itemsize} bytes an element",
            {"rows": rows, "cols": cols, "itemsize": itemsize, "order": order},
            {RESULT: Expected(strides(rows, cols, itemsize, order))},
        )
        for rows, cols in [*SIZES, (300_000, 200_000)]  # the last is too large to ask NumPy
        for itemsize in (8, 4)
        for order in "CF"
    ]


STRIDES = Exercise(
    "order-strides",
    "Predict the strides",
    "def strides_of(rows, cols, itemsize, order)",
    stride_cases,
    [
        common.NOT_WHOLE_NUMBERS,
        gives(
            "strides-in-elements", "The strides count elements",
            "cuBLAS counts in elements, but NumPy counts in bytes. Multiply by `itemsize`.",
            lambda t: strides(t["rows"], t["cols"], 1, t["order"]),
        ),
        gives(
            "strides-other-order", "The strides are those of the other order",
            '"C" is the order of the C language, by rows; it does not stand for "column". '
            '"F" is Fortran\'s, by columns.',
            lambda t: strides(t["rows"], t["cols"], t["itemsize"], "F" if t["order"] == "C" else "C"),
        ),
        gives(
            "strides-wrong-side", "The long stride comes from the wrong side",
            "It skips one whole row or column. A row has `cols` elements, and a column has `rows`.",
            lambda t: strides(t["cols"], t["rows"], t["itemsize"], t["order"]),
        ),
    ],
    [
        "In each order, which neighbour comes next in memory: the one below, or the one to the right?",
        "That stride is one element. The other skips a whole row, or a whole column. How long is it?",
    ],
    "The long stride, divided by `itemsize`, is the leading dimension. Exchange `rows` with `cols` and "
    '"C" with "F", and the same two strides come out reversed. That is all that `a.T` does.',
)  # fmt: skip


def reorder_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for rows, cols in SIZES:
        src, dst = numbered(rng, rows, cols, "C"), stored(unwritten((rows, cols), np.float64), "F")
        across, down = ceil_div(cols, BLOCK), ceil_div(rows, BLOCK)
        cases.append(
            Case(
                f"a {rows}x{cols} matrix",
                {"src": src, "dst": dst, "rows": rows, "cols": cols},
                {"dst": Expected(src)},
                (across, down),
                (BLOCK, BLOCK),
                budgets=[Budget("store_requests", STORE_REQUESTS * across * down, required=True)],
            )
        )
    return cases


def misindexes(trial: Trial) -> bool | None:
    """Stray accesses. A square that fails too rules out a mere mix-up of the two sides."""
    if trial["rows"] == trial["cols"]:
        return False
    return bool(trial.found("out-of-bounds") or trial.found("race")) or None


REORDER = Exercise(
    "order-reorder",
    "Reorder a matrix",
    "__global__ void to_column_major(const double* src, double* dst, int rows, int cols)",
    reorder_cases,
    [
        gives(
            "plain-copy", "The memory is copied as it is",
            "Each element lands at the position that it came from. The two arrays need different "
            "indices: one by rows, and one by columns.",
            lambda t: results.reread(t["src"], "C"),
        ),
        gives(
            "reordered-backwards", "It converts in the other direction",
            "It reads `src` by columns and writes `dst` by rows. For a square that is the same thing.",
            lambda t: results.reread(results.reread(t["src"], "C"), "C"),
        ),
        Misconception(
            "sides-mixed-up", "It is right only for squares",
            "Somewhere `rows` and `cols` are mixed up. A row of `src` has `cols` elements, and a column "
            "of `dst` has `rows`. Check the guard as well as the two indices.",
            misindexes,
            everywhere=True,
        ),
        finds(
            "outside-matrix", "A thread goes outside the matrix",
            "The grid is rounded up, so some threads have no element. Test both `row < rows` and "
            "`col < cols`. If you do, look at the two indices.",
            "out-of-bounds",
        ),
        overspends(
            "work-not-shared", "The numbers are right, but the threads do not share the work",
            "There is a thread for each element. Let each move its own, and use no loop.",
            "store_requests",
        ),
    ],
    [
        "Where is element (row, col) in `src`? Where does it belong in `dst`?",
        "What is the leading dimension of each? They differ, although the shape is the same.",
        "If the element exists, read it at `row * cols + col`, and store it at its column-major index.",
    ],
    "The matrix is unchanged, and only its memory differs. The price is a second array and a pass over "
    "every element, for each of A, B and C.",
    points=2,
)  # fmt: skip

# (m, n, k), and the orders of A and B where an exercise varies them.
SHAPES = [(2, 4, 3), (3, 3, 3), (1, 1, 1), (1, 9, 7), (8, 1, 5), (13, 9, 11)]
MIXED = [
    ((2, 4, 3), "CF"), ((4, 3, 2), "FC"), ((5, 7, 3), "CC"), ((13, 9, 11), "FF"), ((1, 1, 1), "CC"),
    ((1, 9, 7), "CF"),
]  # fmt: skip
ONE_CALL = [
    Budget("blas_calls", 1, required=True, least=1),
    *(Budget(counter, 0, required=True) for counter in ("launches", "copies", "bytes_allocated")),
]


def right_call(m: int, n: int, k: int, orders: str) -> dict[str, Any]:
    """The one gemm that multiplies in place. `orders` has a letter for each of A, B and C."""
    a, b, c = tuple(orders)
    if c == "C":
        # cuBLAS must compute the transpose, which is B's transpose times A's.
        return right_call(n, m, k, (b + a + c).translate(str.maketrans("CF", "FC")))
    transa, lda = ("N", m) if a == "F" else ("T", k)
    transb, ldb = ("N", k) if b == "F" else ("T", n)
    sizes = {"m": m, "n": n, "k": k, "lda": lda, "ldb": ldb, "ldc": m}
    return {"transa": transa, "transb": transb, "alpha": 1, "beta": 0, **sizes}


def gemm_case(rng: np.random.Generator, m: int, n: int, k: int, orders: str, **more: bool) -> Case:
    task = results.Product(matrix(rng, m, k, dtype="f8"), matrix(rng, k, n, dtype="f8"))
    a, b, c = map(stored, (task.a, task.b, unwritten((m, n), np.float64)), orders)
    return Case(
        f"{ORDER_NAMES[orders[0]]} {m}x{k} times {ORDER_NAMES[orders[1]]} {k}x{n}",
        {"a": a, "b": b, "c": c, "m": m, "n": n, "k": k, **more},
        {"c": task.value()},
        on_device=["a", "b", "c"],
        budgets=ONE_CALL,
        facts={"product": replace(task, order=orders[2]), "call": right_call(m, n, k, orders)},
    )


def gemm_cases(orders: str) -> Callable[[np.random.Generator], list[Case]]:
    return lambda rng: [gemm_case(rng, *shape, orders) for shape in SHAPES]


def mixed_cases(rng: np.random.Generator) -> list[Case]:
    return [
        gemm_case(rng, *shape, f"{pair}C", a_by_rows=pair[0] == "C", b_by_rows=pair[1] == "C")
        for shape, pair in MIXED
    ]


def wrong_arguments(trial: Trial) -> set[str] | None:
    """Where the answer's call differs from the right one. None unless it is a lone Dgemm."""
    if [name for name, _ in trial.calls] != ["Dgemm"] or trial.over_budget:
        return None
    # For real numbers, CUBLAS_OP_C is another name for CUBLAS_OP_T.
    passed = {name: "T" if value == "C" else value for name, value in trial.calls[0][1].items()}
    return {name for name, value in trial["call"].items() if passed[name] != value}


def passes_wrong(name: str, title: str, explanation: str, parameters: str) -> Misconception:
    return Misconception(
        name, title, explanation, lambda t: (wrong_arguments(t) or set()) & set(parameters.split())
    )


def gemm_mistakes(ops: str, sizes: str, *special: Misconception) -> list[Misconception]:
    """What can go wrong in one call. `ops` and `sizes` explain those arguments for the exercise."""
    return [
        Misconception(
            "not-doubles", "A float stands where a double belongs, or the reverse",
            "These matrices hold doubles. The routine is `cublasDgemm`, and alpha and beta are doubles.",
            # Only 1x1 can tell: elsewhere a wrong size may read just as far as a wrong type would.
            lambda t: t["m"] == t["n"] == t["k"] == 1 and t.found("type-mismatch"),
        ),
        *special,
        passes_wrong(
            "wrong-scalars", "alpha or beta is wrong",
            "gemm computes alpha times the product, plus beta times the old C. Here C starts as "
            "garbage, so alpha is 1 and beta is 0.",
            "alpha beta",
        ),
        passes_wrong("wrong-ops", "An op does not suit the way its matrix is stored", ops, "transa transb"),
        passes_wrong("wrong-sizes", "The three sizes are not the right ones", sizes, "m n k"),
        passes_wrong(
            "ld-not-as-stored", "A leading dimension does not match the memory",
            "The ops and sizes are right. A leading dimension is the length of one stored line: a column "
            "of a column-major matrix, or a row of a row-major one. The op does not change it.",
            "lda ldb ldc",
        ),
        Misconception(
            "wrong-pointers", "The numbers are right, so look at the pointers",
            "The ops, sizes and leading dimensions all fit. Is each pointer in front of its own "
            "leading dimension?",
            lambda t: wrong_arguments(t) == set() and wrong_outputs(t),
        ),
        Misconception(
            "not-one-call", "This exercise asks for one gemm and nothing else",
            "The arguments of one call can do it all: no kernel, no copy and no more memory.",
            lambda t: t.over_budget,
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
RESULT_BY_COLUMNS = replace(
    results.TRANSPOSED,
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
        replace(
            results.TRANSPOSED,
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
        results.OTHER_ORDER,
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

LESSON = Lesson(
    "01-storage-order",
    "Column- and row-major storage",
    [MACRO, STRIDES, GEMM, REORDER, TRANSPOSE, SWAP, ANY_ORDER],
)
