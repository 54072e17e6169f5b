"""Givens rotations, which turn a pair of numbers so that the second becomes 0."""

import math
from typing import Any

import numpy as np

from course.blas.description import Arguments

# The first number of `param` says which entries of its matrix H are stored.
ALL_STORED, UNIT_DIAGONAL, UNIT_CORNERS, IDENTITY = -1, 0, 1, -2
SCALE = 4096  # rotmg keeps d1 and d2 within the square of this


def rotg(p: Arguments) -> tuple[Any, ...]:
    """(r, z, c, s), where z is one number from which c and s can be recovered."""
    a, b = p.a, p.b
    r = math.copysign(math.hypot(a, b), a if abs(a) > abs(b) else b)
    if r == 0:
        return 0, 0, 1, 0
    c, s = a / r, b / r
    return r, s if abs(a) > abs(b) else 1 / c if c else 1, c, s


def complex_rotg(p: Arguments) -> tuple[Any, ...]:
    a, b = p.a, p.b
    if a == 0:
        return b, b, 0, 1
    length, direction = np.hypot(np.abs(a), np.abs(b)), a / np.abs(a)
    return direction * length, b, np.abs(a) / length, direction * b.conjugate() / length


def rotm(p: Arguments, x: np.ndarray, y: np.ndarray) -> tuple[Any, Any]:
    flag, h11, h21, h12, h22 = p.param
    if flag == IDENTITY:
        h11, h21, h12, h22 = 1, 0, 0, 1
    elif flag == UNIT_DIAGONAL:
        h11, h22 = 1, 1
    elif flag > 0:
        h21, h12 = -1, 1
    return h11 * x + h12 * y, h21 * x + h22 * y


def rotmg(p: Arguments) -> tuple[Any, ...]:
    """(d1, d2, x1, param). The entries of `param` that its flag implies are None: they are not written."""
    d1, d2, x1, y1 = p.d1, p.d2, p.x1, p.y1
    no_rotation = 0, 0, 0, [ALL_STORED, 0, 0, 0, 0]
    if d1 < 0:
        return no_rotation
    if d2 * y1 == 0:
        return d1, d2, x1, [IDENTITY, None, None, None, None]
    if abs(d1 * x1 * x1) > abs(d2 * y1 * y1):
        h11, h21, h12, h22 = 1, -y1 / x1, d2 * y1 / (d1 * x1), 1
        growth = 1 - h12 * h21
        if growth <= 0:
            return no_rotation
        d1, d2, x1 = d1 / growth, d2 / growth, x1 * growth
        param = [UNIT_DIAGONAL, None, h21, h12, None]
    elif d2 < 0:
        return no_rotation
    else:
        h11, h21, h12, h22 = d1 * x1 / (d2 * y1), -1, 1, x1 / y1
        growth = 1 + h11 * h22
        d1, d2, x1 = d2 / growth, d1 / growth, y1 * growth
        param = [UNIT_CORNERS, h11, None, None, h22]
    first, second = scale_for(d1), scale_for(d2)
    if first != 1 or second != 1:
        param = [ALL_STORED, h11 * first, h21 * second, h12 * first, h22 * second]
    return d1 / first / first, d2 / second / second, x1 * first, param


def scale_for(d: float) -> float:
    """The power of SCALE whose square brings `d` back into range."""
    scale = 1.0
    while d and math.isfinite(d) and not SCALE**-2 < abs(d) / scale / scale < SCALE**2:
        scale = scale * SCALE if abs(d) > 1 else scale / SCALE
    return scale
