"""The exam: broken programs, each with two mistakes from different lessons."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from course.authoring import (
    BLAS_LONG,
    LONG,
    MIDDLING,
    NO_LEAK,
    SHORT,
    TINY,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Product,
    Trial,
    ceil_div,
    draw,
    drawn_shapes,
    drawn_sizes,
    finds,
    gives,
    is_right,
    label,
    matrix,
    places,
    unwritten,
)
from course.authoring.diagnoses import common, products

TILE = 16
SHAPES = [(2, 3, 4), (1, 1, 1), (1, 9, 5), (11, 1, 6), (13, 21, 9)]
USES_CUBLAS = Budget("blas_calls", 10**6, required=True, least=1)  # a loop of calls is allowed

Cases = Callable[[np.random.Generator], list[Case]]

REPLACED = Misconception(
    "cublas-replaced",
    "The numbers are right, but the program was replaced, not mended",
    "Leave the product or the solve to cuBLAS. Look for what is wrong "
    "with the call that was there.",
    lambda trial: is_right(trial) and any(budget.required for budget in trial.over_budget),
)

HOST_FINDINGS = [
    common.HOST_USES_DEVICE,
    finds(
        "wrong-type-size",
        "Bytes of one type are used as another",
        "Compare each `sizeof`, each array and the routine's first letter. They must all mean one type.",
        "type-mismatch",
    ),
    finds(
        "illegal-argument",
        "cuBLAS refused an argument",
        "Write down each matrix's shape as cuBLAS sees it, column by column. Its leading dimension is at "
        "least the number of rows of that shape.",
        "blas-argument",
    ),
    finds(
        "output-is-input",
        "A gemm writes over one of its inputs",
        "Each input element is needed for a whole row or column of the result, so it must outlive the call.",
        "aliasing",
    ),
    finds(
        "freed-too-soon",
        "Memory is used after it is freed",
        "Follow each pointer to its last use, also under another name.",
        "use-after-free",
    ),
    finds(
        "no-wait",
        "A result is used before it is ready",
        "An asynchronous copy only joins a queue. Wait, with `cudaStreamSynchronize(stream)` or "
        "`cudaDeviceSynchronize()`, before you touch its memory.",
        "race",
        space="",
    ),
]


def cases_of(
    case: Callable[..., Case], fixed: Sequence[Sequence[int]], *drawn: Sequence[tuple[int, int]]
) -> Cases:
    """A case for each of the `fixed` sizes, and then for sizes from each of the `drawn` ranges."""
    return lambda rng: [case(rng, *sizes) for sizes in [*fixed, *drawn_sizes(rng, *drawn)]]


def hunt(
    name: str,
    title: str,
    signature: str,
    cases: Cases,
    misconceptions: Sequence[Misconception],
    hints: Sequence[str],
    explanation: str,
) -> Exercise:
    ideas = [REPLACED, *misconceptions, *HOST_FINDINGS]
    return Exercise(f"hunt-{name}", title, signature, cases, ideas, hints, explanation, points=4)


def gram_of(x: np.ndarray) -> Expected:
    return Product(x.T, x).value()


def gram_case(rng: np.random.Generator, rows: int, columns: int) -> Case:
    x = matrix(rng, rows, columns, dtype=np.float64)
    arguments = {"x": x, "g": unwritten((columns, columns), "f8"), "rows": rows, "columns": columns}
    expected = {"g": gram_of(x)}
    return Case(f"x is {rows}x{columns}", arguments, expected, budgets=[USES_CUBLAS])


GRAM = hunt(
    "gram",
    "The Gram matrix",
    "void gram(cublasHandle_t handle, const double* x, double* g, int rows, int columns)",
    cases_of(gram_case, [shape[:2] for shape in SHAPES], (BLAS_LONG, SHORT), (SHORT, BLAS_LONG)),
    [
        gives(
            "other-order",
            "x is read as column-major",
            "To cuBLAS, a row-major rows x columns array is a columns x rows matrix: it is already Xᵀ.",
            lambda trial: gram_of(products.reread(trial["x"], "C")),
        )
    ],
    [
        "Which matrix does cuBLAS see when it is handed the row-major `x`? What is its shape?",
        "Check the type of everything that is allocated, as well as everything that is copied.",
    ],
    "cuBLAS sees Xᵀ, so XᵀX is that matrix times its own transpose: N, then T. The result is symmetric, "
    "so it reads the same in either order.",
)


def layer_case(rng: np.random.Generator, batch: int, outputs: int, inputs: int) -> Case:
    x, w, bias = matrix(rng, batch, inputs), matrix(rng, outputs, inputs), matrix(rng, outputs)
    task = Product(x, w.T, beta=1, c=bias)
    sizes = {"batch": batch, "inputs": inputs, "outputs": outputs}
    return Case(
        f"batch = {batch}, inputs = {inputs}, outputs = {outputs}",
        {"x": x, "w": w, "bias": bias, "y": unwritten((batch, outputs)), **sizes},
        {"y": task.value()},
        on_device=["x", "w", "bias", "y"],
        budgets=[USES_CUBLAS],
        facts={"product": task},
    )


LAYER = hunt(
    "layer",
    "A layer of a neural network",
    "void layer(cublasHandle_t handle, const float* x, const float* w, const float* bias, float* y, "
    "int batch, int inputs, int outputs)",
    cases_of(
        layer_case,
        [(side**2, outputs, inputs) for side, outputs, inputs in SHAPES],
        (LONG, TINY, TINY),
        (TINY, LONG, TINY),
        (SHORT, SHORT, LONG),
    ),
    [
        common.AXES_SWAPPED,
        finds(
            "grid-rounds-down",
            "The grid does not cover the output",
            "A launch needs at least one block, of at most 1,024 threads. Keep the block's size fixed, and "
            "round the number of blocks up.",
            "launch",
        ),
        replace(
            products.BETA_IGNORED,
            title="The bias is lost",
            explanation="The result is `x @ w.T` alone. A gemm keeps beta times what its output held.",
        ),
        common.operands_exchanged(
            "w",
            "x",
            "`y` is row-major, so cuBLAS has to compute Yᵀ = W·Xᵀ. Its first matrix is `w`.",
        ),
    ],
    [
        "How many blocks does the launch ask for when `y` has 300 elements? And when it has 12?",
        "The kernel puts the bias in `y`. What does the gemm then do with what is in `y`?",
    ],
    "Filling C first and using beta = 1 adds a bias with no further pass over the result.",
)


def update_case(
    rng: np.random.Generator, rows: int, columns: int, k: int, padding: int = 2
) -> Case:
    m, n, ld = rows + k, columns + k, rows + k + padding
    memory = matrix(rng, n * ld)
    where = places(m, n, ld)
    whole = memory[where]
    task = Product(whole[k:, :k], whole[:k, k:], -1, 1, whole[k:, k:], where[k:, k:], "F")
    return Case(
        f"{m}x{n} with ld = {ld}, k = {k}",
        {"a": memory, "m": m, "n": n, "ld": ld, "k": k},
        {"a": task.expected(memory)},
        on_device=["a"],
        budgets=[USES_CUBLAS],
        facts={"product": task},
        layouts={"a": where},
    )


def has_right_numbers(trial: Trial) -> bool:
    """Does a call have the right ops, sizes, scalars and steps? Then only its pointers can be wrong."""
    m, n, k, ld = trial["m"], trial["n"], trial["k"], trial["ld"]
    right = {"transa": "N", "transb": "N", "m": m - k, "n": n - k, "k": k, "alpha": -1, "beta": 1}
    right |= {"lda": ld, "ldb": ld, "ldc": ld}
    return any(
        all(call.get(name) == value for name, value in right.items()) for _, call in trial.calls
    )


UPDATE = hunt(
    "update",
    "A step of block elimination",
    "void eliminate(cublasHandle_t handle, float* a, int m, int n, int ld, int k)",
    cases_of(
        update_case, SHAPES, (BLAS_LONG, BLAS_LONG, SHORT, SHORT), (SHORT, SHORT, BLAS_LONG, SHORT)
    ),
    [
        products.computes(
            "sign-lost",
            "The product is added, not subtracted",
            "gemm computes alpha·A·B + beta·C, so alpha carries the sign.",
            lambda task: Product(task.a, task.b, 1, 1, task.c).value(),
        ),
        products.computes(
            "scalars-swapped",
            "alpha and beta are exchanged",
            "The result is A·B - C. alpha multiplies the product, and beta the old C.",
            lambda task: Product(task.a, task.b, 1, -1, task.c).value(),
        ),
        products.computes(
            "both-negated",
            "The old block changes its sign too",
            "The result is -A·B - C. Only the product is to be subtracted.",
            lambda task: Product(task.a, task.b, -1, -1, task.c).value(),
        ),
        Misconception(
            "wrong-corner",
            "A block starts in the wrong place",
            "Element (i, j) is at `i + j * ld`, with the whole matrix's `ld`, not its number of rows.",
            has_right_numbers,
        ),
    ],
    [
        "Where is element (0, k) of a column-major matrix whose columns are `ld` apart?",
        "Write the update as alpha·A·B + beta·C. Which scalar is -1?",
    ],
    "All three blocks live in one matrix and share its `ld`. They do not overlap, so one gemm may use them.",
)


def cube_case(rng: np.random.Generator, n: int) -> Case:
    a = matrix(rng, n, n, dtype=np.float64)
    exact = Expected(a @ a @ a, 2 * Product(abs(a) @ abs(a), a).value().tolerance)
    arguments = {"a": a, "result": unwritten((n, n), "f8"), "n": n}
    budgets = [USES_CUBLAS, NO_LEAK]
    return Case(f"{n}x{n}", arguments, {"result": exact}, budgets=budgets)


CUBE = hunt(
    "cube",
    "A matrix cubed",
    "void cube(cublasHandle_t handle, const double* a, double* result, int n)",
    cases_of(cube_case, [shape[:1] for shape in SHAPES], [MIDDLING], [BLAS_LONG]),
    [
        gives(
            "only-squared",
            "The result is `a @ a`",
            "Which matrix does the last product go to, and which one is copied back?",
            lambda trial: trial["a"] @ trial["a"],
        ),
        common.LEAK,
    ],
    [
        "`Matrix` frees its memory in its destructor. How many `Matrix` objects are there during `multiply`?",
        "Can a product be written over one of its own factors?",
    ],
    "An owner of device memory must not be copied: pass it by reference, and delete its copy constructor "
    "so that the compiler finds the mistake for you.",
)


def batch_case(rng: np.random.Generator, m: int, n: int, k: int, count: int) -> Case:
    a, b = matrix(rng, m, k), matrix(rng, count, k, n)
    task, sizes = Product(a, b), {"m": m, "n": n, "k": k, "count": count}
    return Case(
        f"{count} of {m}x{k} times {k}x{n}",
        {"a": a, "b": b, "c": unwritten((count, m, n)), **sizes},
        {"c": task.value()},
        on_device=["a", "b"],
        budgets=[USES_CUBLAS],
        facts={"product": task},
    )


def strides_past_a(trial: Trial) -> bool:
    """The data is row-major, so the call's B is our A."""
    has_stride = any(call.get("strideB", 0) != 0 for _, call in trial.calls)
    return has_stride and trial.found("out-of-bounds")


