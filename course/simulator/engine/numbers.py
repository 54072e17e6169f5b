"""How each PTX type is held in a 64-bit register, and the arithmetic that Python lacks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course.simulator.engine.native import as_double, as_float, double_bits, float_bits, inlined

Number = Any


@inlined
def from_half(register: int) -> float:
    exponent, fraction = register >> 10 & 31, register & 1023
    if exponent == 31:
        size = math.nan if fraction else math.inf
    elif exponent == 0:
        size = fraction * 2.0**-24
    else:
        size = as_double((exponent + 1008) << 52 | fraction << 42)
    return -size if register & 0x8000 else size


@inlined
def to_half(number: Number) -> int:
    """Round to nearest, ties to even."""
    bits: int = double_bits(np.float64(number))
    sign, size = bits >> 48 & 0x8000, abs(np.float64(number))
    if not size < 65520:
        return sign | 0x7C00 if size > 0 else 0x7FFF
    exponent = max((bits >> 52 & 2047) - 1023, -14)
    steps = int(np.rint(size * as_double((1033 - exponent) << 52)))  # of 2 ** (exponent - 10)
    return sign | ((exponent + 14) << 10) + steps


@inlined
def to_float(number: Number) -> Number:
    # A GPU has one NaN for all float results.
    return np.int64(float_bits(np.float32(number))) if number == number else 0x7FFFFFFF


@inlined
def from_double(number: float) -> Number:
    """Only this conversion keeps the bits of a NaN."""
    return np.int64(float_bits(np.float32(number)))


def narrow(kind: Any) -> Callable[[Number], Number]:
    return inlined(lambda x: np.int64(kind(x)))


INTEGERS = {
    **{f"s{bits}": narrow(getattr(np, f"int{bits}")) for bits in (8, 16, 32, 64)},
    **{f"u{bits}": narrow(getattr(np, f"uint{bits}")) for bits in (8, 16, 32, 64)},
    "pred": inlined(lambda x: np.int64(x != 0)),
}
INTEGERS |= {f"b{bits}": INTEGERS[f"u{bits}"] for bits in (8, 16, 32, 64)}

# Narrow integers widen to int64, and halves to double, where their arithmetic is exact.
DECODE: dict[str, Callable[[Number], Number]] = INTEGERS | {
    "u64": inlined(lambda x: np.uint64(x)),
    "f16": from_half,
    "f32": inlined(lambda x: as_float(np.uint32(x))),
    "f64": inlined(lambda x: as_double(x)),
}
ENCODE: dict[str, Callable[[Number], Number]] = INTEGERS | {
    "f16": to_half,
    "f32": to_float,
    "f64": inlined(lambda x: double_bits(np.float64(x))),
}


def width(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


@inlined
def quotient(a: int, b: int) -> int:
    """Signed division, which rounds towards zero. Division by zero gives what a GPU gives."""
    if b == 0:
        return -1
    size = int(np.int64(np.uint64(abs(a)) // np.uint64(abs(b))))
    return size if (a < 0) == (b < 0) else -size


@inlined
def shift_in_zeros(a: Number, count: int) -> Number:
    return np.int64(np.uint64(a) >> np.uint64(count)) if count < 64 else 0


@inlined
def high_product(a: Number, b: Number) -> Number:
    """The top half of the 128-bit product of two unsigned numbers."""
    a_low, a_high = np.int64(a) & 0xFFFFFFFF, shift_in_zeros(a, 32)
    b_low, b_high = np.int64(b) & 0xFFFFFFFF, shift_in_zeros(b, 32)
    middle = a_high * b_low + shift_in_zeros(a_low * b_low, 32)
    carry = shift_in_zeros(a_low * b_high + (middle & 0xFFFFFFFF), 32)
    return a_high * b_high + shift_in_zeros(middle, 32) + carry


@inlined
def low_bits(count: int) -> int:
    return (1 << count) - 1 if count < 64 else -1


@inlined
def permute(a: int, b: int, selector: int) -> int:
    result = 0
    for place in range(4):
        choice = selector >> 4 * place
        byte = (b << 32 | a) >> 8 * (choice & 7) & 255
        result |= (255 * (byte >> 7) if choice & 8 else byte) << 8 * place
    return result


@inlined
def shuffle_partner(lane: int, operand: int, control: int, mode: int) -> int:
    """The lane that `lane` reads from (up, down, butterfly or index), or -1 if there is none."""
    operand, segment = operand & 31, control >> 8 & 31
    limit = lane & segment | control & 31 & ~segment
    partner = (lane - operand, lane + operand, lane ^ operand, lane & segment | operand & ~segment)
    inside = partner[mode] >= limit if mode == 0 else partner[mode] <= limit
    return partner[mode] if inside else -1


@inlined
def flushed(x: Number) -> Number:
    """Subnormal floats become zero."""
    return x * np.float32(0) if abs(x) < 2.0**-126 else x


@inlined
def smaller(a: Number, b: Number) -> Number:
    """Prefers a number to NaN, and -0 to +0."""
    return a if b != b or a < b or (a == b and math.copysign(1, a) < 0) else b
