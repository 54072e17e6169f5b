"""Budgets that several lessons share."""

import sys

from course.checking.exercise import Budget


def forbid(*counters: str) -> list[Budget]:
    return [Budget(counter, 0, required=True) for counter in counters]


NO_LEAK = Budget("bytes_leaked", 0)
ONE_CALL = Budget("blas_calls", 1, required=True, least=1)
CALL_ALONE = [ONE_CALL, *forbid("launches", "copies", "bytes_allocated")]
ON_THE_DEVICE = Budget("device_calls", sys.maxsize, required=True, least=1)
