"""The cuBLAS routines, each described once: its parameters, its operands' shapes and its formula.

The C header, the argument checks, the simulator's diagnoses and the widgets all come from this table.
In a formula, `p` holds the arguments, and each operand is a stack of matrices, one for each product of
a batch. A vector is one column, and a triangle or a band has already been made into the matrix it
stands for.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from course.blas import rotations, solvers
from course.blas.datatypes import BFLOAT16, BY_LETTER
from course.blas.description import (
    INTEGER_OPERANDS,
    OPERANDS,
    SCALARS,
    Arguments,
    Function,
    Routine,
    Shape,
    op,
    stored,
)

__all__ = ["FUNCTIONS", "ROUTINES", "op"]


def square(p: Arguments, structure: str) -> Shape:
    return Shape("m", "m", structure) if p.side == "L" else Shape("n", "n", structure)


def beside(p: Arguments, a: np.ndarray, b: np.ndarray) -> Any:
    """The product with the square matrix `a` on the side that the call names."""
    return a @ b if p.side == "L" else b @ a


def flip_of(structure: str) -> str:
    """The op that leaves such a matrix as it is."""
    return "C" if structure == "hermitian" else "T"


def with_pointers(routine: Routine, **more: Any) -> Routine:
    return replace(routine, parameters=f"{routine.parameters} batchCount", batch="pointers", **more)


def with_strides(routine: Routine, **more: Any) -> Routine:
    parameters = re.sub(r"(\w) (ld|inc)\w", r"\g<0> stride\1", routine.parameters)
    return replace(routine, parameters=f"{parameters} batchCount", batch="strides", **more)


# Level 3: matrices with matrices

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
    lambda p, A, B: solvers.solve(A, B, p.uplo, p.trans, p.side, p.alpha),
    outputs=("B",),
)


def product_with(structure: str, types: str) -> Routine:
    return Routine(
        types,
        "side uplo m n alpha A lda B ldb beta C ldc",
        lambda p: {"A": square(p, structure), "B": Shape("m", "n"), "C": Shape("m", "n")},
        lambda p, A, B, C: p.alpha * beside(p, A, B) + p.beta * C,
    )


def rank_update(structure: str, kind: str) -> Routine:
    """`kind` is how the routine's name ends: "k", "2k" or "kx"."""
    hermitian, flip = structure == "hermitian", flip_of(structure)

    def outer(p: Arguments, x: np.ndarray, y: np.ndarray) -> Any:
        return x @ op(y, flip) if p.trans == "N" else op(x, flip) @ y

    def rank_2k(p: Arguments, A: np.ndarray, B: np.ndarray, C: np.ndarray) -> Any:
        half = p.alpha * outer(p, A, B)
        return half + op(half, flip) + p.beta * C

    def rank_kx(p: Arguments, A: np.ndarray, B: np.ndarray, C: np.ndarray) -> Any:
        return p.alpha * outer(p, A, B) + p.beta * C

    def rank_k(p: Arguments, A: np.ndarray, C: np.ndarray) -> Any:
        return rank_kx(p, A, A, C)

    has_b = kind != "k"
    operands = "A lda B ldb" if has_b else "A lda"
    real_scalars = ("beta",) if has_b else ("alpha", "beta")  # or C would not stay Hermitian
    return Routine(
        "CZ" if hermitian else "SDCZ",
        f"uplo trans n k alpha {operands} beta C ldc",
        lambda p: {
            **dict.fromkeys("AB" if has_b else "A", stored(p.trans, "n", "k")),
            "C": Shape("n", "n", structure),
        },
        rank_k if kind == "k" else rank_2k if kind == "2k" else rank_kx,
        real=real_scalars if hermitian else (),
        legacy=kind != "kx",
    )


# Level 2: matrices with vectors

GEMV = Routine(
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
)
# For each way to store a triangle: the parameters that give its size, and those that give its place.
TRIANGLE_PARAMETERS = {"full": ("n", "A lda"), "band": ("n k", "A lda"), "packed": ("n", "AP")}


def triangle(structure: str, storage: str) -> dict[str, Shape]:
    if storage == "packed":
        return {"AP": Shape("n(n + 1)/2", "", structure, storage)}
    return {"A": Shape("k + 1" if storage == "band" else "n", "n", structure, storage)}


def times_vector(structure: str, storage: str, types: str) -> Routine:
    sizes, matrix = TRIANGLE_PARAMETERS[storage]
    return replace(
        GEMV,
        types=types,
        parameters=f"uplo {sizes} alpha {matrix} x incx beta y incy",
        shapes=lambda p: {**triangle(structure, storage), "x": Shape("n"), "y": Shape("n")},
        formula=lambda p, A, x, y: p.alpha * (A @ x) + p.beta * y,
        scaled_by={"y": "beta"},
    )