def has_wrong_stride_for_b(trial: Trial) -> bool:
    """The call's A is our B. A stride of 0 has a diagnosis of its own."""
    usual = (0, trial["k"] * trial["n"])
    return trial["count"] > 1 and any(
        arrays.get("A") == "b" and call.get("strideA", 0) not in usual
        for (_, call), arrays in zip(trial.calls, trial.operands, strict=True)
    )


BATCH = hunt(
    "batch",
    "One A, many Bs",
    "void apply_to_all(cublasHandle_t handle, const float* a, const float* b, float* c, "
    "int m, int n, int k, int count)",
    cases_of(
        batch_case,
        [(*shape, count) for shape, count in zip(SHAPES, [3, 1, 2, 1, 2], strict=True)],
        (TINY, TINY, SHORT, BLAS_LONG),
        (BLAS_LONG, BLAS_LONG, BLAS_LONG, TINY),
    ),
    [
        common.operands_exchanged(
            "b",
            "a",
            "`c` is row-major, so cuBLAS has to compute Cᵀ = Bᵀ·Aᵀ. Its first matrix is `b`.",
        ),
        Misconception(
            "shared-operand-moves",
            "The stride moves on through an operand that is shared",
            "There is only one A. After the swap for row-major data, check which stride belongs to which pointer.",
            strides_past_a,
        ),
        products.ENTRY_REPEATED,
        Misconception(
            "wrong-stride",
            "The stride of `b` is not the size of its matrices",
            "A stride is the number of elements from one matrix to the next in that same array. What shape "
            "has each matrix in `b`?",
            has_wrong_stride_for_b,
        ),
    ],
    [
        "The operands were swapped, because the data is row-major. What else has to move with them?",
        "When `memcpy` runs, what says that the copy into `staging` has finished?",
    ],
    "A pointer, its leading dimension and its stride travel together. And an asynchronous copy is only a "
    "promise until you wait for its stream.",
)


