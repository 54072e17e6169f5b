"""The terms in which a cuBLAS routine is described."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

Arguments = Any  # a namespace, by parameter name

# A parameter's name says what it is.
CHOICES = {  # in the order of cuBLAS's enumerations
    **dict.fromkeys(["trans", "transa", "transb"], "NTC"),
    **{"uplo": "LU", "side": "LR", "diag": "NU"},
}
ALGORITHMS = {  # cublasGemmAlgo_t, without the CUBLAS_GEMM_
    **{-1: "DEFAULT", 99: "DEFAULT_TENSOR_OP", 999: "AUTOTUNE"},
    **{number: f"ALGO{number}" for number in range(24)},
    **{100 + number: f"ALGO{number}_TENSOR_OP" for number in range(16)},
}
SIZES = ("m", "n", "k", "kl", "ku", "nrhs", "batchCount")
# Arrays on the device. Those of integers have a part for each product of a batch, side by side.
INTEGER_OPERANDS = ("PivotArray", "infoArray")
OPERANDS = ("A", "B", "C", "D", "AP", "Ainv", "Tau", "x", "y", "bias", *INTEGER_OPERANDS)
# Passed by address, on the side that the pointer mode says. `info` is always on the host.
SCALARS = ("alpha", "beta", "result", "a", "b", "c", "s", "d1", "d2", "x1", "y1", "param", "info")
PARAM_LENGTH = 5  # `param` is a flag and a 2 by 2 matrix

# The sizes of operands that are not just one parameter.
DERIVED_SIZES: dict[str, Callable[[Arguments], int]] = {
    "": lambda p: 1,
    "1": lambda p: 1,
    "k + 1": lambda p: p.k + 1,
    "kl + ku + 1": lambda p: p.kl + p.ku + 1,
    "min(m, n)": lambda p: min(p.m, p.n),
    "n(n + 1)/2": lambda p: p.n * (p.n + 1) // 2,
}


def is_type(parameter: str) -> bool:
    return parameter.endswith(("type", "Type"))


def ld_of(operand: str) -> str:
    """The parameter that is a matrix's leading dimension."""
    return "lda_inv" if operand == "Ainv" else f"ld{operand.lower()}"


class Shape(NamedTuple):
    """The parameters that give an operand's size as it is stored."""

    rows: str
    columns: str = ""  # none for a vector
    structure: str = "general"  # or symmetric, hermitian or triangular: only a triangle is stored
    # Or "band", with a row for each diagonal, or "packed", with a triangle's columns end to end.
    storage: str = "full"


@dataclass(frozen=True)
class Routine:
    types: str  # the letter of each one that it exists for
    parameters: str
    shapes: Callable[[Arguments], dict[str, Shape]]
    formula: Callable[..., Any]  # takes the operands in the order of `shapes`
    outputs: tuple[str, ...] = ("C",)
    # An operand is not read when this scalar is 0. Many routines do read A and B when alpha is 0.
    scaled_by: dict[str, str] = field(default_factory=lambda: {"C": "beta"})
    real: tuple[str, ...] = ()  # scalars that stay real when the data is complex
    overwrites: tuple[str, ...] = ()  # outputs whose old values are never read
    in_place: tuple[str, ...] = ()  # the inputs that may be the output itself
    optional: tuple[str, ...] = ()  # operands that may be null, and are then None in the formula
    batch: str = ""  # "pointers", "strides", or "groups" of pointers with arguments of their own
    # By the type's letter, for any function whose name is not that letter and then the routine's.
    names: dict[str, str] = field(default_factory=dict)
    level_one: bool = False  # such a routine refuses no argument
    adds_to_output: bool = False  # so it has nothing to do when alpha is 0
    legacy: bool = True  # the interface without handles had it, so its symbol ends in _v2
    has_64: bool = True  # there is also a form with 64-bit sizes


@dataclass(frozen=True)
class Function:
    """One routine for one type, such as Sgemm."""

    name: str
    base: str
    routine: Routine
    dtypes: dict[str, str]  # of each operand and scalar
    is_64: bool = False

    @property
    def parameters(self) -> list[str]:
        return self.routine.parameters.split()

    @property
    def has_v2(self) -> bool:
        return self.routine.legacy and not self.routine.batch and self.name[0] != "H"

    @property
    def symbol(self) -> str:
        return f"cublas{self.name}{'_v2' if self.has_v2 else ''}{'_64' if self.is_64 else ''}"

    def in_64_bits(self) -> "Function":
        gives_an_index = self.base in ("amax", "amin")
        dtypes = self.dtypes | ({"result": "i8"} if gives_an_index else {})
        return replace(self, dtypes=dtypes, is_64=True)

    def only_stores(self, name: str) -> bool:
        """Whether a parameter is a scalar that it writes and never reads."""
        return name in ("result", "info") or (name in SCALARS and name in self.routine.overwrites)

    def takes_pointers_to(self, name: str) -> bool:
        """Whether a parameter is an array of pointers."""
        is_batched = name in OPERANDS and name not in (*INTEGER_OPERANDS, "bias")
        return is_batched and self.routine.batch in ("pointers", "groups")


def op(matrix: np.ndarray, trans: str) -> np.ndarray:
    return matrix if trans == "N" else matrix.mT if trans == "T" else matrix.mT.conj()


def stored(trans: str, rows: str, columns: str) -> Shape:
    """The shape of X, where op(X) is rows by columns."""
    return Shape(rows, columns) if trans == "N" else Shape(columns, rows)