def triangular(storage: str, formula: Any) -> Routine:
    sizes, matrix = TRIANGLE_PARAMETERS[storage]
    return Routine(
        "SDCZ",
        f"uplo trans diag {sizes} {matrix} x incx",
        lambda p: {**triangle("triangular", storage), "x": Shape("n")},
        formula,
        outputs=("x",),
    )


def multiply(p: Arguments, A: np.ndarray, x: np.ndarray) -> Any:
    return op(A, p.trans) @ x


def solve(p: Arguments, A: np.ndarray, x: np.ndarray) -> Any:
    return solvers.solve(A, x, p.uplo, p.trans)


def rank_one(types: str, flip: str) -> Routine:
    return Routine(
        types,
        "m n alpha x incx y incy A lda",
        lambda p: {"x": Shape("m"), "y": Shape("n"), "A": Shape("m", "n")},
        lambda p, x, y, A: p.alpha * x * op(y, flip) + A,
        outputs=("A",),
        adds_to_output=True,
    )


def vector_update(structure: str, storage: str, vectors: str, types: str) -> Routine:
    flip, matrix = flip_of(structure), triangle(structure, storage)

    def rank_1(p: Arguments, x: np.ndarray, A: np.ndarray) -> Any:
        return p.alpha * x * op(x, flip) + A

    def rank_2(p: Arguments, x: np.ndarray, y: np.ndarray, A: np.ndarray) -> Any:
        half = p.alpha * x * op(y, flip)
        return half + op(half, flip) + A

    has_y = "y" in vectors
    return Routine(
        types,
        f"uplo n alpha x incx {'y incy' if has_y else ''} {TRIANGLE_PARAMETERS[storage][1]}",
        lambda p: {**dict.fromkeys(vectors, Shape("n")), **matrix},
        rank_2 if has_y else rank_1,
        outputs=tuple(matrix),
        real=("alpha",) if structure == "hermitian" and not has_y else (),
        adds_to_output=True,
    )


# Level 1: vectors and numbers


def magnitudes(x: np.ndarray) -> Any:
    return abs(x.real) + abs(x.imag)  # as BLAS measures a complex number


def on_vectors(types: str, parameters: str, output: str, formula: Any, **more: Any) -> Routine:
    shapes = {name: Shape("n") for name in "xy" if name in parameters.split()}
    more.update(in_place=("x", "y"), level_one=True)
    return Routine(types, parameters, lambda p: shapes, formula, tuple(output.split()), **more)


def of_vector(name: str, formula: Any) -> Routine:
    """A routine that reduces a vector to a real number, or for amax and amin to an index from 1."""
    prefixes = ["Is", "Id", "Ic", "Iz"] if name in ("amax", "amin") else ["S", "D", "Sc", "Dz"]
    names = {letter: prefix + name for letter, prefix in zip("SDCZ", prefixes, strict=True)}
    return on_vectors("SDCZ", "n x incx result", "result", formula, real=("result",), names=names)


TWO_VECTORS = "n x incx y incy"
SCAL = on_vectors("SDCZ", "n alpha x incx", "x", lambda p, x: p.alpha * x)
ROT = on_vectors(
    "SDCZ",
    f"{TWO_VECTORS} c s",
    "x y",
    lambda p, x, y: (p.c * x + p.s * y, p.c * y - p.s.conjugate() * x),
    real=("c",),
)
ROTG = on_vectors(
    "SD", "a b c s", "a b c s", rotations.rotg, real=("c",), overwrites=("c", "s"), has_64=False
)


# Extensions to BLAS


def copy_triangle(parameters: str, source: str, target: str) -> Routine:
    shapes = {**triangle("triangular", source), **triangle("triangular", target)}
    output = tuple(shapes)[1:]
    return Routine(
        "SDCZ",
        parameters,
        lambda p: shapes,
        lambda p, old, new: old,
        output,
        overwrites=output,
        legacy=False,
        has_64=False,
    )


def lapack(parameters: str, shapes: dict[str, Shape], formula: Any, **more: Any) -> Routine:
    routine = Routine("SDCZ", parameters, lambda p: shapes, formula, scaled_by={}, has_64=False)
    return with_pointers(routine, **more)


N_BY_N, PIVOTS, INFO = Shape("n", "n"), {"PivotArray": Shape("n")}, {"infoArray": Shape("1")}

