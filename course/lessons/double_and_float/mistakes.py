"""What goes wrong when floats and doubles are taken for each other."""

import itertools

import numpy as np

from course.authoring import Misconception, Trial, finds
from course.authoring.diagnoses import common, products


def falls_short(trial: Trial, counter: str, given: int) -> bool:
    """Does `counter` show that some of the matrices got only `given` bytes for each double?"""
    sizes = [trial[name].size for name in "abc"]
    totals = {np.dot(sizes, widths) for widths in itertools.product((given, 8), repeat=3)}
    return getattr(trial.counts, counter) in totals - {8 * sum(sizes)}


def is_scalar_mistyped(trial: Trial) -> bool:
    return any(
        trial.found("type-mismatch", cause="mistyped-scalar", argument=name)
        for name in ("alpha", "beta")
    )


def is_matrix_mistyped(trial: Trial, routine: str) -> bool:
    return trial.found("type-mismatch", cause="mistyped-array", routine=f"cublas{routine}")


SGEMM_ON_DOUBLES = Misconception(
    "sgemm-on-doubles",
    "The routine for floats is given doubles",
    "The S in `cublasSgemm` means single precision. A cast such as `(float*)a` silences the compiler "
    "and converts nothing, so each double is read as two floats.",
    lambda trial: is_matrix_mistyped(trial, "Sgemm"),
)
DGEMM_ON_FLOATS = Misconception(
    "dgemm-on-floats",
    "The routine for doubles is given floats",
    "Neither a pointer cast nor `cudaMemcpy` converts anything, so each pair of floats is read as one "
    "double. Only an assignment, element by element, turns floats into doubles.",
    lambda trial: is_matrix_mistyped(trial, "Dgemm"),
)
SCALAR_MISTYPED = Misconception(
    "scalar-mistyped",
    "alpha or beta has the wrong type",
    "cuBLAS gets only the scalar's address, and reads as many bytes there as its own type has. Casting "
    "the address changes nothing. Assign the value to a variable of the right type, and pass that.",
    is_scalar_mistyped,
)
NO_CUBLAS = Misconception(
    "no-cublas",
    "The product does not come from cuBLAS",
    "This exercise is about giving cuBLAS the right types, so let it do the multiplying.",
    lambda trial: not trial.findings and not trial.counts.blas_calls,
    everywhere=True,
)
HOST_MATRIX = finds(
    "host-matrix",
    "cuBLAS is given a host array",
    "All three of gemm's matrices must be in device memory, the result too. Give it device arrays, "
    "and copy the result to the host afterwards.",
    "pointer-space",
    cause="host-argument",
)
NOT_COPIED_BACK = Misconception(
    "not-copied-back",
    "The result never leaves the device",
    "The product was computed, but nothing came back to the host. Copy it into `c` at the end.",
    lambda trial: (
        not trial.findings and trial.counts.device_calls > 0 and not trial.counts.bytes_read_back
    ),
    everywhere=True,
)
IN_ORDER = (
    "The matrices are column-major, so the call reads like the formula: the left factor first."
)
A_FIRST = common.operands_exchanged("a", "b", IN_ORDER)
WRONG_RESULTS = [
    common.HOST_USES_DEVICE,
    common.AXES_SWAPPED,
    A_FIRST,
    products.PRECISION_LOST,
    products.TRANSPOSED,
    products.WRONG_LD,
]
