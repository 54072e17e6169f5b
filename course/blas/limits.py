"""Arguments that make sense, but that a routine cannot take."""

from collections.abc import Iterator

from course.blas.complaints import Problem
from course.blas.description import Arguments, Function

MAX_MATINV = 32
INT8_GROUP = 4  # integer products read this many int8 at once


def problems(function: Function, p: Arguments) -> Iterator[Problem]:
    if function.base == "matinvBatched" and p.n > MAX_MATINV:
        reason = f"`n` is {p.n}, and must be at most {MAX_MATINV}: use getrf and then getri"
        yield Problem("n", reason, is_unsupported=True)
    if function.base == "gelsBatched" and p.trans != "N":
        yield Problem("trans", f"`trans` is {p.trans!r}, and must be N", is_unsupported=True)
    if function.base == "gelsBatched" and p.n > p.m:
        reason = f"`n` is {p.n}, and must be at most m, which is {p.m}"
        yield Problem("n", reason, is_unsupported=True)
    for name in multiples_for_int8(function, p) if multiplies_integers(function, p) else ():
        if (value := getattr(p, name)) % INT8_GROUP:
            reason = f"`{name}` is {value}, and for this product of int8 must be a multiple of {INT8_GROUP}"
            yield Problem(name, reason, is_unsupported=True)


def multiplies_integers(function: Function, p: Arguments) -> bool:
    if function.dtypes.get("C") != "i4" or p.k <= 0:
        return False
    return bool(p.alpha != 0 or "A" not in function.routine.scaled_by)


def multiples_for_int8(function: Function, p: Arguments) -> list[str]:
    """As an H100 has them. The fewest are on op(A) = T with op(B) = N, where both are read along k."""
    names = ["lda", "ldb"]
    if p.transb != "N" and p.transa != "N":
        names += ["m", "n", "k", "ldc"]
    elif p.transb != "N":
        names += ["m", "ldc"] if p.n % 8 else ["ldc"]
    if function.routine.batch == "strides" and p.batchCount > 1:
        is_along_k = p.transa != "N" and p.transb == "N"
        names += ["strideA", "strideB"] if is_along_k else ["strideA", "strideB", "strideC"]
    return names
