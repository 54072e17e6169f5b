"""The tensor core, and what feeds it. A whole warp runs each of them as one."""

import math

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.background import is_copying
from course.simulator.engine.native import (
    active_warps,
    as_double,
    as_float,
    compiled,
    double_bits,
    doubles_at,
    fma_double,
    inlined,
    longs_at,
    report,
    row,
)
from course.simulator.engine.numbers import (
    FLOAT_FRACTION_BITS,
    FLOAT_MIN_EXPONENT,
    HALF_MIN_EXPONENT,
    HALF_SIGN,
    TF32_IGNORED,
    bit_field,
    dot_of_bytes,
    double_exponent,
    from_bfloat,
    from_half,
    power_of_two,
    to_float,
    to_half,
)
from course.simulator.engine.state import NOTHING, WARP_SIZE, Instruction, Machine

FORMATS = ("f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32")  # of an mma's operands
F16, BF16, TF32, F32, F64, S8, U8, S32 = range(len(FORMATS))
INT_MIN, INT_MAX = -(2**31), 2**31 - 1

KEPT_BITS = 25  # below the largest term's leading bit, as on an H100
FLOOR = -133  # the lowest that this leading bit is taken to be
ABSENT = -1000  # the exponent of a zero, which never decides the alignment
C_REGISTERS, B_REGISTERS, A_REGISTERS = 0, 4, 6  # where each operand starts among the sources

# An mma of 16-bit or TF32 factors works in the scratch memory. It holds A's rows and then B's
# columns, each MAX_K long; then the exponents of the same elements. Any mma's results follow.
ROWS, COLUMNS, MAX_K = 16, 8, 16
EXPONENTS_OFFSET = (ROWS + COLUMNS) * MAX_K * state.WORD_BYTES
SUMS_OFFSET = 2 * EXPONENTS_OFFSET


@compiled
def is_whole(machine: Machine, ins: Instruction, warp: int) -> bool:
    """Are all 32 lanes here? Some but not all is a finding."""
    active = row(machine, state.ACTIVE)
    first_here = first_absent = -1
    for thread in range(warp, warp + WARP_SIZE):
        if active[thread] and first_here < 0:
            first_here = thread
        if not active[thread] and first_absent < 0:
            first_absent = thread
    if first_here >= 0 and first_absent >= 0:
        report(machine, ins.site, state.PART_OF_WARP, first_here, NOTHING, first_absent, NOTHING)
    return first_absent < 0


def agree(machine: Machine, ins: Instruction) -> None:
    """A warp loads or stores a fragment together, so all its lanes must give the same operands."""
    address, stride = row(machine, ins.sources[0]), row(machine, ins.sources[1])
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        for thread in range(warp, warp + WARP_SIZE):
            if address[thread] != address[warp] or stride[thread] != stride[warp]:
                report(machine, ins.site, state.LANES_DIFFER, thread, NOTHING, warp, NOTHING)
                break


def transpose(machine: Machine, ins: Instruction) -> None:
    """Of an 8 x 8 matrix of 16-bit elements. Lane 4r + p has pair p of row r."""
    source, result = row(machine, ins.sources[0]), row(machine, ins.results[0])
    pairs = longs_at(machine.scratch)
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        for lane in range(WARP_SIZE):
            line, column = lane % 4 * 2, lane // 4  # of its first element, before
            holder, start = warp + 4 * line + column // 2, 16 * (column % 2)
            low, high = (
                bit_field(source[holder], start, 16),
                bit_field(source[holder + 4], start, 16),
            )
            pairs[lane] = low | (high << 16)
        for lane in range(WARP_SIZE):
            result[warp + lane] = pairs[lane]