ROUTINES = {
    # Level 3
    "gemm": GEMM,
    "gemmBatched": with_pointers(GEMM, scaled_by={"C": "beta"}),
    "gemmStridedBatched": with_strides(GEMM),
    "gemmGroupedBatched": replace(
        GEMM,
        types="SD",
        parameters=f"{GEMM.parameters} group_count group_size",
        batch="groups",
        scaled_by={"C": "beta"},
    ),
    "gemm3m": replace(GEMM, types="CZ", legacy=False),
    "gemm3mBatched": with_pointers(GEMM, types="C", scaled_by={"C": "beta"}),
    "gemm3mStridedBatched": with_strides(GEMM, types="C"),
    "symm": product_with("symmetric", "SDCZ"),
    "hemm": product_with("hermitian", "CZ"),
    "syrk": rank_update("symmetric", "k"),
    "herk": rank_update("hermitian", "k"),
    "syr2k": rank_update("symmetric", "2k"),
    "her2k": rank_update("hermitian", "2k"),
    "syrkx": rank_update("symmetric", "kx"),
    "herkx": rank_update("hermitian", "kx"),
    "trmm": Routine(
        "SDCZ",
        f"{TRSM.parameters} C ldc",
        lambda p: {**TRSM.shapes(p), "C": Shape("m", "n")},
        lambda p, A, B, C: p.alpha * beside(p, op(A, p.trans), B),
        overwrites=("C",),
        in_place=("B",),
    ),
    "trsm": TRSM,
    "trsmBatched": with_pointers(TRSM),
    # Level 2
    "gemv": GEMV,
    "gemvBatched": with_pointers(GEMV),
    "gemvStridedBatched": with_strides(GEMV),
    "gbmv": replace(
        GEMV,
        parameters="trans m n kl ku alpha A lda x incx beta y incy",
        shapes=lambda p: {**GEMV.shapes(p), "A": Shape("kl + ku + 1", "n", storage="band")},
        scaled_by={"y": "beta"},
    ),
    "symv": times_vector("symmetric", "full", "SDCZ"),
    "sbmv": times_vector("symmetric", "band", "SD"),
    "spmv": times_vector("symmetric", "packed", "SD"),
    "hemv": times_vector("hermitian", "full", "CZ"),
    "hbmv": times_vector("hermitian", "band", "CZ"),
    "hpmv": times_vector("hermitian", "packed", "CZ"),
    "trmv": triangular("full", multiply),
    "tbmv": triangular("band", multiply),
    "tpmv": triangular("packed", multiply),
    "trsv": triangular("full", solve),
    "tbsv": triangular("band", solve),
    "tpsv": triangular("packed", solve),
    "ger": rank_one("SD", "T"),
    "geru": rank_one("CZ", "T"),
    "gerc": rank_one("CZ", "C"),
    "syr": vector_update("symmetric", "full", "x", "SDCZ"),
    "spr": vector_update("symmetric", "packed", "x", "SD"),
    "her": vector_update("hermitian", "full", "x", "CZ"),
    "hpr": vector_update("hermitian", "packed", "x", "CZ"),
    "syr2": vector_update("symmetric", "full", "xy", "SDCZ"),
    "spr2": vector_update("symmetric", "packed", "xy", "SD"),
    "her2": vector_update("hermitian", "full", "xy", "CZ"),
    "hpr2": vector_update("hermitian", "packed", "xy", "CZ"),
    # Level 1
    "scal": SCAL,
    "rscal": replace(SCAL, types="CZ", real=("alpha",), names={"C": "Csscal", "Z": "Zdscal"}),
    "axpy": on_vectors("SDCZ", "n alpha x incx y incy", "y", lambda p, x, y: p.alpha * x + y, adds_to_output=True),
    "copy": on_vectors("SDCZ", TWO_VECTORS, "y", lambda p, x, y: x, overwrites=("y",)),
    "swap": on_vectors("SDCZ", TWO_VECTORS, "x y", lambda p, x, y: (y.copy(), x.copy())),
    "dot": on_vectors("SD", f"{TWO_VECTORS} result", "result", lambda p, x, y: (x * y).sum()),
    "dotu": on_vectors("CZ", f"{TWO_VECTORS} result", "result", lambda p, x, y: (x * y).sum()),
    "dotc": on_vectors("CZ", f"{TWO_VECTORS} result", "result", lambda p, x, y: np.vdot(x, y)),
    "nrm2": of_vector("nrm2", lambda p, x: np.hypot.reduce(abs(x).astype("f8"), axis=None)),
    "asum": of_vector("asum", lambda p, x: magnitudes(x).sum()),
    "amax": of_vector("amax", lambda p, x: magnitudes(x).argmax() + 1),
    "amin": of_vector("amin", lambda p, x: magnitudes(x).argmin() + 1),
    "rot": ROT,
    "rrot": replace(ROT, types="CZ", real=("c", "s"), names={"C": "Csrot", "Z": "Zdrot"}),
    "rotg": ROTG,
    "crotg": replace(ROTG, types="CZ", formula=rotations.complex_rotg, names={"C": "Crotg", "Z": "Zrotg"}),
    "rotm": on_vectors("SD", f"{TWO_VECTORS} param", "x y", rotations.rotm),
    "rotmg": on_vectors(
        "SD", "d1 d2 x1 y1 param", "d1 d2 x1 param", rotations.rotmg, overwrites=("param",), has_64=False
    ),
    # Extensions
    "geam": Routine(
        "SDCZ",
        "transa transb m n alpha A lda beta B ldb C ldc",
        lambda p: {"A": stored(p.transa, "m", "n"), "B": stored(p.transb, "m", "n"), "C": Shape("m", "n")},
        lambda p, A, B, C: p.alpha * op(A, p.transa) + p.beta * op(B, p.transb),
        scaled_by={"A": "alpha", "B": "beta"},
        overwrites=("C",),
        in_place=("A", "B"),
        legacy=False,
    ),
    "dgmm": Routine(
        "SDCZ",
        "side m n A lda x incx C ldc",
        lambda p: {"A": Shape("m", "n"), "x": Shape("m" if p.side == "L" else "n"), "C": Shape("m", "n")},
        lambda p, A, x, C: x * A if p.side == "L" else A * x.mT,
        overwrites=("C",),
        in_place=("A",),
        legacy=False,
    ),
    "tpttr": copy_triangle("uplo n AP A lda", "packed", "full"),
    "trttp": copy_triangle("uplo n A lda AP", "full", "packed"),
    "getrfBatched": lapack(
        "n A lda PivotArray infoArray",
        {"A": N_BY_N, **PIVOTS, **INFO},
        lambda p, A, pivots, info: solvers.factorise(A, pivoting=pivots is not None),
        outputs=("A", "PivotArray", "infoArray"),
        overwrites=("PivotArray", "infoArray"),
        optional=("PivotArray",),
    ),
    "getrsBatched": lapack(
        "trans n nrhs A lda PivotArray B ldb info",
        {"A": N_BY_N, **PIVOTS, "B": Shape("n", "nrhs")},
        lambda p, A, pivots, B: (solvers.solve_factorised(A, pivots, B, p.trans), 0),
        outputs=("B", "info"),
        optional=("PivotArray",),
    ),
    "getriBatched": lapack(
        "n A lda PivotArray C ldc infoArray",
        {"A": N_BY_N, **PIVOTS, "C": N_BY_N, **INFO},
        lambda p, A, pivots, C, info: solvers.invert_factorised(A, pivots),
        outputs=("C", "infoArray"),
        overwrites=("C", "infoArray"),
        optional=("PivotArray",),
    ),
    "matinvBatched": lapack(
        "n A lda Ainv lda_inv infoArray",
        {"A": N_BY_N, "Ainv": N_BY_N, **INFO},
        lambda p, A, Ainv, info: solvers.invert(A),
        outputs=("Ainv", "infoArray"),
        overwrites=("Ainv", "infoArray"),
    ),
    "geqrfBatched": lapack(
        "m n A lda Tau info",
        {"A": Shape("m", "n"), "Tau": Shape("min(m, n)")},
        lambda p, A, Tau: (*solvers.reflect(A), 0),
        outputs=("A", "Tau", "info"),
        overwrites=("Tau",),
    ),
    "gelsBatched": lapack(
        "trans m n nrhs A lda C ldc info infoArray",
        {"A": Shape("m", "n"), "C": Shape("m", "nrhs"), **INFO},
        solvers.least_squares,
        outputs=("A", "C", "infoArray", "info"),
        overwrites=("infoArray",),
        optional=("infoArray",),
    ),
}  # fmt: skip