def solve_case(rng: np.random.Generator, n: int, count: int) -> Case:
    full = matrix(rng, n, n, dtype=np.float64) / 8 + 4 * np.eye(n)
    lower, b = np.tril(full), matrix(rng, n, count, dtype=np.float64)
    x, inverse = np.linalg.solve(lower, b), abs(np.linalg.inv(lower))
    return Case(
        f"n = {n}, count = {count}",
        {"lower": full, "b": b, "n": n, "count": count},
        {"b": Expected(x, 4 * inverse @ Product(lower, x).value().tolerance)},
        on_device=["lower", "b"],
        budgets=[USES_CUBLAS],
    )


def solves(
    name: str, title: str, explanation: str, used: Callable[[np.ndarray], np.ndarray]
) -> Misconception:
    """The answer solves a system with some other matrix, `used(lower)`."""
    return gives(
        name,
        title,
        explanation,
        lambda trial: Expected(np.linalg.solve(used(trial["lower"]), trial["b"]), 1e-9),
    )


def with_unit_diagonal(triangle: np.ndarray) -> np.ndarray:
    return np.where(np.eye(len(triangle)), 1, triangle)


def solves_with_either_diagonal(
    name: str, title: str, explanation: str, used: Callable[[np.ndarray], np.ndarray]
) -> list[Misconception]:
    """The mistake alone, and together with the other one that the program starts with."""
    return [
        solves(name, title, explanation, used),
        solves(
            f"{name}-and-unit-diagonal",
            f"{title}, and the diagonal was taken to be ones",
            f"{explanation} {UNIT_DIAGONAL}",
            lambda full: with_unit_diagonal(used(full)),
        ),
    ]


