"""Leading dimensions: views, transposes and pitches. Matrices are column-major until the last exercise."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course.authoring import (
    BLAS_LONG,
    LONG,
    ONE_CALL,
    RESULT,
    SHORT,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Trial,
    ceil_div,
    draw,
    drawn_shapes,
    finds,
    forbid,
    gives,
    is_right_but_over_budget,
    matches,
    matrix,
    places,
    product,
)
from course.authoring.diagnoses import common, products
from course.authoring.diagnoses.sharing import WORK_NOT_SHARED

from .mistakes import A_FIRST, FLOAT, GEMM_MISTAKES, IN_BYTES, PACKED, copies_with, differs, gemm_of

BLOCK = 16
ONE_GEMM = [ONE_CALL, *forbid("launches", "copies")]


def more_than(rng: np.random.Generator, size: int) -> int:
    """A side of a buffer, which leaves a gap after a view that ends at `size`."""
    return size + draw(rng, SHORT)


def column_major(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    return np.asfortranarray(matrix(rng, rows, columns))


def occupied(rows: int, columns: int, order: Any = "F") -> np.ndarray:
    """An output buffer that already holds its owner's data, so that a stray write shows."""
    return np.full((rows, columns), -1, np.float32, order)


def within(buffer: np.ndarray, block: Expected, top: int = 0, left: int = 0) -> Expected:
    """`block` at (top, left) of `buffer`, whose other elements must be left alone."""
    rows, columns = block.value.shape
    where = np.s_[top : top + rows, left : left + columns]
    value, tolerance = np.ma.masked_array(np.zeros(buffer.shape), True), np.zeros(buffer.shape)
    value[where], tolerance[where] = block.value, block.tolerance
    return Expected(value, tolerance)


def gemm_case(
    label: str,
    arguments: dict[str, Any],
    c: Expected,
    ops: str,
    *sizes_and_lds: int,
    **layouts: np.ndarray,
) -> Case:
    """`ops` and `sizes_and_lds` are those of the call that gives `c`."""
    names = ("transa", "transb", "m", "n", "k", "lda", "ldb", "ldc", "alpha", "beta")
    gemm = dict(zip(names, (*ops, *sizes_and_lds, 1, 0), strict=True))
    arrays = [name for name, value in arguments.items() if isinstance(value, np.ndarray)]
    return Case(
        label,
        arguments,
        {"c": c},
        on_device=arrays,
        budgets=ONE_GEMM,
        facts={"gemm": gemm},
        layouts=layouts,
    )


def view_cases(rng: np.random.Generator) -> list[Case]:
    names = ("height", "width", "top", "left", "rows", "cols")
    cases = []
    drawn = [
        (more_than(rng, top + rows), more_than(rng, left + cols), top, left, rows, cols)
        for top, left, rows, cols in drawn_shapes(rng, steps=(1, 1, 1, 1))
    ]
    for sizes in [
        (5, 4, 1, 2, 3, 2), (1, 1, 0, 0, 1, 1), (7, 9, 4, 1, 1, 6), (8, 3, 2, 2, 5, 1),
        (6, 11, 0, 3, 6, 4), (100, 37, 13, 20, 50, 9), *drawn,
    ]:  # fmt: skip
        height, width, top, left, rows, cols = sizes
        cases.append(
            Case(
                f"big[{top}:{top + rows}, {left}:{left + cols}] of a {height}x{width} matrix",
                dict(zip(names, sizes, strict=True)),
                {RESULT: Expected((top + left * height, height))},
            )
        )
    return cases


def gives_view(
    name: str, title: str, explanation: str, wrong: Callable[..., tuple[int, int]]
) -> Misconception:
    """`wrong` is a mistaken `view_of`, which names the arguments that it uses."""
    return gives(name, title, explanation, lambda trial: wrong(**trial.case.arguments))


