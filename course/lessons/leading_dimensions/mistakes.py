"""Wrong leading dimensions, as they show in a copy's result or in the arguments of a gemm."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course.authoring import (
    Misconception,
    Operand,
    Trial,
    is_right_but_over_budget,
    lone_call,
    operands_of,
    places,
    wrong_outputs,
)
from course.authoring.diagnoses import common

FLOAT = 4  # bytes


def copies_with(name: str, title: str, explanation: str, *steps: tuple[str, str]) -> Misconception:
    """A copy of `a` with the wrong leading dimensions.

    Each of `steps` names the arguments that might be used as the source's ld and the destination's.
    """

    def shows_in(trial: Trial) -> bool | None:
        source, size = trial["a"].ravel("F"), (trial["rows"], trial["cols"])
        (output_name,) = trial.case.expected
        before = trial[output_name]
        can_tell = True
        for source_ld, destination_ld in steps:
            read, written = places(*size, trial[source_ld]), places(*size, trial[destination_ld])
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
    """Is one of these arguments not as in the right call, which is the case's fact `gemm`?"""
    call = gemm_of(trial)
    return bool(call) and any(call[name] != trial["gemm"][name] for name in names)


def is_transposed(operand: Operand) -> bool:
    return (operand.name, operand.shape.rows) in (("A", "k"), ("B", "n"))


def passes_ld(
    name: str, title: str, explanation: str, mistaken: Callable[[Operand], int | None]
) -> Misconception:
    """`mistaken` gives the ld that this mistake would pass, from an operand of the right call."""

    def shows_in(trial: Trial) -> bool | None:
        call = gemm_of(trial)
        if not call:
            return None
        explained = []  # for each wrong ld, whether it is the mistaken one
        for operand in operands_of("Sgemm", trial["gemm"]):
            passed = call[f"ld{operand.name.lower()}"]
            if passed != operand.column_step:
                explained.append(passed == mistaken(operand))
        return any(explained) if explained else None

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

A_FIRST = common.operands_exchanged(
    "a", "b", "The first pointer is the left factor of the product, and here that comes from `a`."
)
GEMM_MISTAKES = [
    common.HOST_USES_DEVICE,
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