def function(base: str, letter: str) -> Function:
    routine, data_type = ROUTINES[base], BY_LETTER[letter]
    integers = (*INTEGER_OPERANDS, "info", *(["result"] if base in ("amax", "amin") else []))
    dtypes = {
        name: "i4"
        if name in integers
        else (data_type.real if name in routine.real else data_type).code
        for name in routine.parameters.split()
        if name in OPERANDS or name in SCALARS
    }
    return Function(routine.names.get(letter, letter + base), base, routine, dtypes)


def narrow_gemv(base: str, letters: str) -> Function:
    """The letters are the types of the inputs, the scalars and the output. T is bfloat16."""
    inputs, _, output = (BFLOAT16 if letter == "T" else BY_LETTER[letter] for letter in letters)
    single = function(base, "S")
    dtypes = single.dtypes | {"A": inputs.code, "x": inputs.code, "y": output.code}
    return replace(single, name=letters + base, dtypes=dtypes)


FUNCTIONS = {
    made.name: made
    for made in (
        *(function(base, letter) for base, routine in ROUTINES.items() for letter in routine.types),
        *(
            narrow_gemv(base, letters)
            for base in ("gemvBatched", "gemvStridedBatched")
            for letters in ("HSH", "HSS", "TST", "TSS")
        ),
    )
}
