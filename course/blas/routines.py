"""The cuBLAS routines, each described once: its parameters, its operands' shapes and its formula.

The C header, the argument checks, the simulator's diagnoses and the widgets all come from this table.
In a formula, `p` holds the arguments, and each operand is a stack of matrices, one for each product of
a batch. A vector is one column, and a triangle has already been made into the matrix it stands for.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from course.blas.datatypes import BLAS_TYPES, BY_LETTER
from course.system.waiting import uninterrupted

Arguments = Any  # a namespace, by parameter name
CHOICES = {  # in the order of cuBLAS's enumerations
    **dict.fromkeys(["trans", "transa", "transb"], "NTC"),
    **{"uplo": "LU", "side": "LR", "diag": "NU"},
}


class Shape(NamedTuple):
    """The parameters that give an operand's size as it is stored."""

    rows: str
    columns: str = ""  # none for a vector
    structure: str = "general"  # or symmetric, hermitian or triangular: only a triangle is stored


@dataclass(frozen=True)
class Routine:
    types: str  # the letter of each one that it exists for
    parameters: str
    shapes: Callable[[Arguments], dict[str, Shape]]
    formula: Callable[..., Any]
    outputs: tuple[str, ...] = ("C",)
    # An operand is not read when this scalar is 0. Many routines do read A and B when alpha is 0.
    scaled_by: dict[str, str] = field(default_factory=lambda: {"C": "beta"})
    real: tuple[str, ...] = ()  # scalars that stay real when the data is complex
    overwrites: str = ""  # an output whose old values are never read
    in_place: str = ""  # the inputs that may be the output itself
    batch: str = ""  # "pointers" or "strides"
    # By the type's letter, for any function whose name is not that letter and then the routine's.
    names: dict[str, str] = field(default_factory=dict)


def op(matrix: np.ndarray, trans: str) -> np.ndarray:
    return matrix if trans == "N" else matrix.mT if trans == "T" else matrix.mT.conj()


def stored(trans: str, rows: str, columns: str) -> Shape:
    """The shape of X, where op(X) is rows by columns."""
    return Shape(rows, columns) if trans == "N" else Shape(columns, rows)


def square(p: Arguments, structure: str) -> Shape:
    return Shape("m", "m", structure) if p.side == "L" else Shape("n", "n", structure)


def beside(p: Arguments, a: np.ndarray, b: np.ndarray) -> Any:
    """The product with the square matrix `a` on the side that the call names."""
    return a @ b if p.side == "L" else b @ a


def solve(p: Arguments, A: np.ndarray, B: np.ndarray) -> Any:
    with uninterrupted():
        from scipy.linalg.blas import get_blas_funcs

    trsm = get_blas_funcs("trsm", [B])
    how = {"side": p.side == "R", "lower": p.uplo == "L", "trans_a": "NTC".index(p.trans)}
    return np.stack([trsm(p.alpha, a, b, **how) for a, b in zip(A, B, strict=True)])


def magnitudes(x: np.ndarray) -> Any:
    return abs(x.real) + abs(x.imag)  # as BLAS measures a complex number


GEMM = Routine(
    "SDCZH",
    "transa transb m n k alpha A lda B ldb beta C ldc",
    lambda p: {
        "A": stored(p.transa, "m", "k"),
        "B": stored(p.transb, "k", "n"),
        "C": Shape("m", "n"),
    },
    lambda p, A, B, C: p.alpha * (op(A, p.transa) @ op(B, p.transb)) + p.beta * C,
    scaled_by={"A": "alpha", "B": "alpha", "C": "beta"},
)
TRSM = Routine(
    "SDCZ",
    "side uplo trans diag m n alpha A lda B ldb",
    lambda p: {"A": square(p, "triangular"), "B": Shape("m", "n")},
    solve,
    outputs=("B",),
)


def product_with(structure: str, types: str) -> Routine:
    return Routine(
        types,
        "side uplo m n alpha A lda B ldb beta C ldc",
        lambda p: {"A": square(p, structure), "B": Shape("m", "n"), "C": Shape("m", "n")},
        lambda p, A, B, C: p.alpha * beside(p, A, B) + p.beta * C,
    )