VIEW = Exercise(
    "ld-view",
    "Describe a view",
    "def view_of(height, width, top, left, rows, cols)",
    view_cases,
    [
        common.NOT_WHOLE_NUMBERS,
        gives_view(*PACKED, lambda top, left, height, rows, **_: (top + left * height, rows)),
        gives_view(*PACKED, lambda top, left, rows, **_: (top + left * rows, rows)),
        gives_view(
            "offset-from-view", "The offset steps by the view's rows",
            "Your ld is right. The columns to the left of the view are just as far apart.",
            lambda top, left, height, rows, **_: (top + left * rows, height),
        ),
        gives_view(
            "row-major", "That is the answer for a row-major matrix",
            "Here each column is in one piece. A step down adds 1, and a step right skips a whole column.",
            lambda top, left, width, **_: (top * width + left, width),
        ),
        gives_view(
            "corner-swapped", "The row and column of the corner are swapped",
            "It is the column, `left`, that is multiplied by ld.",
            lambda top, left, height, **_: (left + top * height, height),
        ),
        gives_view(
            "in-bytes", "These numbers count bytes",
            "NumPy's strides do, but an offset and an ld count elements.",
            lambda top, left, height, **_: (FLOAT * (top + left * height), FLOAT * height),
        ),
        gives_view(
            "height-of-example", "The step is always 5",
            "That was the height of the buffer in the drawing. Which parameter holds the height now?",
            lambda top, left, **_: (top + left * 5, 5),
        ),
    ],
    [
        "In the drawing, where did the 2, the 5 and the 1 come from? Which parameter stands for "
        "each?",
        "Cutting out a view moves nothing. How many whole columns of `big` come before its first element?",
    ],
    "The view's own size appears in neither number. It goes to cuBLAS separately, as m, n or k.",
)  # fmt: skip

# (rows, cols, source ld, destination ld, columns of the destination)
COPIES = [
    (3, 2, 4, 5, 5), (1, 1, 1, 1, 1), (1, 6, 3, 2, 7), (7, 1, 9, 8, 2), (18, 21, 29, 20, 23),
    (37, 5, 41, 128, 18),
]  # fmt: skip


def copies(
    rng: np.random.Generator, long: tuple[int, int]
) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
    """The rows and columns to copy, the source and the destination."""
    for rows, cols, lda, ldb, width in COPIES:
        yield rows, cols, column_major(rng, lda, cols + 1), occupied(ldb, width)
    for rows, cols in drawn_shapes(rng, steps=(1, 1), long=long):
        # The destination is random too, so that an answer cannot overwrite the gaps with a guess.
        a, b = (column_major(rng, more_than(rng, rows), cols + 1) for _ in range(2))
        yield rows, cols, a, b


