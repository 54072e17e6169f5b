"""What cuBLAS returns and prints for an illegal argument, oddities included."""

from dataclasses import dataclass
from typing import NamedTuple

from course.blas.description import Arguments, Function, is_type
from course.errors import CourseError

SUCCESS, INVALID_VALUE, EXECUTION_FAILED, NOT_SUPPORTED = 0, 7, 13, 15
# These print the last illegal parameter and not the first, and give its number a minus sign.
INVERSIONS = ("getrfBatched", "getriBatched", "matinvBatched")
# gels looks at its parameters in this order, and has numbers of its own for them.
GELS_NUMBERS = {"m": 1, "nrhs": 2, "n": 3, "lda": 5, "ldc": 7, "batchCount": 8}
# The names that cuBLAS complains under, where they follow no rule. Odd spaces are its own.
TITLES = {
    **dict.fromkeys(["GemmEx", "GemmBatchedEx", "GemmStridedBatchedEx", "GemmGroupedBatchedEx"], "GEMM_EX "),
    **{"SgemmEx": "SGEMM_EX ", "CgemmEx": "CGEMM_EX ", "Cgemm3mEx": "CGEMM "},
    **{"CsyrkEx": "CSYRK ", "Csyrk3mEx": "CSYRK3M ", "CherkEx": "CHERK ", "Cherk3mEx": "CHERK "},
    **{"Cgemm3m": "CGEMM ", "Zgemm3m": "ZGEMM3M ", "Ssyrkx": "SSYRK ", "Dtrmm": "DTRMM ", "Ztrmm": "ZTRMM "},
    **{"Strmm": "STRMM", "Ctrmm": "CTRMM"},
}  # fmt: skip
WIDER_TITLES = ("syr2", "spr2", "her2", "hpr2", "tpttr", "trttp")


class BlasError(CourseError):
    """cuBLAS would refuse this call, or go outside an array."""


class Problem(NamedTuple):
    parameter: str
    reason: str
    is_unsupported: bool = False  # it makes sense, but cuBLAS cannot do it


@dataclass(frozen=True)
class Illegal:
    parameter: str
    reason: str
    number: int  # as cuBLAS counts: from 1, without the handle or strides
    status: int
    printed: str = ""
    info: int = 0  # what a routine with such a parameter stores there


def printed_title(function: Function) -> str:
    letter, base = function.name[0], function.base
    if function.name in TITLES:
        return TITLES[function.name]
    if base == "trsmBatched":
        return f"{letter}BATCHED TRSM "
    if base in INVERSIONS:
        return f"{letter}BATCHED_{base.removesuffix('Batched').upper()} "
    if function.routine.batch:
        return function.name
    return function.name.upper().ljust(7 if base in WIDER_TITLES else 6)


def printed(function: Function, number: int) -> str:
    title = printed_title(function)
    return f" ** On entry to {title} parameter number {number} had an illegal value\n"


def number_of(function: Function, name: str) -> int:
    counts_types = function.name.startswith("Gemm")
    counts_strides = function.name == "GemmStridedBatchedEx"
    counted = [
        each
        for each in function.parameters
        if (counts_strides or not each.startswith("stride")) and (counts_types or not is_type(each))
    ]
    return counted.index("group_size" if name not in counted else name) + 1


def first_noticed(function: Function, problems: list[Problem]) -> Problem:
    if function.base in INVERSIONS:
        return problems[-1]
    if function.base == "gelsBatched":
        known = [each for each in problems if each.parameter != "trans" or each.is_unsupported]
        return min(known, key=lambda x: (x.is_unsupported, GELS_NUMBERS.get(x.parameter, 0)))
    return min(problems, key=lambda problem: problem.is_unsupported)


def gemv_status(p: Arguments, names: list[str], is_idle: bool) -> int:
    """cuBLAS 13 notices only a leading dimension that is too small."""
    rows, columns = (p.n, p.m) if "trans" in names else (p.m, p.n)
    noticed = 0 <= p.lda < rows and columns > 1 and p.alpha != 0 and not is_idle
    return INVALID_VALUE if noticed else SUCCESS


def about(function: Function, p: Arguments, problems: list[Problem], is_idle: bool) -> Illegal:
    """`problems` are in the order of their parameters."""
    name, reason, is_unsupported = first_noticed(function, problems)
    base, number = function.base, number_of(function, name)
    checks_batch_count = not (base.startswith(("gemv", "getrs")) or "algo" in function.parameters)
    if is_unsupported and base == "matinvBatched":
        return Illegal(name, reason, number, INVALID_VALUE)
    if is_unsupported:
        return Illegal(name, reason, number, SUCCESS if is_idle else NOT_SUPPORTED)
    if name == "batchCount" and not checks_batch_count:  # it launches, and that mostly fails
        return Illegal(name, reason, number, EXECUTION_FAILED)
    if base.startswith("gemv"):
        status = gemv_status(p, [problem.parameter for problem in problems], is_idle)
        return Illegal(name, reason, number, status)
    if "info" in function.parameters:
        info = -GELS_NUMBERS[name] if base == "gelsBatched" else -number
        return Illegal(name, reason, number, INVALID_VALUE, info=info)
    if base in ("symv", "hemv"):
        return Illegal(name, reason, number, INVALID_VALUE)
    shown = -number if base in INVERSIONS else number
    return Illegal(name, reason, number, INVALID_VALUE, printed(function, shown))