def rank_update(structure: str, inputs: str) -> Routine:
    hermitian = structure == "hermitian"
    flip = "C" if hermitian else "T"

    def outer(p: Arguments, x: np.ndarray, y: np.ndarray) -> Any:
        return x @ op(y, flip) if p.trans == "N" else op(x, flip) @ y

    def rank_2k(p: Arguments, A: np.ndarray, B: np.ndarray, C: np.ndarray) -> Any:
        half = p.alpha * outer(p, A, B)
        return half + op(half, flip) + p.beta * C

    def rank_k(p: Arguments, A: np.ndarray, C: np.ndarray) -> Any:
        return p.alpha * outer(p, A, A) + p.beta * C

    has_b = "B" in inputs
    operands = "A lda B ldb" if has_b else "A lda"
    real_scalars = ("beta",) if has_b else ("alpha", "beta")  # or C would not stay Hermitian
    return Routine(
        "CZ" if hermitian else "SDCZ",
        f"uplo trans n k alpha {operands} beta C ldc",
        lambda p: {
            **dict.fromkeys(inputs, stored(p.trans, "n", "k")),
            "C": Shape("n", "n", structure),
        },
        rank_2k if has_b else rank_k,
        real=real_scalars if hermitian else (),
    )


def rank_one(types: str, flip: str) -> Routine:
    return Routine(
        types,
        "m n alpha x incx y incy A lda",
        lambda p: {"x": Shape("m"), "y": Shape("n"), "A": Shape("m", "n")},
        lambda p, x, y, A: p.alpha * x * op(y, flip) + A,
        outputs=("A",),
        scaled_by={"x": "alpha", "y": "alpha"},
    )


def on_vectors(types: str, parameters: str, output: str, formula: Any, **more: Any) -> Routine:
    shapes = {name: Shape("n") for name in "xy" if name in parameters.split()}
    more = {"scaled_by": {}, "in_place": "xy"} | more
    return Routine(types, parameters, lambda p: shapes, formula, tuple(output.split()), **more)


def of_vector(name: str, formula: Any) -> Routine:
    """A routine that reduces a vector to a real number, or for amax and amin to an index from 1."""
    prefixes = ["Is", "Id", "Ic", "Iz"] if name in ("amax", "amin") else ["S", "D", "Sc", "Dz"]
    names = {letter: prefix + name for letter, prefix in zip("SDCZ", prefixes, strict=True)}
    return on_vectors("SDCZ", "n x incx result", "result", formula, real=("result",), names=names)


SCAL = on_vectors("SDCZ", "n alpha x incx", "x", lambda p, x: p.alpha * x)
TWO_VECTORS = "n x incx y incy"

ROUTINES = {
    # Level 3
    "gemm": GEMM,
    "gemmBatched": replace(GEMM, parameters=f"{GEMM.parameters} batchCount", batch="pointers", scaled_by={"C": "beta"}),
    "gemmStridedBatched": replace(
        GEMM,
        parameters="transa transb m n k alpha A lda strideA B ldb strideB beta C ldc strideC batchCount",
        batch="strides",
    ),
    "geam": Routine(
        "SDCZ",
        "transa transb m n alpha A lda beta B ldb C ldc",
        lambda p: {"A": stored(p.transa, "m", "n"), "B": stored(p.transb, "m", "n"), "C": Shape("m", "n")},
        lambda p, A, B, C: p.alpha * op(A, p.transa) + p.beta * op(B, p.transb),
        scaled_by={"A": "alpha", "B": "beta"},
        overwrites="C",
        in_place="AB",
    ),
    "symm": product_with("symmetric", "SDCZ"),
    "hemm": product_with("hermitian", "CZ"),
    "syrk": rank_update("symmetric", "A"),
    "herk": rank_update("hermitian", "A"),
    "syr2k": rank_update("symmetric", "AB"),
    "her2k": rank_update("hermitian", "AB"),
    "trmm": Routine(
        "SDCZ",
        f"{TRSM.parameters} C ldc",
        lambda p: {**TRSM.shapes(p), "C": Shape("m", "n")},
        lambda p, A, B, C: p.alpha * beside(p, op(A, p.trans), B),
        overwrites="C",
        in_place="B",
    ),
    "trsm": TRSM,
    "trsmBatched": replace(TRSM, parameters=f"{TRSM.parameters} batchCount", batch="pointers"),
    # Level 2
    "gemv": Routine(
        "SDCZ",
        "trans m n alpha A lda x incx beta y incy",
        lambda p: {
            "A": Shape("m", "n"),
            "x": Shape("n" if p.trans == "N" else "m"),
            "y": Shape("m" if p.trans == "N" else "n"),
        },
        lambda p, A, x, y: p.alpha * (op(A, p.trans) @ x) + p.beta * y,
        outputs=("y",),
        scaled_by={"A": "alpha", "x": "alpha", "y": "beta"},
    ),
    "ger": rank_one("SD", "T"),
    "geru": rank_one("CZ", "T"),
    "gerc": rank_one("CZ", "C"),
    # Level 1
    "scal": SCAL,
    "rscal": replace(SCAL, types="CZ", real=("alpha",), names={"C": "Csscal", "Z": "Zdscal"}),
    "axpy": on_vectors("SDCZ", "n alpha x incx y incy", "y", lambda p, x, y: p.alpha * x + y, scaled_by={"x": "alpha"}),
    "copy": on_vectors("SDCZ", TWO_VECTORS, "y", lambda p, x, y: x, overwrites="y"),
    "swap": on_vectors("SDCZ", TWO_VECTORS, "x y", lambda p, x, y: (y.copy(), x.copy())),
    "dot": on_vectors("SD", f"{TWO_VECTORS} result", "result", lambda p, x, y: (x * y).sum()),
    "dotu": on_vectors("CZ", f"{TWO_VECTORS} result", "result", lambda p, x, y: (x * y).sum()),
    "dotc": on_vectors("CZ", f"{TWO_VECTORS} result", "result", lambda p, x, y: np.vdot(x, y)),
    "nrm2": of_vector("nrm2", lambda p, x: np.hypot.reduce(abs(x).astype("f8"), axis=None)),
    "asum": of_vector("asum", lambda p, x: magnitudes(x).sum()),
    "amax": of_vector("amax", lambda p, x: magnitudes(x).argmax() + 1),
    "amin": of_vector("amin", lambda p, x: magnitudes(x).argmin() + 1),
}  # fmt: skip