def copy_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for rows, cols, a, b in copies(rng, LONG):
        lda, ldb = len(a), len(b)
        # A lone thread makes a request for each element. In a skinny case, so may a right answer.
        together = Budget("load_requests", rows * cols * 3 // 4, required=True)
        cases.append(
            Case(
                f"{rows}x{cols}, with lda = {lda} and ldb = {ldb}",
                {"a": a, "lda": lda, "b": b, "ldb": ldb, "rows": rows, "cols": cols},
                {"b": within(b, Expected(a[:rows, :cols]))},
                (ceil_div(rows, BLOCK), ceil_div(cols, BLOCK)),
                (BLOCK, BLOCK),
                budgets=[together] if min(rows, cols) > BLOCK else [],
                layouts={"a": places(rows, cols, lda)},
            )
        )
    return cases


COPY_MISTAKES = [
    copies_with(*PACKED, ("rows", "rows"), ("rows", "ldb"), ("lda", "rows")),
    copies_with(
        "ld-of-other",
        "One matrix is stepped through with the other's leading dimension",
        "The source and the destination lie in different buffers. Each has a step of its own.",
        ("lda", "lda"),
        ("ldb", "ldb"),
        ("ldb", "lda"),
    ),
    Misconception(
        "gap-overwritten",
        "Elements outside the block are overwritten",
        "The block itself is right, but the memory around it belongs to someone else. An ld says where "
        "elements are; only `rows` and `cols` say which ones to copy.",
        products.spills,
    ),
]


def indexes_by_rows(trial: Trial) -> bool:
    """Does a single column come from elements that are `lda` apart, and go to ones `ldb` apart?"""
    if trial["cols"] > 1 or trial["rows"] == 1:
        return False
    source, written = trial["a"].ravel("F"), trial.output.ravel("F")
    return bool(written[trial["ldb"]] == source[trial["lda"]] and written[1] != source[1])


COPY = Exercise(
    "ld-copy",
    "Copy a block",
    "__global__ void copy_block(const float* a, int lda, float* b, int ldb, int rows, int cols)",
    copy_cases,
    [
        common.AXES_SWAPPED,
        *COPY_MISTAKES,
        Misconception(
            "indexed-by-rows",
            "The indices are row-major",
            "These views are column-major. The next row is the very next element, and it is the next "
            "column that is a whole ld away.",
            indexes_by_rows,
        ),
        WORK_NOT_SHARED,
    ],
    [
        "How far is it from `a`'s element (0, 0) to its element (0, 1)? And in `b`?",
        "The starter steps from one column to the next by the view's own height. What is the true "
        "step in each buffer? Does the guard change?",
    ],
    "Sizes go in the guard, and leading dimensions in the index. A kernel written this way works on "
    "any block of any matrix: the caller just passes a pointer to the block's corner.",
    points=2,
)


def block_cases(rng: np.random.Generator) -> list[Case]:
    cases, drawn = [], []
    for m, n, k in drawn_shapes(rng, long=BLAS_LONG):
        top, left = draw(rng, SHORT), draw(rng, SHORT)
        lda, ldb, ldc = (more_than(rng, rows) for rows in (top + m, k, top + m))
        drawn.append((m, n, k, top, left, lda, ldb, ldc))
    for m, n, k, top, left, lda, ldb, ldc in [
        (2, 3, 4, 1, 2, 5, 6, 7), (1, 1, 1, 3, 6, 9, 8, 12), (1, 9, 5, 4, 2, 7, 8, 10),
        (11, 1, 6, 0, 8, 13, 7, 12), (17, 12, 9, 5, 3, 26, 14, 31), *drawn,
    ]:  # fmt: skip
        a, b = column_major(rng, lda, k + 1), column_major(rng, ldb, left + n + 1)
        c = occupied(ldc, left + n + 1)
        arguments = {"a": a, "lda": lda, "b": b, "ldb": ldb, "c": c, "ldc": ldc}
        arguments |= {"m": m, "n": n, "k": k, "top": top, "left": left}
        block = within(c, product(a[top : top + m, :k], b[:k, left : left + n]), top, left)
        label = f"{m}x{k} times {k}x{n}, at ({top}, {left}); lda, ldb, ldc = {lda}, {ldb}, {ldc}"
        inputs = {"a": places(m, k, lda, offset=top), "b": places(k, n, ldb, offset=left * ldb)}
        cases.append(gemm_case(label, arguments, block, "NN", m, n, k, lda, ldb, ldc, **inputs))
    return cases


BLOCKS = Exercise(
    "ld-blocks",
    "Compute one block of a product",
    "void multiply_block(cublasHandle_t handle, const float* a, int lda, const float* b, int ldb, "
    "float* c, int ldc, int m, int n, int k, int top, int left)",
    block_cases,
    [A_FIRST, *GEMM_MISTAKES],
    [
        "At which row and column does each of the three blocks start?",
        "Find the three dots in the drawing. How did exercise 1 turn a row and a column into an "
        "offset?",
        "Each buffer has its own step between columns. It is needed twice: to skip whole columns "
        "on the way to the dot, and as the argument after the pointer.",
    ],
    "Each matrix is a pointer to its corner, with the ld of its buffer. Libraries that solve "
    "large systems of equations are made of calls like this one, and need not copy a block out.",
    points=3,
)


def stored_shapes(
    transa: str, transb: str, m: int, n: int, k: int
) -> tuple[tuple[int, int], tuple[int, int], tuple[int, int]]:
    """The rows and columns of A, B and C in memory."""
    a = (m, k) if transa == "N" else (k, m)
    b = (k, n) if transb == "N" else (n, k)
    return a, b, (m, n)


def stored_rows(**call: Any) -> tuple[int, ...]:
    return tuple(rows for rows, _ in stored_shapes(**call))


def stored_columns(**call: Any) -> tuple[int, ...]:
    return tuple(columns for _, columns in stored_shapes(**call))


def columns_for_b_only(trial: Trial) -> tuple[int, int, int]:
    (a_rows, _), (_, b_columns), (c_rows, _) = stored_shapes(**trial.case.arguments)
    return a_rows, b_columns, c_rows


def has_lda_and_ldb_right(trial: Trial) -> bool:
    if not isinstance(trial.output, tuple | list) or len(trial.output) != 3:
        return False
    return matches(trial.output[:2], Expected(trial.expected.value[:2]))


def least_cases(rng: np.random.Generator) -> list[Case]:
    return [
        Case(
            f"ops {transa} and {transb}, with m, n, k = {m}, {n}, {k}",
            {"transa": transa, "transb": transb, "m": m, "n": n, "k": k},
            {RESULT: Expected(stored_rows(transa=transa, transb=transb, m=m, n=n, k=k))},
        )
        for m, n, k in [(2, 3, 4), (1, 1, 1), (9, 1, 5), (30, 70, 20), *drawn_shapes(rng)]
        for transa, transb in itertools.product("NT", repeat=2)
    ]


LEAST = Exercise(
    "ld-least",
    "The least leading dimensions",
    "def least_lds(transa, transb, m, n, k)",
    least_cases,
    [
        gives(
            "ld-follows-op", "These are the rows of op(A) and op(B)",
            "An ld describes memory, so it must cover the rows of the matrix as it is stored. If op(A) "
            "is m by k and op is a transpose, A is stored as k by m.",
            lambda trial: (trial["m"], trial["k"], trial["m"]),
        ),
        gives(
            "ld-is-columns", "These are the numbers of columns",
            "cuBLAS is column-major. The step from one column to the next must cover a column, whose "
            "length is the number of rows.",
            lambda trial: stored_columns(**trial.case.arguments),
        ),
        gives(
            "ldb-is-columns", "lda is right, but ldb is B's number of columns",
            "op(B) is k by n. How many rows has B as it is stored, with and without a transpose?",
            columns_for_b_only,
        ),
        gives(
            "ops-reversed", "lda and ldb are those for the other op",
            'With "N", a matrix is stored just as it is used. Only "T" exchanges its rows and columns.',
            lambda trial: (*stored_columns(**trial.case.arguments)[:2], trial["m"]),
        ),
        gives(
            "always-transposed", "A and B are always taken to be transposed",
            'Each op is a string, so compare it with "N" or "T". In an `if`, both strings count as true.',
            lambda trial: (trial["k"], trial["n"], trial["m"]),
        ),
        gives(
            "larger-side", "These are legal, but they are not the least",
            "The larger side is always enough. But an ld has to cover only a stored column, however "
            "many columns there are.",
            lambda trial: (max(trial["m"], trial["k"]), max(trial["k"], trial["n"]), trial["m"]),
        ),
        Misconception(
            "ldc-changes", "lda and ldb are right, but ldc is not",
            "C has no op. It is stored as m by n, whatever happens to A and B.",
            has_lda_and_ldb_right,
            everywhere=True,
        ),
    ],
    [
        "op(A) is always m by k. If op is a transpose, what shape is A itself?",
        "The least ld is the number of rows as stored. op(B) is k by n, so how is B stored under "
        "each op? Does either op affect C?",
    ],
    "These are the only tests that cuBLAS makes of an ld. Any larger value is legal, right or not.",
)  # fmt: skip


def transposed_cases(rng: np.random.Generator) -> list[Case]:
    cases, drawn = [], []
    for m, n, k in drawn_shapes(rng, long=BLAS_LONG):
        top = draw(rng, SHORT)
        drawn.append((m, n, k, more_than(rng, top + k), top))
    for m, n, k, height, top in [
        (2, 3, 4, 6, 1), (1, 1, 1, 4, 2), (1, 7, 5, 9, 3), (8, 1, 3, 5, 0), (19, 6, 11, 15, 4),
        *drawn,
    ]:  # fmt: skip
        a, b, c = column_major(rng, height, m), column_major(rng, n, k), occupied(m, n)
        arguments = {"a": a, "b": b, "c": c, "m": m, "n": n, "k": k, "height": height, "top": top}
        label = f"m, n, k = {m}, {n}, {k}; height = {height}, top = {top}"
        result = product(a[top : top + k].T, b.T)
        view = places(k, m, height, offset=top)
        cases.append(gemm_case(label, arguments, result, "TT", m, n, k, height, n, m, a=view))
    return cases


TRANSPOSED = Exercise(
    "ld-transposed",
    "Transpose a view",
    "void multiply_transposed(cublasHandle_t handle, const float* a, const float* b, float* c, "
    "int m, int n, int k, int height, int top)",
    transposed_cases,
    [A_FIRST, *GEMM_MISTAKES],
    [
        "Forget the ops for a moment. How far apart are the columns of `a` in memory? And those of `b`?",
        "The least legal lda is k. Is that the true step, when the view has k of `height` rows?",
        "The view is cut out before it is transposed. At which row and column of `a` does it "
        "start, and how many elements come before that in memory?",
    ],
    "The pointer and the ld say where a matrix is stored. The op then says how to use it, and changes "
    "neither.",
    points=3,
)


def upload_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for rows, cols, a, d_b in copies(rng, BLAS_LONG):
        lda, ldb = len(a), len(d_b)
        pitch = ldb * FLOAT
        cases.append(
            Case(
                f"{rows}x{cols}, with lda = {lda} and a pitch of {pitch} bytes",
                {"a": a, "lda": lda, "d_b": d_b, "pitch": pitch, "rows": rows, "cols": cols},
                {"d_b": within(d_b, Expected(a[:rows, :cols]))},
                on_device=["d_b"],
                budgets=[Budget("copies", 1, required=True), *forbid("launches", "blas_calls")],
                facts={"ldb": ldb},
                layouts={"a": places(rows, cols, lda)},
            )
        )
    return cases


UPLOAD = Exercise(
    "ld-upload",
    "Upload into pitched memory",
    "void upload(const float* a, int lda, float* d_b, size_t pitch, int rows, int cols)",
    upload_cases,
    [
        common.HOST_USES_DEVICE,
        finds(
            "wrong-direction",
            "The source and the destination are swapped",
            "`cublasSetMatrix` takes the host's matrix first. `cudaMemcpy2D` takes the destination first.",
            "pointer-space",
        ),
        copies_with(*IN_BYTES, ("lda", "pitch")),
        *COPY_MISTAKES,
        finds(
            "copy-overruns",
            "The copy goes outside a buffer",
            "Check the unit of each argument. In `cublasSetMatrix`, only the third is in bytes, and it "
            "is the size of one element. The sizes and both lds count elements, so an ld is smaller "
            "than its pitch.",
            "out-of-bounds",
        ),
        Misconception(
            "not-one-copy",
            "The answer is right, but it is not a single copy",
            "Each copy has a fixed cost, which dwarfs that of moving a short column. `cublasSetMatrix` "
            "and `cudaMemcpy2D` take both steps, and move the whole block at once.",
            is_right_but_over_budget,
        ),
    ],
    [
        "A plain `cudaMemcpy` moves one unbroken stretch. Which call takes a step for each side?",
        "`cublasSetMatrix` wants two leading dimensions. In which unit? And which unit is `pitch` in?",
        "In the drawing, a pitch of 32 bytes was an ld of 8 floats. How do you get from one to "
        "the other? Is `lda` already in the right unit?",
    ],
    "One copy can cut a block out and change its leading dimension. `cudaMemcpy2D` does the same in "
    "bytes: its width is the length of a column, and its height is the number of columns.",
    points=2,
)


def head_cases(rng: np.random.Generator) -> list[Case]:
    cases, drawn = [], []
    for m, n, k in drawn_shapes(rng, long=BLAS_LONG):
        head = draw(rng, (1, 7))
        lda, ldb, ldc = (more_than(rng, row) for row in ((head + 1) * k, (head + 1) * k, n))
        drawn.append((m, n, k, head, lda, ldb, ldc))
    for m, n, k, head, lda, ldb, ldc in [
        (3, 4, 2, 1, 6, 7, 5), (1, 1, 1, 0, 2, 3, 4), (1, 6, 3, 2, 10, 12, 8),
        (9, 1, 4, 1, 16, 8, 3), (13, 21, 10, 3, 128, 48, 32), *drawn,
    ]:  # fmt: skip
        a, b, c = matrix(rng, m, lda), matrix(rng, n, ldb), occupied(m, ldc, "C")
        arguments = {"a": a, "a_pitch": lda * FLOAT, "b": b, "b_pitch": ldb * FLOAT, "c": c}
        arguments |= {"c_pitch": ldc * FLOAT, "m": m, "n": n, "k": k, "head": head}
        part = np.s_[:, head * k : (head + 1) * k]
        pitches = ", ".join(str(ld * FLOAT) for ld in (lda, ldb, ldc))
        label = f"m, n, k = {m}, {n}, {k}; head {head}; pitches of {pitches} bytes"
        result = within(c, product(a[part], b[part].T))
        inputs = {"a": places(m, k, lda, "C", head * k), "b": places(n, k, ldb, "C", head * k)}
        cases.append(gemm_case(label, arguments, result, "TN", n, m, k, ldb, lda, ldc, **inputs))
    return cases


def leaves_sizes_unswapped(trial: Trial) -> bool:
    call = gemm_of(trial)
    return differs(trial, "m") and (call["m"], call["n"]) == (trial["m"], trial["n"])


HEAD = Exercise(
    "ld-head",
    "One head of attention",
    "void head_scores(cublasHandle_t handle, const float* a, size_t a_pitch, const float* b, "
    "size_t b_pitch, float* c, size_t c_pitch, int m, int n, int k, int head)",
    head_cases,
    [
        Misconception(
            "not-swapped",
            "The call asks for an m by n result",
            "`c` is row-major, so cuBLAS sees its transpose, which is n by m. Ask for Cᵀ = B·Aᵀ: swap the "
            "two operands, each with its ld, and swap m with n.",
            leaves_sizes_unswapped,
        ),
        common.operands_exchanged(
            "b",
            "a",
            "`c` is row-major, so cuBLAS has to compute Cᵀ = B·Aᵀ. Its first matrix is from `b`.",
        ),
        *GEMM_MISTAKES,
    ],
    [
        "Call the two slices A and B. cuBLAS sees a row-major matrix as its transpose. What shapes does "
        "it see for A, B and C?",
        "It must compute Cᵀ = B·Aᵀ, and it sees Bᵀ and Aᵀ. Which goes first, and which needs an op?",
        "The sizes describe Cᵀ, so how many rows and columns has it? For the offsets, look at the "
        "drawing: where would head 2 start? Does that depend on the pitch?",
    ],
    "In a row-major matrix, ld is the step between rows, and nothing else changes. Each head "
    "starts k elements after the last. In lesson 6, a batched gemm does such evenly spaced "
    "products in one call.",
    points=4,
)

LESSON = Lesson(
    "02-leading-dimensions",
    "Leading dimensions",
    [VIEW, COPY, BLOCKS, LEAST, TRANSPOSED, UPLOAD, HEAD],
)
