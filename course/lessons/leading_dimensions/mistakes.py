"""Wrong leading dimensions, as they show in a copy's result or in the arguments of a gemm."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course.authoring import (
    Misconception,
    Trial,
    is_right_but_over_budget,
    lone_call,
    places,
    wrong_outputs,
)
from course.blas.call import Call, Operand
from course.blas.routines import FUNCTIONS

FLOAT = 4  # bytes


def copies_with(
    name: str, title: str, explanation: str, steps: Callable[[Trial], list[tuple[int, int]]]
) -> Misconception:
    """A copy of `a` that is made with one of the pairs of `steps`: (source ld, destination ld)."""

    def shows_in(trial: Trial) -> bool | None:
        source, size = trial["a"].ravel("F"), (trial["rows"], trial["cols"])
        before = trial[next(iter(trial.case.expected))]
        can_tell = True
        for source_ld, destination_ld in steps(trial):
            read, written = places(*size, source_ld), places(*size, destination_ld)
            if read.max() >= source.size or written.max() >= before.size:
                can_tell = False  # that copy would leave its array
                continue
            predicted = before.flatten("F")
            predicted[written] = source[read]
            if np.array_equal(predicted, trial.output.ravel("F")):
                return True
        return False if can_tell else None

    return Misconception(name, title, explanation, shows_in, everywhere=True)


def gemm_of(trial: Trial) -> dict[str, Any]:
    return lone_call(trial, "Sgemm")


def differs(trial: Trial, *names: str) -> bool:
    """The case's fact `gemm` holds the arguments of the right call, less the pointers."""
    call = gemm_of(trial)
    return bool(call) and any(call[name] != trial["gemm"][name] for name in names)


def is_transposed(operand: Operand) -> bool:
    return (operand.name, operand.shape.rows) in (("A", "k"), ("B", "n"))


def passes_ld(
    name: str, title: str, explanation: str, mistaken: Callable[[Operand], int | None]
) -> Misconception:
    """`mistaken` gives the ld that this mistake would pass, from an operand of the right call."""

    def shows_in(trial: Trial) -> bool | None:
        call, operands = gemm_of(trial), Call(FUNCTIONS["Sgemm"], trial["gemm"]).operands.values()
        wrong = [o for o in operands if call and call[f"ld{o.name.lower()}"] != o.column_step]
        if not wrong:
            return None
        return any(call[f"ld{o.name.lower()}"] == mistaken(o) for o in wrong)

    return Misconception(name, title, explanation, shows_in, everywhere=True)


PACKED = (
    "ld-is-rows",
    "The block's own size is used as its leading dimension",
    "That is right only for a packed matrix, with no gaps. A view keeps the step of the buffer that "
    "it lies in, however small the view is.",
)
IN_BYTES = (
    "ld-in-bytes",
    "A pitch in bytes is used as a leading dimension",
    "cuBLAS counts elements, so each step is four times too long. Divide the pitch by `sizeof(float)`.",
)

GEMM_MISTAKES = [
    Misconception(
        "wrong-op",
        "A transpose is missing, or is on the wrong operand",
        "Write down each matrix as cuBLAS finds it in memory, column by column. Use `CUBLAS_OP_T` just "
        "where the product needs the transpose of that.",
        lambda trial: differs(trial, "transa", "transb"),
    ),
    Misconception(
        "wrong-sizes",
        "m, n or k is not the size of the product",
        "They describe the blocks after any transpose: op(A) is m by k, op(B) is k by n, and C is m by "
        "n. The size of the matrix around a block goes in its leading dimension, and nowhere else.",
        lambda trial: differs(trial, "m", "n", "k"),
    ),
    passes_ld(*IN_BYTES, lambda operand: FLOAT * operand.column_step),
    passes_ld(
        "ld-follows-op",
        "A leading dimension is taken from the transposed shape",
        "`CUBLAS_OP_T` moves nothing in memory. The leading dimension is the step between columns as "
        "the matrix is stored, before the op.",
        lambda operand: operand.columns if is_transposed(operand) else None,
    ),
    passes_ld(*PACKED, lambda operand: operand.rows),
    Misconception(
        "wrong-ld",
        "A leading dimension is not that matrix's own",
        "The ops and sizes are right. Now pair each pointer with the step, in elements, of the buffer "
        "that it points into. The three steps may all differ.",
        lambda trial: differs(trial, "lda", "ldb", "ldc"),
    ),
    Misconception(
        "wrong-corner",
        "A pointer is not at the first element of its block",
        "The ops, sizes and leading dimensions are all right, which leaves the pointers. In a "
        "column-major buffer, a step down adds 1 and a step right adds that buffer's own ld. In a "
        "row-major one, it is the other way round. Adding to a `float*` counts elements, not bytes.",
        lambda trial: gemm_of(trial) == trial["gemm"] and bool(wrong_outputs(trial)),
        everywhere=True,
    ),
    Misconception(
        "not-one-call",
        "The answer is right, but it is not one call on the data where it lies",
        "A pointer and a leading dimension describe a block completely. One gemm is enough, with no "
        "copy and no kernel.",
        is_right_but_over_budget,
    ),
]