C_TYPES = {row.code: row.c_name for row in BLAS_TYPES}


@dataclass(frozen=True)
class Function:
    """One routine for one type, such as Sgemm."""

    name: str
    base: str
    routine: Routine
    dtypes: dict[str, str]  # of each operand and scalar

    @property
    def parameters(self) -> list[str]:
        return self.routine.parameters.split()

    @property
    def symbol(self) -> str:
        """Those that the legacy API also had are exported with a suffix."""
        is_new = self.routine.batch or self.base == "geam" or self.name[0] == "H"
        return f"cublas{self.name}{'' if is_new else '_v2'}"


def function(base: str, letter: str) -> Function:
    routine, data_type = ROUTINES[base], BY_LETTER[letter]
    dtypes = {
        name: data_type.real.code if name in routine.real else data_type.code
        for name in routine.parameters.split()
        if name in ("A", "B", "C", "x", "y", "alpha", "beta", "result")
    }
    if base in ("amax", "amin"):
        dtypes["result"] = "i4"
    return Function(routine.names.get(letter, letter + base), base, routine, dtypes)


FUNCTIONS = {
    made.name: made
    for base, routine in ROUTINES.items()
    for made in (function(base, letter) for letter in routine.types)
}

# The forms of gemm that take void pointers, and are told each type.
MIXED = {
    "cublasGemmEx": "gemm",
    "cublasGemmBatchedEx": "gemmBatched",
    "cublasGemmStridedBatchedEx": "gemmStridedBatched",
}
CUDA_DATA_TYPES = {row.cuda_data_type: row.code for row in BY_LETTER.values()}
COMPUTE_TYPES = {  # by the value of cublasComputeType_t
    **dict.fromkeys([64, 65], "f2"),  # 16F, and its pedantic form
    **dict.fromkeys([68, 69], "f4"),  # 32F
    **dict.fromkeys([70, 71], "f8"),  # 64F
    **dict.fromkeys([74, 75, 77], "f4"),  # 32F, which may round its inputs to go faster
}
# (inputs, output, compute type): the type of alpha and beta
MIXTURES = {
    ("f2", "f2", "f2"): "f2", ("f2", "f2", "f4"): "f4", ("f2", "f4", "f4"): "f4", ("f4", "f4", "f4"): "f4",
    ("f8", "f8", "f8"): "f8", ("c8", "c8", "f4"): "c8", ("c16", "c16", "f8"): "c16",
}  # fmt: skip


def mixed_parameters(name: str) -> list[str]:
    typed = re.sub(r"\b([ABC])\b", r"\1 \1type", ROUTINES[MIXED[name]].parameters)
    return [*typed.split(), "computeType", "algo"]