def solves_from_the_left(trial: Trial) -> bool:
    """Is `b` itself given to trsm as if it were column-major?"""
    return any(
        call.get("side") == "L" and arrays.get("B") == "b" and min(trial["n"], trial["count"]) > 1
        for (_, call), arrays in zip(trial.calls, trial.operands, strict=True)
    )


UNIT_DIAGONAL = "With `CUBLAS_DIAG_UNIT`, cuBLAS never reads the diagonal."

SOLVE = hunt(
    "solve",
    "Forward substitution",
    "void forward_solve(cublasHandle_t handle, const double* lower, double* b, int n, int count)",
    cases_of(solve_case, [shape[:2] for shape in SHAPES], (BLAS_LONG, SHORT), (SHORT, BLAS_LONG)),
    [
        *solves_with_either_diagonal(
            "other-triangle",
            "The other triangle was used",
            "A row-major lower triangle is an upper triangle to cuBLAS.",
            np.triu,
        ),
        *solves_with_either_diagonal(
            "other-triangle-transposed",
            "The other triangle was used, transposed",
            "The fill mode picks a triangle of the memory before the op transposes it, so no op can make "
            "up for the wrong fill mode.",
            lambda full: np.triu(full).T,
        ),
        *solves_with_either_diagonal(
            "transposed",
            "The triangle is transposed",
            "The right half is read, but this solves Lᵀ·X = B. cuBLAS already sees Lᵀ, which is what "
            "Xᵀ·Lᵀ = Bᵀ needs.",
            lambda full: np.tril(full).T,
        ),
        solves(
            "unit-diagonal",
            "The diagonal was taken to be ones",
            UNIT_DIAGONAL,
            lambda full: with_unit_diagonal(np.tril(full)),
        ),
        Misconception(
            "wrong-side",
            "The triangle is on the wrong side",
            "cuBLAS sees Bᵀ in the row-major `b`, and no op applies to it. In Xᵀ·Lᵀ = Bᵀ the triangle "
            "is on the right.",
            solves_from_the_left,
            narrows=True,
        ),
    ],
    [
        "cuBLAS sees the transpose of each array. Transpose L·X = B: where is the triangle, and which one is it?",
        "Which argument says whether the diagonal is read?",
    ],
    "L·X = B becomes Xᵀ·Lᵀ = Bᵀ. The side flips, the fill mode flips, and the sizes swap; the op and the "
    "diagonal stay as they are.",
)


