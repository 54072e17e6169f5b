"""Column- and row-major storage. Every leading dimension is tight."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course.authoring import (
    LONG,
    MAX_THREADS,
    MIDDLING,
    ORDER_NAMES,
    RESULT,
    SHORT,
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
    gives,
    unwritten,
)
from course.authoring.diagnoses import common, products
from course.authoring.diagnoses.sharing import WORK_NOT_SHARED, shared_work

from .calls import ANY_ORDER, GEMM, OPPOSITE, SWAP, TRANSPOSE

BLOCK = 16
SIZES = [(2, 3), (1, 1), (1, 20), (19, 1), (4, 4), (21, 6), (18, 35)]  # (rows, cols)


def numbered(rng: np.random.Generator, rows: int, cols: int, order: Any) -> np.ndarray:
    """No two elements are equal, so a value says where it was read."""
    return np.array(rng.permutation(rows * cols).reshape(rows, cols) + 1.0, order=order)


def macro_cases(rng: np.random.Generator) -> list[Case]:
    tall = (MAX_THREADS // 2 + 1, MAX_THREADS)  # one block has a thread for each row
    ranges = [(MIDDLING, MIDDLING), (tall, SHORT), (SHORT, LONG)]
    cases, drawn = [], [(draw(rng, rows), draw(rng, cols)) for rows, cols in ranges]
    for rows, cols in [*SIZES, *drawn]:
        a = numbered(rng, rows, cols, "F")
        arguments = {"a": a, "last": unwritten(rows, np.float64), "rows": rows, "cols": cols}
        label = f"a column-major {rows}x{cols} matrix"
        last = {"last": Expected(a[:, -1])}
        cases.append(Case(label, arguments, last, block=rows, budgets=shared_work(1, rows)))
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


def skips_columns_twice(trial: Trial) -> bool:
    """That does no harm where there is one column, and otherwise every read is past the end."""
    if trial["cols"] == 1:
        return np.array_equal(trial.output, trial["a"][:, 0])
    return trial.found("out-of-bounds") and not np.isin(trial.output, trial["a"]).any()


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
            lambda row, rows, cols: row - 2 + (cols - 3) * rows,
        ),
        Misconception(
            "macro-fixed-column", "The macro always goes to the last column",
            "It has to work for any column, and the kernel also uses it for column 0. Build it only "
            "from its own arguments: `row`, `col` and `ld`.",
            skips_columns_twice, everywhere=True,
        ),
        WORK_NOT_SHARED,
    ],
    [
        "How many whole columns come before column `col`, and how long is each?",
        "Write out by hand what your macro turns `IDX(0, cols - 1, rows)` into. What is multiplied?",
        "A macro pastes text, and multiplication is done before subtraction. How can you keep an "
        "argument such as `cols - 1` in one piece?",
    ],
    "NVIDIA's manual calls this macro `IDX2C`. The outer parentheses matter too, as soon as "
    "someone writes `2 * IDX(...)`. A function in place of the macro would need none of this "
    "care.",
    bounded=["rows"],  # one block has a thread for each
)  # fmt: skip


def strides(rows: int, cols: int, itemsize: int, order: str) -> tuple[int, int]:
    return (cols * itemsize, itemsize) if order == "C" else (itemsize, rows * itemsize)


def stride_cases(rng: np.random.Generator) -> list[Case]:
    shapes = [*SIZES, (300_000, 200_000)]  # the last is too large to ask NumPy
    fixed = [(shape, itemsize) for shape in shapes for itemsize in (8, 4)]
    drawn = [(shape, int(rng.choice([2, 16]))) for shape in drawn_shapes(rng, steps=(1, 1))]
    return [
        Case(
            f"{rows}x{cols}, {ORDER_NAMES[order]}, {itemsize} bytes an element",
            {"rows": rows, "cols": cols, "itemsize": itemsize, "order": order},
            {RESULT: Expected(strides(rows, cols, itemsize, order))},
        )
        for (rows, cols), itemsize in [*fixed, *drawn]
        for order in "CF"
    ]


def gives_strides(
    name: str, title: str, explanation: str, wrong: Callable[..., tuple[int, int]]
) -> Misconception:
    """`wrong` is a mistaken `strides_of`."""
    return gives(name, title, explanation, lambda trial: wrong(**trial.case.arguments))


STRIDES = Exercise(
    "order-strides",
    "Predict the strides",
    "def strides_of(rows, cols, itemsize, order)",
    stride_cases,
    [
        common.NOT_WHOLE_NUMBERS,
        gives_strides(
            "strides-in-elements", "The strides count elements",
            "cuBLAS counts in elements, but NumPy counts in bytes. Multiply by `itemsize`.",
            lambda rows, cols, itemsize, order: strides(rows, cols, 1, order),
        ),
        gives_strides(
            "strides-other-order", "The strides are those of the other order",
            '"C" is the order of the C language, by rows; it does not stand for "column". '
            '"F" is Fortran\'s, by columns.',
            lambda rows, cols, itemsize, order: strides(rows, cols, itemsize, OPPOSITE[order]),
        ),
        gives_strides(
            "strides-wrong-side", "The long stride comes from the wrong side",
            "It skips one whole row or column. A row has `cols` elements, and a column has `rows`.",
            lambda rows, cols, itemsize, order: strides(cols, rows, itemsize, order),
        ),
        gives_strides(
            "strides-for-doubles", "Every element is taken to have 8 bytes",
            "That is right only for doubles. `itemsize` says how many bytes an element has.",
            lambda rows, cols, itemsize, order: strides(rows, cols, 8, order),
        ),
        gives_strides(
            "strides-reversed", "The two strides have changed places",
            "In either order, the first is the step to the next row, and the second is the step to the "
            "next column.",
            lambda rows, cols, itemsize, order: strides(rows, cols, itemsize, order)[::-1],
        ),
    ],
    [
        "In each order, which neighbour comes next in memory: the one below, or the one to the right?",
        "That stride is one element. The other skips a whole row, or a whole column. How long is it?",
    ],
    "The long stride, divided by `itemsize`, is the leading dimension. A transpose has the same "
    "two strides in the other order, so `a.T` moves no data.",
)  # fmt: skip


def reorder_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for rows, cols in [*SIZES, *drawn_shapes(rng, steps=(1, 1))]:
        src, dst = numbered(rng, rows, cols, "C"), unwritten((cols, rows), np.float64).T
        across, down = ceil_div(cols, BLOCK), ceil_div(rows, BLOCK)
        cases.append(
            Case(
                f"a {rows}x{cols} matrix",
                {"src": src, "dst": dst, "rows": rows, "cols": cols},
                {"dst": Expected(src)},
                (across, down),
                (BLOCK, BLOCK),
                budgets=shared_work(across * down, BLOCK * BLOCK),
            )
        )
    return cases


def misindexes(trial: Trial) -> bool | None:
    """Do threads leave the matrix, or collide, only when it is not square?"""
    if trial["rows"] == trial["cols"]:
        return False  # mixing up the two sides cannot make a square fail
    if trial.found("out-of-bounds") or trial.found("race"):
        return True
    return None


REORDER = Exercise(
    "order-reorder",
    "Reorder a matrix",
    "__global__ void to_column_major(const double* src, double* dst, int rows, int cols)",
    reorder_cases,
    [
        common.AXES_SWAPPED,
        gives(
            "plain-copy", "The memory is copied as it is",
            "Each element lands at the position that it came from. The two arrays need different "
            "indices: one by rows, and one by columns.",
            lambda trial: products.reread(trial["src"], "C"),
        ),
        gives(
            "reordered-backwards", "It converts in the other direction",
            "It reads `src` by columns and writes `dst` by rows. For a square that is the same thing.",
            lambda trial: products.reread(products.reread(trial["src"], "C"), "C"),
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
        WORK_NOT_SHARED,
    ],
    [
        "Where is element (row, col) in `src`? Where does it belong in `dst`?",
        "What is the leading dimension of each? They differ, although the shape is the same.",
        "In `src`, whole rows come before your element. In `dst`, whole columns do. How many, and "
        "how long is each? And what should a thread outside the matrix do?",
    ],
    "The matrix is unchanged, and only its memory differs. The price is a second array and a pass over "
    "every element, for each of A, B and C.",
    points=2,
)  # fmt: skip

LESSON = Lesson(
    "01-storage-order",
    "Column- and row-major storage",
    [MACRO, STRIDES, GEMM, REORDER, TRANSPOSE, SWAP, ANY_ORDER],
)