def deal_rows(machine: Machine, ins: Instruction) -> None:
    """Lane 8i + r has read row r of matrix i. Give each lane its two elements of each matrix."""
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        for matrix in range(ins.matrices):
            result = row(machine, ins.results[matrix])
            first_reader = warp + 8 * matrix
            for lane in range(WARP_SIZE):
                pair = 0
                for half in range(2):
                    line, column = lane // 4, lane % 4 * 2 + half
                    if ins.transposed:
                        line, column = column, line
                    word = row(machine, ins.sources[column // 2])[first_reader + line]
                    element = bit_field(word, 16 * (column % 2), 16)
                    pair |= element << (16 * half)
                result[warp + lane] = pair


@inlined
def exponent_of(value: float, lowest: int) -> int:
    """As the format stores it, so a subnormal has the `lowest`."""
    return max(double_exponent(value), lowest) if value else ABSENT


@inlined
def decode(bits: int, format_: int) -> float:
    if format_ == F16:
        return from_half(bits)
    if format_ == BF16:
        return from_bfloat(bits)
    return float(np.float64(as_float(np.uint32(bits & ~TF32_IGNORED if format_ == TF32 else bits))))


@inlined
def min_exponent(format_: int) -> int:
    return HALF_MIN_EXPONENT if format_ == F16 else FLOAT_MIN_EXPONENT


@compiled
def unpack(machine: Machine, ins: Instruction, warp: int) -> None:
    """Put the elements of A and B, which are spread over the warp, into the scratch memory.

    One register, across the warp, holds 8 rows of A or 8 columns of B. Each has 4 lanes.
    """
    values = doubles_at(machine.scratch)
    exponents = longs_at(machine.scratch + EXPONENTS_OFFSET)
    format_ = ins.a_format
    per_register, lowest = 1 if format_ == TF32 else 2, min_exponent(format_)
    for part in range(ins.k // (4 * per_register)):
        for third in range(3):  # A's upper half, A's lower half, and B
            source = A_REGISTERS + 2 * part + third if third < 2 else B_REGISTERS + part
            register = row(machine, ins.sources[source])
            for lane in range(WARP_SIZE):
                line = 8 * third + lane // 4
                start = line * MAX_K + (4 * part + lane % 4) * per_register
                for index in range(per_register):
                    value = decode(register[warp + lane] >> (16 * index), format_)
                    values[start + index] = value
                    exponents[start + index] = exponent_of(value, lowest)


@inlined
def towards_zero(value: float) -> float:
    """Cut a double down to a float's precision."""
    exponent = max(double_exponent(value), FLOAT_MIN_EXPONENT)
    last_bit = power_of_two(exponent - FLOAT_FRACTION_BITS)
    return float(np.trunc(value / last_bit) * last_bit) + 0.0  # which turns -0 into +0


@compiled
def dot(machine: Machine, ins: Instruction, line: int, column: int, addend: float) -> float:
    """The products are exact. All terms are cut off at the same bit, and added."""
    values = doubles_at(machine.scratch)
    exponents = longs_at(machine.scratch + EXPONENTS_OFFSET)
    a_start, b_start, k = line * MAX_K, (ROWS + column) * MAX_K, ins.k
    top, plain_sum = max(exponent_of(addend, min_exponent(ins.sum_format)), FLOOR), addend
    for term in range(k):
        top = max(top, exponents[a_start + term] + exponents[b_start + term])
        plain_sum += values[a_start + term] * values[b_start + term]
    if not math.isfinite(plain_sum):
        return plain_sum
    scale = power_of_two(KEPT_BITS - top)
    total = np.trunc(addend * scale)
    for term in range(k):
        total += np.trunc(values[a_start + term] * values[b_start + term] * scale)
    return float(total / scale)


@inlined
def float_element(machine: Machine, ins: Instruction, line: int, column: int, c: int) -> int:
    """A half is rounded to nearest, and a float towards zero. Neither is ever -0."""
    total = dot(machine, ins, line, column, decode(c, ins.sum_format))
    if ins.sum_format == F16:
        bits = to_half(total)
        return 0 if bits == HALF_SIGN else bits
    return int(to_float(towards_zero(total) if math.isfinite(total) else total))


@compiled
def integer_element(
    machine: Machine, ins: Instruction, warp: int, line: int, column: int, c: int
) -> int:
    total = int(np.int64(np.int32(c)))
    for part in range(ins.k // 16):
        a = row(machine, ins.sources[A_REGISTERS + 2 * part + line // 8])
        b = row(machine, ins.sources[B_REGISTERS + part])
        for lane in range(warp, warp + 4):
            a_bytes, b_bytes = a[lane + line % 8 * 4], b[lane + column * 4]
            total += dot_of_bytes(a_bytes, b_bytes, ins.a_format == S8, ins.b_format == S8)
    return max(INT_MIN, min(total, INT_MAX)) if ins.saturates else total


@compiled
def double_element(
    machine: Machine, ins: Instruction, warp: int, line: int, column: int, c: int
) -> int:
    """Ordinary fused multiply-adds, in order."""
    a, b = row(machine, ins.sources[A_REGISTERS]), row(machine, ins.sources[B_REGISTERS])
    total = as_double(c)
    for lane in range(warp, warp + 4):
        total = fma_double(as_double(a[lane + line * 4]), as_double(b[lane + column * 4]), total)
    return int(double_bits(total))


def mma(machine: Machine, ins: Instruction) -> None:
    """An m x 8 fragment of D = A * B + C. For each 8 rows, a lane has two elements of C and of D."""
    overlapped = is_copying(machine)
    sums = longs_at(machine.scratch + SUMS_OFFSET)  # a result may share a register with an operand
    elements = ins.m // 4
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        if ins.sum_format == F16 or ins.sum_format == F32:
            unpack(machine, ins, warp)
        machine.work += ins.m * COLUMNS * ins.k
        ins.products += 1
        if overlapped:
            ins.overlapped_products += 1
        for element in range(elements):
            addends = row(machine, ins.sources[C_REGISTERS + element])
            for lane in range(WARP_SIZE):
                line, column = lane // 4 + element // 2 * 8, lane % 4 * 2 + element % 2
                c = addends[warp + lane]
                if ins.sum_format == S32:
                    d = integer_element(machine, ins, warp, line, column, c)
                elif ins.sum_format == F64:
                    d = double_element(machine, ins, warp, line, column, c)
                else:
                    d = float_element(machine, ins, line, column, c)
                sums[element * WARP_SIZE + lane] = d
        for element in range(elements):
            result = row(machine, ins.results[element])
            for lane in range(WARP_SIZE):
                result[warp + lane] = sums[element * WARP_SIZE + lane]