def tiled_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    fixed = [(shape, 3, 2, -1) for shape in [*SHAPES, (37, 18, 50)]]
    drawn = [
        (shape, draw(rng, (1, 9)), draw(rng, (2, 9)), -draw(rng, (2, 9)))
        for shape in drawn_shapes(rng)
    ]
    for (m, n, k), padding, alpha, beta in fixed + drawn:
        ldc = m + padding
        a, b, c = matrix(rng, m, k), matrix(rng, k, n), matrix(rng, ldc * n)
        task = Product(a, b, alpha, beta, c[places(m, n, ldc)], places(m, n, ldc), "F")
        arrays = {"a": np.asfortranarray(a), "b": np.asfortranarray(b), "c": c}
        across, down = ceil_div(m, TILE), ceil_div(n, TILE)
        # A block needs TILE rows of A and TILE columns of B. It may load twice that.
        loads = across * down * 4 * TILE * (k + TILE)
        cases.append(
            Case(
                label(m, n, k),
                {**arrays, "m": m, "n": n, "k": k, "ldc": ldc, "alpha": alpha, "beta": beta},
                {"c": task.expected(c)},
                (across, down),
                (TILE, TILE),
                budgets=[Budget("global_loads", loads, required=True)],
                facts={"product": task},
            )
        )
    return cases


KERNEL = Exercise(
    "hunt-kernel",
    "A column-major tiled gemm",
    "__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k, int ldc, "
    "float alpha, float beta)",
    tiled_cases,
    [
        common.AXES_SWAPPED,
        common.EARLY_RETURN,
        common.DIVERGENT_BARRIER,
        common.NO_BARRIER_AFTER_LOAD,
        common.NO_BARRIER_AFTER_USE,
        common.TILE_NOT_PADDED,
        common.UNGUARDED_STORE,
        products.BETA_IGNORED,
        products.last_tile_dropped(TILE),
    ],
    [
        "Which threads load the last rows of a tile, in a block that hangs over the edge of C?",
        "Follow a fast thread round the loop. Two barriers are there: does each stand where it is needed?",
    ],
    "Every thread loads, whether or not it owns an element. And it is not the number of barriers that "
    "counts, but that one stands between each write and each read, in both directions.",
    points=4,
)

LESSON = Lesson("10-bug-hunt", "Bug hunt", [GRAM, LAYER, UPDATE, CUBE, BATCH, SOLVE, KERNEL])
