"""What each arithmetic instruction computes for one thread."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course.simulator.engine import special
from course.simulator.engine.native import (
    count_ones,
    fma_double,
    fma_float,
    inlined,
    leading_zeros,
    reverse_bits,
)
from course.simulator.engine.numbers import (
    dot_of_bytes,
    flushed,
    high_product,
    is_float,
    look_up_bits,
    low_bits,
    permute,
    quotient,
    round_to_tf32,
    shift_in_zeros,
    shuffle_partner,
    smaller,
    sum_to_odd,
    width,
)

Table = dict[str, Callable[..., Any]]

ALL_ONES = np.uint64(2**64 - 1)  # what a GPU gives for a division by zero

ANY_TYPE: Table = {
    "mov": lambda a: a,
    "selp": lambda a, b, chosen: a if chosen else b,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "neg": lambda a: -a,
    "abs": lambda a: abs(a),
    "setp.eq": lambda a, b: a == b,
    "setp.ne": lambda a, b: (a < b) | (a > b),  # false for NaN, unlike !=
    "setp.lt": lambda a, b: a < b,
    "setp.le": lambda a, b: a <= b,
    "setp.gt": lambda a, b: a > b,
    "setp.ge": lambda a, b: a >= b,
    "exch": lambda old, b: b,
}


def mark_and(a: int, b: int, a_mark: int, b_mark: int) -> int:
    """A known 0 decides the result, whatever the other operand is."""
    if (a == 0 and not a_mark) or (b == 0 and not b_mark):
        return 0
    return max(a_mark, b_mark)


def mark_or(a: int, b: int, a_mark: int, b_mark: int) -> int:
    """A predicate that is known to be true decides the result, whatever the other one is."""
    if (a != 0 and not a_mark) or (b != 0 and not b_mark):
        return 0
    return max(a_mark, b_mark)


# Not PTX: the steps that larger instructions are made of.
PIECES: Table = {
    "join": lambda low, high, bits: (low & low_bits(bits)) | (high << bits),
    "dp4a": lambda a, b, is_a_signed, is_b_signed: dot_of_bytes(a, b, is_a_signed, is_b_signed),
    "tf32": lambda a: round_to_tf32(a),
    "partner": lambda lane, operand, control, mode: shuffle_partner(lane, operand, control, mode),
    # These follow values that were never set. A mark is 0, or says where such a value came from.
    "mark.any": lambda a, b, c, d: max(a, b, c, d),
    "mark.selp": lambda a_mark, b_mark, chosen, mark: max(a_mark if chosen else b_mark, mark),
    "mark.and": mark_and,
    "mark.or": mark_or,
}

IN_PYTHON = (
    *("exp", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc", "lgamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)


def from_math(name: str) -> Callable[..., Any]:
    """Numba compiles only functions that are written in Python, so a built-in needs a wrapper."""
    function = getattr(math, name)
    return lambda a: function(a)


# The library computes these in double and rounds once. A GPU may differ in the last bits.
LIBRARY: Table = {
    **{name: from_math(name) for name in IN_PYTHON},
    "exp2": lambda a: np.exp2(a),
    "exp10": lambda a: 10.0**a,
    "tgamma": lambda a: math.gamma(a),
    "cbrt": lambda a: np.cbrt(a),
    "rsqrt": lambda a: 1 / math.sqrt(a),
    "pow": lambda a, b: a**b,
    "atan2": lambda a, b: math.atan2(a, b),
    "hypot": lambda a, b: math.hypot(a, b),
    "fmod": lambda a, b: np.fmod(a, b),
    "remainder": lambda a, b: special.remainder(a, b),
    "sinpi": lambda a: special.sinpi(a),
    "cospi": lambda a: special.cospi(a),
    "erfcx": lambda a: special.erfcx(a),
    "erfinv": lambda a: special.erfinv(a),
    "erfcinv": lambda a: special.erfcinv(a),
    "normcdf": lambda a: special.normcdf(a),
    "normcdfinv": lambda a: -math.sqrt(2) * special.erfcinv(2 * a) + 0.0,
    "rcbrt": lambda a: 1 / np.cbrt(a),
    "rhypot": lambda a, b: special.rhypot(a, b),
}


def signed_high_product(a: int, b: int) -> Any:
    """Read as unsigned, a negative factor is 2**64 too large, which adds the other to the top half."""
    return high_product(a, b) - (b if a < 0 else 0) - (a if b < 0 else 0)


def integer_formulas(kind: str) -> Table:
    bits, signed = width(kind), kind[0] == "s"

    def extract(a: int, start: int, length: int) -> int:
        start, length = start % 256, length % 256  # PTX reads one byte of each
        if not signed or length == 0:
            return int(shift_in_zeros(a, start) & low_bits(length))
        spare = max(64 - length, 0)  # shifting up and back by this much extends the sign
        return ((a >> min(start, 63)) << spare) >> spare

    def insert(a: int, b: int, start: int, length: int) -> int:
        start, length = start % 256, length % 256
        if start >= bits:
            return b
        field = low_bits(length) << start
        return (b & ~field) | ((a << start) & field)

    table: Table = {
        "mul.lo": lambda a, b: a * b,
        "mul.wide": lambda a, b: a * b,
        "mul.hi": lambda a, b: (a * b) >> bits,
        "mad.lo": lambda a, b, c: a * b + c,
        "mad.wide": lambda a, b, c: a * b + c,
        "div": lambda a, b: quotient(a, b),
        "rem": lambda a, b: a - b * quotient(a, b) if b else -1,
        "min": lambda a, b: min(a, b),
        "max": lambda a, b: max(a, b),
        "and": lambda a, b: a & b,
        "or": lambda a, b: a | b,
        "xor": lambda a, b: a ^ b,
        "not": (lambda a: a ^ 1) if kind == "pred" else (lambda a: ~a),
        "shl": lambda a, count: a << count if count < bits else 0,
        "shr": (lambda a, n: a >> min(n, 63)) if signed else (lambda a, n: shift_in_zeros(a, n)),
        "popc": lambda a: count_ones(a),
        "clz": lambda a: leading_zeros(a) - (64 - bits),
        "bfind": lambda a: 63 - leading_zeros(~a if signed and a < 0 else a),
        "lop3": lambda a, b, c, table: look_up_bits(a, b, c, table),
        "brev": lambda a: shift_in_zeros(reverse_bits(a), 64 - bits),
        "bfe": extract,
        "bfi": insert,
        "prmt": lambda a, b, selector: permute(a, b, selector),
        # Funnel shifts, of `b` and `a` joined into one number.
        "shf.l.wrap": lambda a, b, n: ((b << 32 | a) << (n % 32)) >> 32,
        "shf.r.wrap": lambda a, b, n: (b << 32 | a) >> (n % 32),
        "shf.l.clamp": lambda a, b, n: ((b << 32 | a) << min(n, 32)) >> 32,
        "shf.r.clamp": lambda a, b, n: (b << 32 | a) >> min(n, 32),
        "cas": lambda old, expected, new: new if old == expected else old,
        "inc": lambda old, limit: 0 if old >= limit else old + 1,
        "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
    }
    if kind == "u64":
        table["div"] = lambda a, b: a // b if b else ALL_ONES
        table["rem"] = lambda a, b: a % b if b else ALL_ONES
        table["mul.hi"] = lambda a, b: high_product(a, b)
    if kind == "s64":
        table["mul.hi"] = signed_high_product
    return table


@inlined
def fma_of_bfloats(a: float, b: float, c: float) -> float:
    return sum_to_odd(a * b, c)


def float_formulas(kind: str) -> Table:
    fma = {"f32": fma_float, "bf16": fma_of_bfloats}.get(kind, fma_double)
    return {
        "mul": lambda a, b: a * b,
        "fma": lambda a, b, c: fma(a, b, c),
        "div": lambda a, b: a / b,
        "rcp": lambda a: np.float32(1) / a,
        "sqrt": lambda a: np.sqrt(a),
        "min": lambda a, b: smaller(a, b),
        "max": lambda a, b: -smaller(-a, -b),
        "min.NaN": lambda a, b: a + b if math.isnan(a) or math.isnan(b) else smaller(a, b),
        "max.NaN": lambda a, b: a + b if math.isnan(a) or math.isnan(b) else -smaller(-a, -b),
        "copysign": lambda sign, a: math.copysign(a, sign),
        "sat": lambda a: min(a, 1) if a > 0 else 0,
        "ftz": lambda a: flushed(a),
        "add.ftz": lambda a, b: flushed(flushed(a) + flushed(b)),
        # The u is for unordered: these are true where an operand is NaN.
        "setp.equ": lambda a, b: not (a < b or a > b),
        "setp.neu": lambda a, b: a != b,
        "setp.ltu": lambda a, b: not a >= b,
        "setp.leu": lambda a, b: not a > b,
        "setp.gtu": lambda a, b: not a <= b,
        "setp.geu": lambda a, b: not a < b,
        "setp.num": lambda a, b: not (math.isnan(a) or math.isnan(b)),
        "setp.nan": lambda a, b: math.isnan(a) or math.isnan(b),
        # Round to an integer: to nearest, and towards zero, minus infinity and plus infinity.
        "rni": lambda a: np.rint(a),
        "rzi": lambda a: np.trunc(a),
        "rmi": lambda a: np.floor(a),
        "rpi": lambda a: np.ceil(a),
        **{f"library.{name}": in_double(formula) for name, formula in LIBRARY.items()},
    }


def in_double(formula: Callable[..., Any]) -> Callable[..., Any]:
    exact = LIBRARY_CODE[formula]
    if formula.__code__.co_argcount == 1:
        return lambda a: exact(np.float64(a))
    return lambda a, b: exact(np.float64(a), np.float64(b))


LIBRARY_CODE = {formula: inlined(formula) for formula in LIBRARY.values()}


def clamp(result: str, source: str) -> Callable[..., Any]:
    """From a whole float to an integer: out-of-range values saturate."""
    bits, signed = width(result), result[0] == "s"
    low, end = (-(2.0 ** (bits - 1)), 2.0 ** (bits - 1)) if signed else (0.0, 2.0**bits)
    largest = 2 ** (bits - 1) - 1 if signed else -1  # -1 has every bit set
    # Where either type has 64 bits, a GPU turns NaN into the top bit alone.
    for_nan = -(2 ** (bits - 1)) if 64 in (bits, width(source)) else 0

    def convert(a: Any) -> Any:
        if math.isnan(a):
            return for_nan
        if a >= end:
            return largest
        return np.int64(max(a, low)) if signed else np.int64(np.uint64(max(a, low)))

    return convert


def formula(name: str, result: str, source: str) -> Callable[..., Any] | None:
    if name == "clamp":
        return clamp(result, source)
    typed = float_formulas(source) if is_float(source) else integer_formulas(source)
    return typed.get(name) or ANY_TYPE.get(name) or PIECES.get(name)
