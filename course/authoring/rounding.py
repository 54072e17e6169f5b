"""Works out how far rounding may move a result, from nothing but the function that computes it.

The function runs in double precision, and again with each input nudged by a random tiny share of itself.
How far an output moves is about the root of the sum of its terms' squares, even where they cancel. In any
order, a sum of n terms collects about the root of n roundings of that size, or of its own.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

NUDGE, TRIES = 2.0**-30, 6
MARGIN = 8  # times the likely error
JUMP = (
    1e-5  # a nudge that moves an output by this share of the numbers' size has crossed a threshold
)


def is_inexact(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "fc"


def widened(value: Any) -> Any:
    """A copy, which a reference may change as it likes."""
    if not isinstance(value, np.ndarray):
        return value
    wide = {"f": np.float64, "c": np.complex128}.get(value.dtype.kind, value.dtype)
    return np.array(value, wide)


def largest(value: Any) -> float:
    return float(np.max(np.abs(value), initial=0, where=np.isfinite(value)))


def sensitivities(
    compute: Callable[[Mapping[str, Any]], Mapping[Any, Any]],
    arguments: Mapping[str, Any],
    exact: Mapping[Any, Any],
) -> dict[Any, Any]:
    """For each floating-point output, how far each element moves for a relative change in the inputs."""
    rng = np.random.default_rng(0)
    inexact = {name: value for name, value in arguments.items() if is_inexact(value)}
    found: dict[Any, Any] = {name: 0.0 for name, value in exact.items() if is_inexact(value)}
    for _ in range(TRIES if inexact and found else 0):
        nudged = {name: widened(value) for name, value in arguments.items()}
        for name, value in inexact.items():
            nudged[name] = nudged[name] * (1 + NUDGE * rng.standard_normal(np.shape(value)))
        outputs = compute(nudged)
        for name in found:
            if name not in outputs or np.shape(outputs[name]) != np.shape(exact[name]):
                continue
            moved = np.abs(outputs[name] - exact[name])
            scale = max(map(largest, [exact[name], *inexact.values()]))
            found[name] = np.maximum(found[name], np.where(moved < JUMP * scale, moved / NUDGE, 0))
    return found


def tolerance(value: Any, sensitivity: Any, stored_as: np.dtype[Any], inputs: list[Any]) -> Any:
    """Arithmetic is taken to be as coarse as the coarsest type in it, but never below a float's."""
    arrays = [each for each in inputs if isinstance(each, np.ndarray)]
    types = [stored_as, *(each.dtype for each in arrays if is_inexact(each))]
    unit = min(max(float(np.finfo(each).eps) for each in types), float(np.finfo(np.float32).eps))
    terms = max([1, *(each.size for each in arrays)])
    size = np.where(np.isfinite(value), np.abs(value), 0)
    in_storing = float(np.finfo(stored_as).eps) * size + float(
        np.finfo(stored_as).smallest_subnormal
    )
    return MARGIN * unit * math.sqrt(terms) * (sensitivity + size) + in_storing
