"""What each arithmetic instruction computes for one thread."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course.simulator.engine.native import (
    count_ones,
    fma_double,
    fma_float,
    inlined,
    leading_zeros,
    reverse_bits,
)
from course.simulator.engine.numbers import (
    flushed,
    high_product,
    low_bits,
    permute,
    quotient,
    shift_in_zeros,
    shuffle_partner,
    smaller,
    width,
)

Table = dict[str, Callable[..., Any]]

ANY_TYPE: Table = {
    "mov": lambda a: a,
    "selp": lambda a, b, chosen: a if chosen else b,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "neg": lambda a: -a,
    "abs": lambda a: abs(a),
    "setp.eq": lambda a, b: a == b,
    "setp.ne": lambda a, b: (a < b) | (a > b),
    "setp.lt": lambda a, b: a < b,
    "setp.le": lambda a, b: a <= b,
    "setp.gt": lambda a, b: a > b,
    "setp.ge": lambda a, b: a >= b,
    "exch": lambda old, b: b,
}

# Not PTX: the steps that larger instructions are made of.
PIECES: Table = {
    "join": lambda low, high, bits: low & low_bits(bits) | high << bits,
    "tf32": lambda a: a + (0x1000 if a >> 23 & 255 != 255 else 0) & ~0x1FFF,  # ties go outwards
    "partner": lambda lane, operand, control, mode: shuffle_partner(lane, operand, control, mode),
    # These follow values that were never set. A mark is 0, or says where such a value came from.
    "mark.any": lambda a, b, c, d: max(a, b, c, d),
    "mark.selp": lambda a, b, chosen, mark: max(a if chosen else b, mark),
    "mark.and": lambda a, b, ma, mb: max(ma if b or mb else 0, mb if a or ma else 0),
    "mark.or": lambda a, b, ma, mb: max(ma if mb or not b else 0, mb if ma or not a else 0),
}

# The library computes these in double and rounds once. A GPU may differ in the last bits.
LIBRARY: Table = {
    **{
        name: (lambda function: lambda a: function(a))(getattr(math, name))
        for name in [
            "exp",
            "expm1",
            "log",
            "log2",
            "log10",
            "log1p",
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "tanh",
            "asinh",
            "acosh",
            "atanh",
            "erf",
            "erfc",
            "lgamma",
        ]
    },
    "exp2": lambda a: np.exp2(a),
    "exp10": lambda a: 10.0**a,
    "tgamma": lambda a: math.gamma(a),
    "cbrt": lambda a: np.cbrt(a),
    "rsqrt": lambda a: 1 / math.sqrt(a),
    "pow": lambda a, b: a**b,
    "atan2": lambda a, b: math.atan2(a, b),
    "hypot": lambda a, b: math.hypot(a, b),
    "fmod": lambda a, b: np.fmod(a, b),
}


def integer_formulas(kind: str) -> Table:
    bits, signed = width(kind), kind[0] == "s"

    def extract(a: int, start: int, length: int) -> int:
        start, length = start & 255, length & 255
        if not signed or length == 0:
            return int(shift_in_zeros(a, start) & low_bits(length))
        spare = max(64 - length, 0)
        return a >> min(start, 63) << spare >> spare

    def insert(a: int, b: int, start: int, length: int) -> int:
        field = low_bits(length & 255) << (start & 255) if start & 255 < bits else 0
        return b & ~field | a << (start & 63) & field

    table: Table = {
        "mul.lo": lambda a, b: a * b,
        "mul.wide": lambda a, b: a * b,
        "mul.hi": lambda a, b: a * b >> bits,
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
        "brev": lambda a: shift_in_zeros(reverse_bits(a), 64 - bits),
        "bfe": extract,
        "bfi": insert,
        "prmt": lambda a, b, selector: permute(a, b, selector),
        "shf.l.wrap": lambda a, b, n: (b << 32 | a) << (n & 31) >> 32,
        "shf.r.wrap": lambda a, b, n: (b << 32 | a) >> (n & 31),
        "shf.l.clamp": lambda a, b, n: (b << 32 | a) << min(n, 32) >> 32,
        "shf.r.clamp": lambda a, b, n: (b << 32 | a) >> min(n, 32),
        "cas": lambda old, expected, new: new if old == expected else old,
        "inc": lambda old, limit: 0 if old >= limit else old + 1,
        "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
    }
    if kind == "u64":
        table["div"] = lambda a, b: a // b if b else ~b
        table["rem"] = lambda a, b: a % b if b else ~b
        table["mul.hi"] = lambda a, b: high_product(a, b)
    if kind == "s64":
        table["mul.hi"] = lambda a, b: high_product(a, b) - (a >> 63 & b) - (b >> 63 & a)
    return table


def float_formulas(kind: str) -> Table:
    fma = fma_float if kind == "f32" else fma_double
    return {
        "mul": lambda a, b: a * b,
        "fma": lambda a, b, c: fma(a, b, c),
        "div": lambda a, b: a / b,
        "rcp": lambda a: np.float32(1) / a,
        "sqrt": lambda a: np.sqrt(a),
        "min": lambda a, b: smaller(a, b),
        "max": lambda a, b: -smaller(-a, -b),
        "copysign": lambda sign, a: math.copysign(a, sign),
        "sat": lambda a: min(a, 1) if a > 0 else 0,
        "ftz": lambda a: flushed(a),
        "add.ftz": lambda a, b: flushed(flushed(a) + flushed(b)),
        "setp.equ": lambda a, b: not (a < b or a > b),
        "setp.neu": lambda a, b: a != b,
        "setp.ltu": lambda a, b: not a >= b,
        "setp.leu": lambda a, b: not a > b,
        "setp.gtu": lambda a, b: not a <= b,
        "setp.geu": lambda a, b: not a < b,
        "setp.num": lambda a, b: a == a and b == b,
        "setp.nan": lambda a, b: a != a or b != b,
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
    top_bit = -(1 << bits - 1)
    largest, for_nan = ~top_bit if signed else -1, top_bit if 64 in (bits, width(source)) else 0

    def convert(a: Any) -> Any:
        if not a < end:
            return largest if a >= end else for_nan
        return np.int64(max(a, low)) if signed else np.int64(np.uint64(max(a, low)))

    return convert


def formula(name: str, result: str, source: str) -> Callable[..., Any] | None:
    if name == "clamp":
        return clamp(result, source)
    typed = float_formulas(source) if source[0] == "f" else integer_formulas(source)
    return typed.get(name) or ANY_TYPE.get(name) or PIECES.get(name)
