"""The mistakes that several exercises on batched gemm share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import Misconception, Trial, finds, is_right, overspends
from course.authoring.diagnoses import common, products

DOUBLE = 8  # bytes


def overruns(trial: Trial, array: str, moved: bool) -> bool:
    """Does a call pass the end of `array`, through a pointer that has `moved` from its start?"""
    return any(
        finding.needed and finding.array == array and bool(finding.offset) == moved
        for finding in trial.findings
    )


def reads_at_the_picks(trial: Trial) -> bool | None:
    """Is the result what you get if entry i of A starts only `picks[i]` elements into the pool?"""
    picks = trial["picks" if "picks" in trial.case.arguments else "d_picks"]
    m, k, memory = trial["m"], trial["k"], trial["d_a"].ravel("F")
    entries = np.stack([memory[pick : pick + m * k].reshape(k, m).T for pick in picks])
    return products.agrees(trial, lambda task: replace(task, a=entries).value())


def has_sizes_exchanged(trial: Trial) -> bool:
    """Does a call with B first still give the rows of A as its first size, and n as its second?"""
    rows, n = trial["d_a"].shape[-2], trial["n"]
    return rows != n and any(
        arrays.get("A") == "d_b" and (call.get("m"), call.get("n")) == (rows, n)
        for (_, call), arrays in zip(trial.calls, trial.operands, strict=False)
    )


def strided(name: str, title: str, explanation: str, wrong: Callable[..., Any]) -> Misconception:
    """A mistake that shows in the arguments of a strided call with several entries."""
    return Misconception(
        name,
        title,
        explanation,
        lambda trial: any(
            routine == "DgemmStridedBatched" and call["batchCount"] > 1 and wrong(trial, call)
            for routine, call in trial.calls
        ),
    )


NO_CALL = Misconception(
    "no-call",
    "cuBLAS is never called",
    "This exercise asks for one cuBLAS call that computes the whole batch.",
    lambda trial: not trial.findings and not trial.counts.blas_calls,
)
CALL_IN_LOOP = overspends(
    "call-in-loop",
    "The answer is right, but it calls cuBLAS more than once",
    "Each call starts at least one kernel, and for a small matrix that takes far longer than the "
    "arithmetic. Describe all the products in one call.",
    "blas_calls",
)
ILLEGAL_ARGUMENT = finds(
    "illegal-argument",
    "cuBLAS refuses the call",
    "A leading dimension is at least the number of rows of the matrix as cuBLAS sees it in memory. "
    "That is the matrix's own number of rows if it is column-major, and of columns if it is row-major.",
    "blas-argument",
)
EXTRA_WORK = Misconception(
    "extra-work",
    "The answer is right, but it does more than call cuBLAS",
    "The matrices can be used where they are. No pointer array, copy or kernel is needed: the sizes, "
    "leading dimensions and strides can say it all.",
    is_right,
)

A_FIRST = common.operands_exchanged(
    "d_a",
    "d_b",
    "The matrices are column-major, so A comes first and B second. Each takes its leading dimension "
    "with it.",
)
B_FIRST = common.operands_exchanged(
    "d_b", "d_a", "The matrices are row-major, so cuBLAS has to compute Cᵀ = Bᵀ·Aᵀ. B comes first."
)

POINTERS = [
    common.HOST_USES_DEVICE,
    Misconception(
        "matrix-for-pointers",
        "A matrix is passed where an array of pointers belongs",
        "A cast changes nothing in memory, so cuBLAS takes the matrix's numbers for addresses. Even a "
        "shared matrix needs an array with `count` pointers to it.",
        lambda trial: any(
            trial.found("pointer-space", cause="entry-not-address", array=name)
            or trial.found("out-of-bounds", cause="pointer-array-short", array=name)
            for name in trial.case.on_device
        ),
        narrows=True,
    ),
    A_FIRST,
    finds(
        "one-pointer-copied",
        "Only the first slot gets an address",
        "`cudaMemcpy` does not repeat its source. At `&d_b` there is one pointer, and a longer copy takes "
        "whatever follows it. Put the address in every slot of a host array, and copy that.",
        "pointer-space",
        cause="entry-not-address",
        entry=1,
    ),
    Misconception(
        "data-not-address",
        "The pointer array gets a matrix's numbers, not its address",
        "`cudaMemcpy` copies what its source points at. From `d_b` that is B's first number. The address "
        "is the value of the variable `d_b` itself, so assign it to a slot, or copy from `&d_b`.",
        lambda trial: (
            trial.found("pointer-space", cause="entry-not-address")
            or trial.found("pointer-space", cause="data-for-pointer")
        ),
    ),
    Misconception(
        "pointers-on-host",
        "A pointer array is in host memory",
        "The GPU reads the array to find the matrices, so the array must be in device memory too. The "
        "address of a host variable will not do, even if that variable holds a device pointer.",
        lambda trial: (
            trial.found("pointer-space", cause="pointer-array-on-host")
            or trial.found("null-pointer", cause="null-pointer-array")
        ),
    ),
    finds(
        "slots-unfilled",
        "Some slots of a pointer array are never filled",
        "cuBLAS reads `count` pointers from each array, even when they are all the same. A copy needs "
        "`count * sizeof(double*)` bytes, and a kernel needs a thread for every slot: check its "
        "grid, and that its index includes `blockIdx.x`.",
        "uninitialised",
        cause="unwritten-entry",
    ),
    Misconception(
        "b-slots-not-refilled",
        "B's slots point into another matrix",
        "A copy takes what the host array holds at that moment. Put `d_b` in every slot before you "
        "copy it to B's pointer array.",
        lambda trial: any(arrays.get("B") in ("d_a", "d_c") for arrays in trial.operands),
    ),
    products.ENTRY_REPEATED,
    Misconception(
        "pick-not-scaled",
        "A pick is used as a number of elements",
        "A pick counts whole entries, but adding to a `double*` counts elements. Multiply the pick by "
        "the number of elements in an entry of A.",
        reads_at_the_picks,
        everywhere=True,
    ),
    Misconception(
        "picks-ignored",
        "The entries of A are taken in order",
        "Product i uses the entry of A that pick i names. Only C's entries are in order.",
        lambda trial: products.agrees(
            trial, lambda task: replace(task, a=trial["pool"][: len(task.a)]).value()
        ),
        everywhere=True,
    ),
    Misconception(
        "b-moves-on",
        "The pointers to B move on",
        "There is only one B, so whatever follows it is not a matrix. Every slot holds `d_b` itself.",
        lambda trial: overruns(trial, "d_b", moved=True),
    ),
    Misconception(
        "outside-the-pool",
        "A pointer leads outside A",
        "An entry of A has m * k elements. Adding to a `double*` counts elements, so no `sizeof` is needed.",
        lambda trial: overruns(trial, "d_a", moved=True),
    ),
    Misconception(
        "outside-c",
        "A pointer leads outside C",
        "The picks are for A alone: product i writes entry i of C. An entry of C has m * n elements, "
        "and no `sizeof` is needed.",
        lambda trial: overruns(trial, "d_c", moved=True),
    ),
    finds(
        "outputs-overlap",
        "Entries of C overlap",
        "An entry of C has m * n elements, so each must start that far after the one before.",
        "aliasing",
    ),
    NO_CALL,
    CALL_IN_LOOP,
    overspends(
        "matrices-copied",
        "The answer is right, but it allocates too much",
        "Each product needs three slots of 8 bytes, which is 24 bytes. The matrices can stay where they "
        "are.",
        "bytes_allocated",
    ),
]

STRIDE_IN_BYTES = strided(
    "stride-in-bytes",
    "A stride is counted in bytes",
    "Like leading dimensions, cuBLAS's strides count elements. Leave out the `sizeof`.",
    lambda _, call: call["strideC"] == DOUBLE * call["m"] * call["n"],
)

ROW_MAJOR = [
    common.HOST_USES_DEVICE,
    Misconception(
        "sizes-not-exchanged",
        "The matrices have changed places, but the sizes have not",
        "With B first, cuBLAS computes Cᵀ. Its first two sizes are the rows and the columns of Cᵀ, so "
        "`n` comes first.",
        has_sizes_exchanged,
    ),
    ILLEGAL_ARGUMENT,
    products.OTHER_ORDER,
    products.TRANSPOSED,
    B_FIRST,
]
