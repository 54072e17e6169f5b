"""How each PTX type is held in a 64-bit register, and the arithmetic that Python lacks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course.blas.datatypes import DATA_TYPES
from course.simulator.engine.native import as_double, as_float, double_bits, float_bits, inlined

Number = Any

# A floating-point number is a sign bit, then an exponent plus a bias, then a fraction.
HALF_FRACTION_BITS, HALF_EXPONENT_BITS, HALF_BIAS = 10, 5, 15
BFLOAT_FRACTION_BITS = 7  # a bfloat16 is the first half of a float
FLOAT_FRACTION_BITS, FLOAT_EXPONENT_BITS, FLOAT_BIAS = 23, 8, 127
DOUBLE_FRACTION_BITS, DOUBLE_EXPONENT_BITS, DOUBLE_BIAS = 52, 11, 1023
HALF_MIN_EXPONENT, FLOAT_MIN_EXPONENT = -14, -126  # smaller numbers are subnormal
HALF_SIGN, HALF_INFINITY = 0x8000, 0x7C00
HALF_NAN, FLOAT_NAN = 0x7FFF, 0x7FFFFFFF  # a GPU has one NaN for all results of each size
TF32_IGNORED = (1 << 13) - 1  # TF32 is a float whose last 13 bits are ignored

ROUNDINGS = ("rz", "rn", "rp", "rm")  # PTX's names, in the order of LLVM's numbers
TO_NEAREST = ROUNDINGS.index("rn")

SHUFFLE_MODES = ("up", "down", "bfly", "idx")
UP, DOWN, BUTTERFLY, INDEX = range(len(SHUFFLE_MODES))


@inlined
def low_bits(count: int) -> int:
    """A mask of the lowest `count` bits."""
    return (1 << count) - 1 if count < 64 else -1


@inlined
def bit_field(bits: int, start: int, length: int) -> int:
    return (bits >> start) & ((1 << length) - 1)


@inlined
def double_exponent(value: float) -> int:
    return bit_field(double_bits(value), DOUBLE_FRACTION_BITS, DOUBLE_EXPONENT_BITS) - DOUBLE_BIAS


@inlined
def power_of_two(exponent: int) -> float:
    return float(as_double((exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS))


@inlined
def from_half(register: int) -> float:
    fraction = bit_field(register, 0, HALF_FRACTION_BITS)
    biased = bit_field(register, HALF_FRACTION_BITS, HALF_EXPONENT_BITS)
    if biased == low_bits(HALF_EXPONENT_BITS):
        size = math.nan if fraction else math.inf
    elif biased == 0:  # subnormal
        size = fraction * power_of_two(HALF_MIN_EXPONENT - HALF_FRACTION_BITS)
    else:
        leading_one = 1 << HALF_FRACTION_BITS
        size = (leading_one + fraction) * power_of_two(biased - HALF_BIAS - HALF_FRACTION_BITS)
    return -size if register & HALF_SIGN else size


@inlined
def from_bfloat(register: int) -> float:
    return float(np.float64(as_float(np.uint32(register << 16))))


@inlined
def to_16_bits(value: float, fraction_bits: int, bias: int) -> int:
    """It rounds as the processor is set to, which is usually to nearest with ties to even."""
    if math.isnan(value):
        return HALF_NAN
    sign = HALF_SIGN if math.copysign(1, value) < 0 else 0
    if math.isinf(value):
        return sign | ((2 * bias + 1) << fraction_bits)
    # This is most of the way from the largest number to the next, and anything larger rounds alike.
    limit = (2 - power_of_two(-fraction_bits - 2)) * power_of_two(bias)
    value = max(-limit, min(value, limit))
    min_exponent = 1 - bias
    exponent = max(double_exponent(value), min_exponent)
    units = abs(int(np.rint(value * power_of_two(fraction_bits - exponent))))
    # The leading one of `units`, and any carry from rounding, are added to the exponent's field.
    return sign | (((exponent - min_exponent) << fraction_bits) + units)


@inlined
def to_half(number: Number) -> int:
    return to_16_bits(np.float64(number), HALF_FRACTION_BITS, HALF_BIAS)


@inlined
def to_bfloat(number: Number) -> int:
    return to_16_bits(np.float64(number), BFLOAT_FRACTION_BITS, FLOAT_BIAS)


@inlined
def to_float(number: Number) -> Number:
    is_nan = number != number
    return FLOAT_NAN if is_nan else np.int64(float_bits(np.float32(number)))


@inlined
def round_to_tf32(bits: int) -> int:
    """To nearest, with ties away from zero. Infinities and NaNs are only cut."""
    if bit_field(bits, FLOAT_FRACTION_BITS, FLOAT_EXPONENT_BITS) != low_bits(FLOAT_EXPONENT_BITS):
        bits += (TF32_IGNORED + 1) // 2
    return bits & ~TF32_IGNORED


@inlined
def from_double(number: float) -> Number:
    """Only this conversion keeps the bits of a NaN."""
    return np.int64(float_bits(np.float32(number)))


def narrow(kind: Any) -> Callable[[Number], Number]:
    return inlined(lambda x: np.int64(kind(x)))


INTEGERS = {row.ptx: narrow(row.dtype.type) for row in DATA_TYPES if row.is_integer}
INTEGERS |= {f"b{bits}": INTEGERS[f"u{bits}"] for bits in (8, 16, 32, 64)}  # untyped bits
INTEGERS["pred"] = inlined(lambda x: 1 if x else 0)

# Narrow integers widen to int64, and 16-bit floats to double, where their arithmetic is exact.
DECODE: dict[str, Callable[[Number], Number]] = INTEGERS | {
    "u64": inlined(lambda x: np.uint64(x)),
    "f16": from_half,
    "bf16": from_bfloat,
    "f32": inlined(lambda x: as_float(np.uint32(x))),
    "f64": inlined(lambda x: as_double(x)),
}
ENCODE: dict[str, Callable[[Number], Number]] = INTEGERS | {
    "f16": to_half,
    "bf16": to_bfloat,
    "f32": to_float,
    "f64": inlined(lambda x: double_bits(np.float64(x))),
}


def width(kind: str) -> int:
    """The bits in a PTX type."""
    return 1 if kind == "pred" else int(kind.removeprefix("bf").lstrip("bsuf"))


def is_float(kind: str) -> bool:
    return kind.startswith(("f", "bf"))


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
    a_low, a_high = np.int64(a) & low_bits(32), shift_in_zeros(a, 32)
    b_low, b_high = np.int64(b) & low_bits(32), shift_in_zeros(b, 32)
    middle = a_high * b_low + shift_in_zeros(a_low * b_low, 32)
    carry = shift_in_zeros(a_low * b_high + (middle & low_bits(32)), 32)
    return a_high * b_high + shift_in_zeros(middle, 32) + carry


@inlined
def permute(a: int, b: int, selector: int) -> int:
    """Pick four of the eight bytes of `b` and `a`. Each has four bits of the selector."""
    result = 0
    for place in range(4):
        index = bit_field(selector, 4 * place, 3)
        wants_sign = bit_field(selector, 4 * place + 3, 1)
        byte = bit_field((b << 32) | a, 8 * index, 8)
        if wants_sign:
            byte = 0xFF if byte >= 0x80 else 0
        result |= byte << (8 * place)
    return result


@inlined
def byte_of(word: int, index: int, is_signed: bool) -> int:
    byte = bit_field(word, 8 * index, 8)
    return byte - 256 if is_signed and byte >= 128 else byte


@inlined
def dot_of_bytes(a: int, b: int, is_a_signed: bool, is_b_signed: bool) -> int:
    total = 0
    for index in range(4):
        total += byte_of(a, index, is_a_signed) * byte_of(b, index, is_b_signed)
    return total


@inlined
def look_up_bits(a: int, b: int, c: int, table: int) -> int:
    """At each place, the bits of `a`, `b` and `c` make a number, which picks a bit of the table."""
    result = 0
    for entry in range(8):
        if bit_field(table, entry, 1):
            result |= (a if entry & 4 else ~a) & (b if entry & 2 else ~b) & (c if entry & 1 else ~c)
    return result


@inlined
def sum_to_odd(a: float, b: float) -> float:
    """An inexact sum gets an odd last bit, so that rounding it again cannot take it for a tie."""
    total = a + b
    b_taken = total - a
    lost = (a - (total - b_taken)) + (b - b_taken)
    bits = double_bits(total)
    if lost != 0 and math.isfinite(total) and bits % 2 == 0:
        bits += 1 if (lost > 0) == (total > 0) else -1
    return float(as_double(bits))


@inlined
def shuffle_partner(lane: int, operand: int, control: int, mode: int) -> int:
    """The lane that `lane` reads from, or -1 if there is none.

    A warp may be cut into segments. `control` says which bits of a lane name its segment, and
    how far into the segment a partner may be.
    """
    operand = bit_field(operand, 0, 5)
    bound, segment_bits = bit_field(control, 0, 5), bit_field(control, 8, 5)
    segment_start = lane & segment_bits
    limit = segment_start | (bound & ~segment_bits)
    if mode == UP:
        return lane - operand if lane - operand >= limit else -1
    if mode == DOWN:
        partner = lane + operand
    elif mode == BUTTERFLY:
        partner = lane ^ operand
    else:
        partner = segment_start | (operand & ~segment_bits)
    return partner if partner <= limit else -1


@inlined
def flushed(x: Number) -> Number:
    """Subnormal floats become zero."""
    return x * np.float32(0) if abs(x) < 2.0**FLOAT_MIN_EXPONENT else x


@inlined
def smaller(a: Number, b: Number) -> Number:
    """Prefers a number to NaN, and -0 to +0."""
    return a if math.isnan(b) or a < b or (a == b and math.copysign(1, a) < 0) else b
