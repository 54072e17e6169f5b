"""cuBLASLt's matmul, as one more routine: its descriptors, written out, are its arguments."""

from dataclasses import replace
from typing import Any

import numpy as np

from course.blas.description import Arguments, Function, Routine, Shape, op
from course.blas.mixed import CODES, GEMM_FORMS, computed_as, scalar_type
from course.blas.routines import GEMM

SUPPORTED_EPILOGUES = ("DEFAULT", "BIAS", "RELU", "RELU_BIAS", "GELU", "GELU_BIAS")


def gelu(x: np.ndarray) -> Any:
    return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))


def formula(p: Arguments, A: np.ndarray, B: np.ndarray, C: np.ndarray, bias: Any, D: Any) -> Any:
    result = p.alpha * (op(A, p.transa) @ op(B, p.transb)) + p.beta * C
    if "BIAS" in p.epilogue:
        result = result + bias  # the same column is added to each
    if "RELU" in p.epilogue:
        return np.maximum(result, 0)
    return gelu(result) if "GELU" in p.epilogue else result


MATMUL = Routine(
    "",
    "transa transb m n k alpha A orderA lda strideA B orderB ldb strideB beta C orderC ldc strideC "
    "D orderD ldd strideD epilogue bias stridebias batchCount",
    lambda p: {**GEMM.shapes(p), "bias": Shape("m"), "D": Shape("m", "n")},
    formula,
    outputs=("D",),
    scaled_by=GEMM.scaled_by,
    overwrites=("D",),
    in_place=("C",),
    optional=("bias",),
    batch="strides",
)


def with_scale(form: str) -> str:
    a, b, c, compute = form.split()
    return f"{a} {b} {c} {c} {compute} {scalar_type(compute, c)}"


TYPE_PARAMETERS = ("Atype", "Btype", "Ctype", "Dtype", "computeType", "scaleType")
FORMS = [
    *map(with_scale, GEMM_FORMS),
    *(f"{form} R_32F" for form in computed_as("32I", ["R_8I R_8I R_8I R_8I"])),
]


def converts(types: dict[str, str]) -> bool:
    """Whether it asks for an output of another type from a product that is done in a faster way.
    The heuristic accepts any such type, and nothing says what the product then gives."""
    is_fast = "FAST" in types["computeType"] or "EMULATED" in types["computeType"]
    is_full = types["Atype"] == types["Btype"] == types["scaleType"]
    return is_fast and is_full and types["Ctype"] == types["Dtype"] != types["Atype"]


def bias_type(types: dict[str, str]) -> str:
    """Nothing, where the product can have no epilogue."""
    if types["scaleType"] in ("C_32F", "C_64F", "R_32I"):
        return ""
    return types["scaleType"] if types["Dtype"] == "R_8I" else types["Dtype"]


def function(types: dict[str, str], has_pointer_arrays: bool) -> Function:
    scale = CODES[types["scaleType"]]
    dtypes = {name: CODES[types[f"{name}type"]] for name in "ABCD"}
    dtypes |= {"alpha": scale, "beta": scale, "bias": CODES.get(bias_type(types), scale)}
    routine = replace(MATMUL, batch="pointers") if has_pointer_arrays else MATMUL
    return Function("LtMatmul", "matmul", routine, dtypes)
