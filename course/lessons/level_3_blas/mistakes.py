"""Wrong arguments to the routines that take a fill mode."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from course.authoring import Cell, Misconception, Trial, is_right_but_over_budget, output_cells
from course.authoring.diagnoses import common, products


def calls_to(trial: Trial, *routines: str) -> list[dict[str, Any]]:
    """The arguments of each call. `routines` leave out the letter of the type: "trsm", not "Strsm"."""
    return [arguments for name, arguments in trial.calls if name[1:] in routines]


def structured_calls(trial: Trial) -> list[dict[str, Any]]:
    return calls_to(trial, "trmm", "trsm", "hemm", "herk", "her2k")


def differs(*parameters: str) -> Callable[[Trial], bool]:
    """Does some call have another value than the case needs, for one of these parameters?"""

    def shows_in(trial: Trial) -> bool:
        needed = vars(trial["call"])
        return any(
            name in call and name in needed and call[name] != needed[name]
            for call in structured_calls(trial)
            for name in parameters
        )

    return shows_in


def only_call_differs(*parameters: str) -> Callable[[Trial], bool]:
    """As `differs`, for an answer with one call. Several calls may rightly have other values."""
    return lambda trial: len(trial.calls) == 1 and differs(*parameters)(trial)


def is_not_transposed(trial: Trial) -> bool:
    return any(call.get("trans") == "N" for call in calls_to(trial, "herk", "her2k"))


def wrote_both_triangles(trial: Trial) -> bool:
    lower = output_cells(trial).reshape(-1)[trial["product"].places]
    return products.wrote_other_triangle(trial) and bool((lower == Cell.RIGHT).all())


OVER_BUDGET = Misconception(
    "over-budget",
    "The result is right, but it takes a detour",
    "These routines work on the stored triangle where it lies. They need no kernel, no new memory, no "
    "trip to the host and no loop of calls.",
    is_right_but_over_budget,
)
WHOLE_MATRIX_READ = Misconception(
    "whole-matrix-read",
    "gemm reads both triangles",
    "The other half of the array holds unrelated numbers, and gemm multiplies them in. Use a routine "
    "that takes a fill mode.",
    lambda trial: calls_to(trial, "gemm") and not structured_calls(trial),
)
SQUARE_FIRST = common.operands_exchanged(
    "a",
    "b",
    "The square matrix is always the first pointer, whichever side of the product it stands on. Only "
    "`side` moves it.",
)
WRONG_SIDE = Misconception(
    "wrong-side",
    "The square matrix is on the wrong side",
    "The square matrix is always the first pointer. `side` says where it stands in the product: "
    "`CUBLAS_SIDE_LEFT` for A·B, and `CUBLAS_SIDE_RIGHT` for B·A.",
    differs("side"),
)
OTHER_TRIANGLE_READ = replace(
    products.OTHER_TRIANGLE,
    explanation="The fill mode names the triangle that holds your matrix. This call names the other "
    "one, which holds unrelated numbers.",
    shows_in=differs("uplo"),
)
WRONG_DIAGONAL = Misconception(
    "wrong-diagonal",
    "The diagonal mode is wrong",
    "`CUBLAS_DIAG_UNIT` takes the diagonal to be ones, whatever is stored there. "
    "`CUBLAS_DIAG_NON_UNIT` reads it.",
    differs("diag"),
)
NEEDLESS_TRANSPOSE = Misconception(
    "needless-transpose",
    "The triangle is transposed",
    "The product needs the triangle just as cuBLAS sees it in memory, so the op is `CUBLAS_OP_N`.",
    differs("trans"),
)
WRONG_SIZES = Misconception(
    "wrong-sizes",
    "The sizes are not those of the result",
    "The two sizes are the rows and the columns of the result, as cuBLAS sees it. The size of the "
    "square matrix follows from them and from `side`.",
    differs("m", "n"),
)
WRONG_LD = replace(
    products.WRONG_LD,
    explanation="Each leading dimension is the length of one line of that array in memory: a column "
    "if it is column-major, and a row if it is row-major. Neither the side nor the op changes it.",
    shows_in=differs("lda", "ldb", "ldc"),
)
SYMMETRIC_ROUTINE = Misconception(
    "symmetric-routine",
    "A symmetric routine does not conjugate",
    "For complex data, the routines with `sy` in their names mirror with a plain transpose. Those "
    "with `he` also conjugate.",
    lambda trial: calls_to(trial, "symm", "syr2k"),
)
BOTH_TRIANGLES = Misconception(
    "both-triangles",
    "Both triangles are written",
    "The lower triangle is right, but the upper one belongs to the caller. gemm writes all of C; "
    "one call of herk or her2k writes only the triangle that it is told to.",
    wrote_both_triangles,
)
WRONG_RANK_SIZES = Misconception(
    "wrong-sizes",
    "n or k is wrong",
    "With either op, `n` is the side of C, and `k` is the number of products in each sum.",
    only_call_differs("n", "k"),
)
