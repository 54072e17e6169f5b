"""Level-3 BLAS: triangular and Hermitian matrices, of which only half is stored."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import Exercise, Lesson, Misconception, Trial, finds, gives
from course.authoring.diagnoses import common, products

from . import cases, mistakes
from .cases import triangle


def reads(name: str, title: str, explanation: str, stored: Callable[[Trial], Any]) -> Misconception:
    """The right triangle is taken, but from the wrong matrix."""
    return gives(
        name,
        title,
        explanation,
        lambda trial: triangle(stored(trial), trial["uplo"], trial["diag"]),
    )


def with_identity_added(trial: Trial) -> np.ndarray:
    kept = triangle(trial["stored"], trial["uplo"], "N")
    return kept + np.eye(trial["n"]) if trial["diag"] == "U" else kept


def other_triangle(trial: Trial) -> np.ndarray:
    other = "U" if trial["uplo"] == "L" else "L"
    return triangle(trial["stored"], other, trial["diag"])


def read_without_gaps(trial: Trial) -> Any:
    n = trial["n"]
    return trial["memory"][: n * n].reshape(n, n).T


READING = Exercise(
    "level3-triangle",
    "Read a triangle",
    "def as_read(memory, n, lda, uplo, diag)",
    lambda rng: list(cases.reading_cases(rng)),
    [
        finds(
            "memory-changed", "The memory is changed",
            "`stored` is a view, so writing to it writes to `memory`. Put the ones in a copy, such as "
            "the one that `np.tril` returns.",
            "input-changed",
        ),
        Misconception(
            "none-returned", "The function returns None",
            "Every path needs a `return`. `np.fill_diagonal` changes its array and returns None, so "
            "call it on a line of its own, and then return the array.",
            lambda trial: trial.output is None and not trial.findings,
        ),
        gives(
            "always-unit", "The diagonal is always ones",
            'With `diag == "N"` the stored diagonal is part of the matrix. Only `"U"` replaces it.',
            lambda trial: triangle(trial["stored"], trial["uplo"], "U"),
        ),
        gives(
            "diagonal-read", "The stored diagonal is used",
            'With `diag == "U"` cuBLAS never looks at the diagonal, and takes it to be ones.',
            lambda trial: triangle(trial["stored"], trial["uplo"], "N"),
        ),
        gives(
            "identity-added", "The ones are added to the diagonal",
            "A unit diagonal replaces what is stored there.",
            with_identity_added,
        ),
        gives(
            "other-triangle", "The other triangle was used",
            "The lower triangle has `row >= col`, and the upper one has `row <= col`.",
            other_triangle,
        ),
        reads(
            "read-by-rows", "The memory is read row by row",
            "cuBLAS finds element (row, col) at `row + col * lda`. Read by rows, the two triangles "
            "change places.",
            lambda trial: trial["stored"].T,
        ),
        reads(
            "lda-ignored", "The leading dimension is ignored",
            "Each column starts `lda` elements after the one before, and `lda` may be more than n.",
            read_without_gaps,
        ),
        gives(
            "nothing-dropped", "Both triangles are kept",
            "A triangular matrix is zero outside its triangle, whatever the memory holds there.",
            lambda trial: trial["stored"],
        ),
    ],
    [
        "Which elements have `row >= col`? What stands in for the others?",
        "Which flag chooses the triangle, and which the diagonal? `np.fill_diagonal` changes an array "
        "in place: which of your arrays is safe to change?",
    ],
    "Nothing in the memory says that a matrix is triangular. The flags say so, and cuBLAS believes "
    "them. That leaves the other triangle, and a unit diagonal, free to hold something else.",
)  # fmt: skip

TRMM_PARAMETERS = "(cublasHandle_t handle, const float* a, const float* b, float* c, int m, int n)"

SIDE = Exercise(
    "level3-side",
    "Multiply from the right",
    f"void times_lower{TRMM_PARAMETERS}",
    lambda rng: list(cases.side_cases(rng)),
    [
        common.HOST_USES_DEVICE,
        mistakes.OVER_BUDGET,
        mistakes.WHOLE_MATRIX_READ,
        mistakes.SQUARE_FIRST,
        mistakes.WRONG_SIDE,
        mistakes.OTHER_TRIANGLE_READ,
        mistakes.WRONG_DIAGONAL,
        mistakes.NEEDLESS_TRANSPOSE,
        mistakes.WRONG_SIZES,
        mistakes.WRONG_LD,
    ],
    [
        "On which side of B does L stand? Is its diagonal the one that is stored?",
        "L must fit B's n columns. How long is a column of `a`, and how long is one of `b`?",
        "Start from the example's call, and look at the bottom row of the drawing. Which two flags "
        "change, and which one leading dimension? The pointers keep their order.",
    ],
    "`side` moves the triangle in the formula, never in the argument list. m and n describe the "
    "result, so there is no k: the triangle is m x m on the left, and n x n on the right.",
    points=2,
)

ROW_MAJOR = Exercise(
    "level3-row-major",
    "Call from row-major code",
    f"void lower_times{TRMM_PARAMETERS}",
    lambda rng: list(cases.row_major_cases(rng)),
    [
        common.HOST_USES_DEVICE,
        mistakes.OVER_BUDGET,
        mistakes.WHOLE_MATRIX_READ,
        mistakes.SQUARE_FIRST,
        replace(
            mistakes.WRONG_SIDE,
            explanation="cuBLAS sees Bᵀ and writes Cᵀ, and no op can transpose those two. "
            "Cᵀ = Bᵀ·Lᵀ has the triangle on the right.",
        ),
        replace(products.OTHER_TRIANGLE, shows_in=mistakes.differs("uplo")),
        replace(
            mistakes.NEEDLESS_TRANSPOSE,
            explanation="Cᵀ = Bᵀ·Lᵀ needs Lᵀ, and that is what cuBLAS already sees in your "
            "row-major array. Transposing it again gives L.",
        ),
        mistakes.WRONG_DIAGONAL,
        mistakes.WRONG_SIZES,
        mistakes.WRONG_LD,
    ],
    [
        "Transpose both sides of C = L·B. On which side is the triangle now?",
        "cuBLAS sees Lᵀ: is that upper or lower? How many rows does Cᵀ have?",
        "Draw both rows of the lesson's picture for a 3 x 3 L and a 3 x 2 B, and read the call off the "
        "bottom one. How far apart are the rows of each of your arrays?",
    ],
    "A row-major caller flips the side, flips the fill mode and exchanges m and n. The op and the "
    "diagonal stay, and no data moves. The same rule serves trsm and hemm.",
    points=2,
)


def solved_triangles(trial: Trial) -> list[str]:
    return [call["uplo"] for call in mistakes.calls_to(trial, "trsm")]


def solves_with_wrong_diagonal(trial: Trial) -> bool:
    for call in mistakes.calls_to(trial, "trsm"):
        is_lower, is_unit = call["uplo"] == "L", call["diag"] == "U"
        if is_lower != is_unit:
            return True
    return False


SOLVE = Exercise(
    "level3-solve",
    "Solve in place",
    "void lu_solve(cublasHandle_t handle, const float* lu, const float* b, float* x, int m, int n)",
    lambda rng: list(cases.solve_cases(rng)),
    [
        common.HOST_USES_DEVICE,
        mistakes.OVER_BUDGET,
        finds(
            "input-overwritten",
            "An input is overwritten",
            "trsm writes its solution over its B. Copy the numbers of `b` to `x`, and solve there.",
            "input-changed",
        ),
        mistakes.WRONG_SIDE,
        mistakes.WRONG_SIZES,
        mistakes.WRONG_LD,
        finds(
            "not-copied",
            "`x` does not start as B",
            "trsm reads B from the same array that it writes X to. First copy all of B there: "
            "`m * n * sizeof(float)` bytes.",
            "uninitialised",
        ),
        Misconception(
            "solves-exchanged",
            "The two solves are in the wrong order",
            "That solves U·L·X = B. In L·(U·X) = B the outer factor is L, so it is undone first.",
            lambda trial: solved_triangles(trial) == ["U", "L"],
        ),
        Misconception(
            "factor-left-out",
            "Only one triangle is undone",
            "Each call reads one triangle of `lu`. It takes one call for L and another for U.",
            lambda trial: len(set(solved_triangles(trial))) == 1,
        ),
        replace(
            mistakes.WRONG_DIAGONAL,
            explanation="The stored diagonal belongs to U alone. L needs `CUBLAS_DIAG_UNIT`, and U "
            "needs `CUBLAS_DIAG_NON_UNIT`.",
            shows_in=solves_with_wrong_diagonal,
        ),
        mistakes.NEEDLESS_TRANSPOSE,
    ],
    [
        "trsm has one array for both B and X. What must `x` hold before the first call?",
        "Write Y for U·X. Which equation gives Y, and which then gives X? Who owns the diagonal?",
        "L·(U·X) = B is two triangular solves, and both can work in the same array. Which factor is on "
        "the outside? For each solve, which part of `lu` should cuBLAS read?",
    ],
    "`x` first held B. Undoing L left U·X there, and undoing U left X. "
    "This is how `np.linalg.solve` ends, once it has factored its matrix "
    "and exchanged some rows. No inverse is ever formed.",
    points=3,
)

HEMM = Exercise(
    "level3-hemm",
    "Multiply by a Hermitian matrix",
    "void evolve(cublasHandle_t handle, const cuComplex* a, const cuComplex* b, cuComplex* c, "
    "int m, int n, float dt)",
    lambda rng: list(cases.hemm_cases(rng)),
    [
        common.HOST_USES_DEVICE,
        mistakes.OVER_BUDGET,
        mistakes.WHOLE_MATRIX_READ,
        mistakes.SQUARE_FIRST,
        mistakes.SYMMETRIC_ROUTINE,
        mistakes.WRONG_SIDE,
        mistakes.OTHER_TRIANGLE_READ,
        mistakes.WRONG_SIZES,
        mistakes.WRONG_LD,
        Misconception(
            "wrong-alpha",
            "alpha is not -i·dt",
            "`make_cuComplex` takes the real part, then the imaginary part. The real part of -i·dt is "
            "0, and its imaginary part is negative.",
            mistakes.only_call_differs("alpha"),
        ),
        replace(
            products.BETA_IGNORED,
            title="The old C is lost",
            explanation="`+=` keeps what C held, so beta is 1.",
        ),
        Misconception(
            "wrong-beta",
            "beta is not 1",
            "`+=` keeps C as it was. The number 1 has a real part of 1, and an imaginary part of 0.",
            lambda trial: (
                len(trial.calls) == 1
                and any(call["beta"] != 1 for call in mistakes.calls_to(trial, "hemm"))
            ),
        ),
    ],
    [
        "Match the specification with C = alpha·H·B + beta·C. What are alpha and beta?",
        "Both scalars are `cuComplex`, even one that happens to be real. What are the real and imaginary "
        "parts of -i·dt? On which side of B is H, and which half of it is stored?",
    ],
    "hemm reads half of H and uses all of it, so it does as much arithmetic as gemm. Its result is a "
    "general matrix, which is why both scalars may be complex.",
    points=2,
)

HERK = Exercise(
    "level3-herk",
    "Write one triangle",
    "void covariance(cublasHandle_t handle, const cuComplex* a, cuComplex* c, int n, int k)",
    lambda rng: list(cases.herk_cases(rng)),
    [
        common.HOST_USES_DEVICE,
        mistakes.OVER_BUDGET,
        Misconception(
            "complex-scalar",
            "herk's scalars are floats",
            "Both must be real, or the result would not be Hermitian. Pass the addresses of two "
            "`float` variables, with no cast.",
            lambda trial: mistakes.calls_to(trial, "herk") and trial.found("type-mismatch"),
        ),
        Misconception(
            "wrong-op",
            "This is A·Aᴴ, not Aᴴ·A",
            "The op applies to the first factor. `CUBLAS_OP_N` is for an A of n rows, and this one "
            "has k.",
            mistakes.is_not_transposed,
        ),
        mistakes.WRONG_RANK_SIZES,
        mistakes.WRONG_LD,
        mistakes.BOTH_TRIANGLES,
        replace(
            products.OTHER_TRIANGLE,
            explanation="In herk the fill mode names the triangle of C that is written. C is "
            "column-major here, so cuBLAS's lower triangle is yours too.",
        ),
        Misconception(
            "alpha-zero",
            "alpha is 0",
            "In C++, `1 / k` divides whole numbers, and is 0 for any k above 1. Write `1.0f / k`.",
            lambda trial: (
                trial["k"] > 1
                and any(call["alpha"] == 0 for call in mistakes.calls_to(trial, "herk"))
            ),
        ),
        finds(
            "output-read",
            "The old C is added in",
            "C is fresh memory, so beta must be 0.",
            "uninitialised",
        ),
        replace(
            products.ALPHA_IGNORED,
            title="The product is not divided by k",
            explanation="herk multiplies the product by alpha. Which alpha divides it by k?",
        ),
        Misconception(
            "missing-conjugate",
            "A conjugate is missing, or there is one too many",
            "One factor lacks its conjugate. syrk computes Aᵀ·A even for complex data; "
            "herk computes Aᴴ·A.",
            products.is_conjugated,
            everywhere=True,
        ),
    ],
    [
        "Which factor is conjugated, the first or the second? What type do herk's scalars have?",
        "A is stored as k x n. Whatever the op, how far apart are its columns?",
        "Match Aᴴ·A / k with alpha·Aᴴ·A + beta·C. Which beta keeps the garbage out? What does C++ make "
        "of a division of two ints?",
    ],
    "herk computes one triangle, which is about half of gemm's arithmetic, and its diagonal is exactly "
    "real. hemm can take the result as it is, with the same fill mode.",
    points=2,
)

HER2K = Exercise(
    "level3-her2k",
    "Update a row-major Hermitian matrix",
    "void update(cublasHandle_t handle, const cuComplex* a, const cuComplex* b, cuComplex* c, "
    "int n, int k, const cuComplex* alpha, float beta)",
    lambda rng: list(cases.her2k_cases(rng)),
    [
        common.HOST_USES_DEVICE,
        mistakes.OVER_BUDGET,
        mistakes.SYMMETRIC_ROUTINE,
        Misconception(
            "wrong-op",
            "The op does not fit the arrays",
            "cuBLAS sees each row-major n x k array as k x n. To get an n x n result from those, the "
            "first factor of each product is the one to turn over.",
            mistakes.is_not_transposed,
        ),
        mistakes.WRONG_RANK_SIZES,
        mistakes.WRONG_LD,
        mistakes.BOTH_TRIANGLES,
        products.OTHER_TRIANGLE,
        Misconception(
            "alpha-conjugated",
            "alpha and its conjugate have changed places",
            "Your result is conj(alpha)·A·Bᴴ + alpha·B·Aᴴ, which is right only for a real alpha. "
            "Transposing a product reverses its factors, so look again at which term gets alpha.",
            lambda trial: products.agrees(trial, lambda _: trial["conjugated"].value()),
            everywhere=True,
        ),
        replace(
            products.BETA_IGNORED,
            explanation="The result is the two products alone. The old C, times beta, has to be added.",
        ),
    ],
    [
        "cuBLAS sees P = Aᵀ, Q = Bᵀ and Cᵀ. What shape is P, and which triangle of Cᵀ is yours?",
        "Transposing reverses the factors, so (A·Bᴴ)ᵀ = conj(B)·Aᵀ. How is that written with P and Q? "
        "Do the same for the other term.",
        "Set your equation for Cᵀ beside her2k's two formulas. In the term with alpha, which of its two "
        "matrices does cuBLAS conjugate? Which of P and Q do you need it to conjugate?",
    ],
    "Transposing reverses each product, so alpha ends up on the other term. There are two repairs: "
    "exchange A and B, or conjugate alpha. A call with neither still looks right if alpha is real, or "
    "if A = B as in the five tables. So test with a complex alpha and two different matrices.",
    points=4,
)

LESSON = Lesson(
    "07-level-3-blas", "Level-3 BLAS", [READING, SIDE, ROW_MAJOR, SOLVE, HEMM, HERK, HER2K]
)
