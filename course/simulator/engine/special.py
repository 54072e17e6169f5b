"""Functions of CUDA's maths library that Python lacks, on doubles."""

import math

import numpy as np

from course.simulator.engine.native import compiled, fma_double

ROOT_PI = math.sqrt(math.pi)
ROOT_HALF, ROOT_HALF_ERROR = math.sqrt(0.5), -4.833646656726457e-17
NEWTON_STEPS = 8  # enough for every bit, from the starts below


@compiled
def sinpi(x: float) -> float:
    """The angle is reduced before it is multiplied by pi, which loses nothing."""
    whole = np.rint(x)
    if x == whole and math.isfinite(x):
        return math.copysign(0.0, x)
    sine = math.sin(math.pi * (x - whole))
    return -sine if whole % 2 else sine


@compiled
def cospi(x: float) -> float:
    whole = np.rint(x)
    rest = abs(x - whole)
    cosine = math.cos(math.pi * rest) if rest < 0.25 else math.sin(math.pi * (0.5 - rest))
    return (-cosine if whole % 2 else cosine) + 0.0  # which turns -0 into +0


@compiled
def erfcx(x: float) -> float:
    """exp(x * x) * erfc(x)"""
    if x < -27:
        return math.inf
    if x < 26:
        square = x * x
        square_error = float(fma_double(x, x, -square))
        return math.exp(square) * (1 + square_error) * math.erfc(x)
    series = 1.0  # erfc would underflow, and by now the asymptotic series is exact
    for odd in range(15, 0, -2):
        series = 1 - series * odd / (2 * x * x)
    return series / ROOT_PI / x


@compiled
def erfinv_near_zero(y: float) -> float:
    x = y * ROOT_PI / 2
    for _ in range(NEWTON_STEPS):
        x -= (math.erf(x) - y) * math.exp(x * x) * ROOT_PI / 2
    return x


@compiled
def erfcinv_in_tail(p: float) -> float:
    """Newton's method on the logarithm of erfc, which is nearly a parabola."""
    if p == 0:
        return math.inf
    x = math.sqrt(-math.log(p))
    for _ in range(NEWTON_STEPS):
        scaled = erfcx(x)
        x += (math.log(scaled) - float(fma_double(x, x, math.log(p)))) * scaled * ROOT_PI / 2
    return x


@compiled
def erfinv(y: float) -> float:
    return erfinv_near_zero(y) if abs(y) <= 0.5 else math.copysign(erfcinv_in_tail(1 - abs(y)), y)


@compiled
def erfcinv(p: float) -> float:
    return erfcinv_in_tail(p) if p < 0.5 else erfinv(1 - p)


@compiled
def normcdf(x: float) -> float:
    t = -x * ROOT_HALF
    if not 1 < t < 28:
        return math.erfc(t) / 2
    t_error = float(fma_double(-x, ROOT_HALF, -t)) - x * ROOT_HALF_ERROR  # the tail magnifies it
    return math.erfc(t) / 2 * (1 - 2 * t * t_error)


@compiled
def rhypot(a: float, b: float) -> float:
    scale = 0.5 if abs(a) > 1 else 1.0  # or the length may overflow
    return scale / math.hypot(scale * a, scale * b)


@compiled
def remainder(a: float, b: float) -> float:
    """What is left over from the nearest multiple of `b`, or from the even one of two."""
    size = abs(b)
    rest = float(np.fmod(abs(a), 2 * size))
    if 2 * rest > size or rest > size:
        rest -= size
        if 2 * rest >= size:
            rest -= size
    return math.copysign(1.0, a) * rest
