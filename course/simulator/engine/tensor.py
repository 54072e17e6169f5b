"""The tensor core, and what feeds it. A whole warp runs each of them as one."""

import math
from typing import Any

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.background import is_copying
from course.simulator.engine.lanes import (
    Lanes,
    as_doubles,
    as_floats,
    ballot,
    float_to_double,
    float_to_int,
    fma_doubles,
    int_to_double,
    int_to_float,
    int_to_long,
    lane_numbers,
    long_to_int,
    maximum,
    minimum,
    read,
    reader,
    where,
    write,
)
from course.simulator.engine.native import (
    active_warps,
    as_double,
    compiled,
    doubles_at,
    inlined,
    longs_at,
    report,
    row,
    view,
)
from course.simulator.engine.numbers import (
    DOUBLE_BIAS,
    DOUBLE_FRACTION_BITS,
    FLOAT_BIAS,
    FLOAT_EXPONENT_BITS,
    FLOAT_FRACTION_BITS,
    FLOAT_MIN_EXPONENT,
    HALF_EXPONENT_BITS,
    HALF_SIGN,
    TF32_IGNORED,
    double_exponent,
    power_of_two,
    to_float,
    to_half,
)
from course.simulator.engine.state import NOTHING, WARP_SIZE, Instruction, Machine
from course.simulator.engine.warps import ALL_LANES, lowest_lane

FORMATS = ("f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32")  # of an mma's operands
F16, BF16, TF32, F32, F64, S8, U8, S32 = range(len(FORMATS))
INT_MIN, INT_MAX = -(2**31), 2**31 - 1
LOW_HALF = 0xFFFF

KEPT_BITS = 25  # below the largest term's leading bit, as on an H100
FLOOR = -133  # the lowest that this leading bit is taken to be
ABSENT = -1000  # the exponent of a zero, which never decides the alignment
C_REGISTERS, B_REGISTERS, A_REGISTERS = 0, 4, 6  # where each operand starts among the sources

# The scratch memory holds an mma's sums, and then tables of its factors. A table has three panels:
# A's upper 8 rows, A's lower 8 rows, and B's 8 columns. A panel has 8 factors for each term.
# The terms are not in the order of k, which makes no difference to a sum of integers.
COLUMNS, MAX_K = 8, 32
PANEL = 8 * MAX_K
B_PANEL = 2
INTEGERS_OFFSET = 4 * WARP_SIZE * state.WORD_BYTES  # integer factors, or else floats' exponents
SIGNIFICANDS_OFFSET = INTEGERS_OFFSET + 3 * PANEL * np.dtype("i4").itemsize

signed_ints_at, floats_at = view("i4"), view("f4")

# In a fragment, each of 8 lines belongs to 4 lanes, and each of those has a pair of its elements.
# From a list with an entry for each line, these give a lane that of its row, or of its first column.
read_own_row = reader(lambda lane: lane // 4)
read_own_column = reader(lambda lane: lane % 4 * 2)
# The same from a register, where each line has 4 entries.
read_start_of_row = reader(lambda lane: lane // 4 * 4)
read_start_of_column = reader(lambda lane: lane % 4 * 8)
read_by_term = reader(lambda lane: lane % 8 * 4 + lane // 8)  # every line's first entry, and so on
read_mirrored = reader(lambda lane: lane % 4 * 8 + lane // 8)  # see `transposed`


@inlined
def is_whole(machine: Machine, ins: Instruction, warp: int) -> bool:
    """Are all 32 lanes here? Some but not all is a finding."""
    if machine.count == machine.stride:
        return True
    here = ballot(read(row(machine, state.ACTIVE), warp) != 0)
    if here != 0 and here != ALL_LANES:
        first_here, first_absent = warp + lowest_lane(here), warp + lowest_lane(~here)
        report(machine, ins.site, state.PART_OF_WARP, first_here, NOTHING, first_absent, NOTHING)
    return bool(here == ALL_LANES)


def agree(machine: Machine, ins: Instruction) -> None:
    """A warp loads or stores a fragment together, so all its lanes must give the same operands."""
    address, stride = row(machine, ins.sources[0]), row(machine, ins.sources[1])
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        differing = ballot(read(address, warp) != address[warp])
        differing |= ballot(read(stride, warp) != stride[warp])
        if differing:
            thread = warp + lowest_lane(differing)
            report(machine, ins.site, state.LANES_DIFFER, thread, NOTHING, warp, NOTHING)


@inlined
def transposed(pairs: Any, warp: int) -> Lanes:
    """Of an 8 x 8 matrix of 16-bit elements. Lane 4r + p has pair p of row r.

    So that lane wants element r of rows 2p and 2p + 1, which is in their pair r // 2.
    """
    shift = int_to_long(((lane_numbers() >> 2) & 1) * 16)
    low = (read_mirrored(pairs, warp) >> shift) & LOW_HALF
    high = (read_mirrored(pairs, warp + 4) >> shift) & LOW_HALF
    return low | (high << 16)


def transpose(machine: Machine, ins: Instruction) -> None:
    source, result = row(machine, ins.sources[0]), row(machine, ins.results[0])
    for warp in active_warps(machine):
        if is_whole(machine, ins, warp):
            write(result, warp, transposed(source, warp))


def deal_rows(machine: Machine, ins: Instruction) -> None:
    """Lane 8i + r has read row r of matrix i. Give each lane its two elements of each matrix."""
    own_pair = lane_numbers() & 3
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        for matrix in range(ins.matrices):
            result, first_reader = row(machine, ins.results[matrix]), warp + 8 * matrix
            pairs = read_own_row(row(machine, ins.sources[0]), first_reader)
            for pair in range(1, 4):
                words = read_own_row(row(machine, ins.sources[pair]), first_reader)
                pairs = where(own_pair == pair, words, pairs)
            write(result, warp, pairs)
            if ins.transposed:
                write(result, warp, transposed(result, warp))


@inlined
def factor_register(machine: Machine, ins: Instruction, warp: int, panel: int, part: int) -> Lanes:
    """One of those that hold the panel's lines, as 4 groups of 8: each has an entry of every line."""
    source = B_REGISTERS + part if panel == B_PANEL else A_REGISTERS + ins.m // 8 * part + panel
    return long_to_int(read_by_term(row(machine, ins.sources[source]), warp))


@inlined
def factors(table: Any, element: int, term: int) -> tuple[Lanes, Lanes]:
    """Those of A and of B that make one term of one of each lane's sums."""
    a = read_own_row(table, element // 2 * PANEL + 8 * term)
    b = read_own_column(table, B_PANEL * PANEL + 8 * term + element % 2)
    return a, b


@inlined
def take_apart(register: Lanes, format_: int, index: int) -> tuple[Lanes, Lanes]:
    """The significand and exponent of a number in the register, as its format stores them.

    The significand has the sign, and is under 2 unless it stands for an infinity or a NaN.
    """
    if format_ == F32:
        word = register
    elif format_ == TF32:
        word = register & ~TF32_IGNORED
    else:
        word = (register >> (16 * index)) << 16
    exponent_bits = HALF_EXPONENT_BITS if format_ == F16 else FLOAT_EXPONENT_BITS
    fraction_bits, highest = 31 - exponent_bits, (1 << exponent_bits) - 1
    leading_one, bias = 1 << fraction_bits, highest // 2
    biased, fraction = (word >> fraction_bits) & highest, word & (leading_one - 1)
    units = where(biased == 0, fraction, fraction + leading_one)
    size = int_to_float(units) * power_of_two(-fraction_bits)
    size = where(biased == highest, where(fraction == 0, size * math.inf, math.nan), size)
    return where(word < 0, size * -1, size), where(units == 0, ABSENT, maximum(biased, 1) - bias)


@inlined
def cut_off(significand: Lanes, exponent: Lanes, last_bit: Lanes) -> Lanes:
    """How many whole times the number holds 2 ** last_bit."""
    biased = maximum(exponent - (last_bit - FLOAT_BIAS), 0)  # which makes a tiny power zero
    return float_to_int(significand * as_floats(biased << FLOAT_FRACTION_BITS))


@inlined
def float_sum(machine: Machine, ins: Instruction, element: int, c: Lanes) -> Lanes:
    """The products are exact. All terms are cut off at the same bit, and added."""
    significands = floats_at(machine.scratch + SIGNIFICANDS_OFFSET)
    exponents = signed_ints_at(machine.scratch + INTEGERS_OFFSET)
    c_significand, c_exponent = take_apart(c, ins.sum_format, NOTHING)
    top = maximum(c_exponent, FLOOR)
    for term in range(ins.k):
        a_exponent, b_exponent = factors(exponents, element, term)
        top = maximum(top, a_exponent + b_exponent)
    last_bit = top - KEPT_BITS
    units = lane_numbers() * 0  # 16 products just fit in 32 bits, though C may not fit with them
    plain_sum = c_significand  # matters only if it is an infinity or a NaN
    for term in range(ins.k):
        a, b = factors(significands, element, term)
        a_exponent, b_exponent = factors(exponents, element, term)
        units = units + cut_off(a * b, a_exponent + b_exponent, last_bit)
        plain_sum = plain_sum + a * b
    total = int_to_double(units) + int_to_double(cut_off(c_significand, c_exponent, last_bit))
    unit = as_doubles(int_to_long(last_bit + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS)
    is_finite = plain_sum * 0 == 0
    return where(is_finite, total * unit, float_to_double(plain_sum))


@inlined
def towards_zero(value: float) -> float:
    """Cut a double down to a float's precision."""
    last_bit = max(double_exponent(value), FLOAT_MIN_EXPONENT) - FLOAT_FRACTION_BITS
    units = np.trunc(value * power_of_two(-last_bit))
    return float(units * power_of_two(last_bit)) + 0.0  # which turns -0 into +0


@compiled
def multiply_floats(machine: Machine, ins: Instruction, warp: int) -> None:
    """A half is rounded to nearest, and a float towards zero. Neither is ever -0."""
    significands = floats_at(machine.scratch + SIGNIFICANDS_OFFSET)
    exponents = signed_ints_at(machine.scratch + INTEGERS_OFFSET)
    format_ = ins.a_format
    per_register, parts = (1, ins.k // 4) if format_ == TF32 else (2, ins.k // 8)
    for panel in range(3):
        for part in range(parts):
            register = factor_register(machine, ins, warp, panel, part)
            for index in range(per_register):
                start = panel * PANEL + (part * per_register + index) * WARP_SIZE
                significand, exponent = take_apart(register, format_, index)
                write(significands, start, significand)
                write(exponents, start, exponent)
    for element in range(4):
        c = long_to_int(read(row(machine, ins.sources[C_REGISTERS + element]), warp))
        write(doubles_at(machine.scratch), element * WARP_SIZE, float_sum(machine, ins, element, c))
    sums = longs_at(machine.scratch)
    if ins.sum_format == F16:
        for at in range(4 * WARP_SIZE):
            bits = to_half(as_double(sums[at]))
            sums[at] = 0 if bits == HALF_SIGN else bits
    else:
        for at in range(4 * WARP_SIZE):
            sums[at] = to_float(towards_zero(as_double(sums[at])))


@compiled
def multiply_integers(machine: Machine, ins: Instruction, warp: int) -> None:
    table = signed_ints_at(machine.scratch + INTEGERS_OFFSET)
    for panel in range(3):
        if panel == 1 and ins.m == 8:  # A has no lower half
            continue
        is_signed = (ins.b_format if panel == B_PANEL else ins.a_format) == S8
        for part in range(ins.k // 16):
            register = factor_register(machine, ins, warp, panel, part)
            for index in range(4):
                signed = (register << (24 - 8 * index)) >> 24
                start = panel * PANEL + (4 * part + index) * WARP_SIZE
                write(table, start, signed if is_signed else signed & 0xFF)
    for element in range(ins.m // 4):
        products = lane_numbers() * 0
        for term in range(ins.k):
            a, b = factors(table, element, term)
            products = products + a * b
        c = long_to_int(read(row(machine, ins.sources[C_REGISTERS + element]), warp))
        total = int_to_long(c) + int_to_long(products)
        if ins.saturates:
            total = maximum(minimum(total, INT_MAX), INT_MIN)
        write(longs_at(machine.scratch), element * WARP_SIZE, total)


@compiled
def multiply_doubles(machine: Machine, ins: Instruction, warp: int) -> None:
    """Ordinary fused multiply-adds, in order."""
    a, b = row(machine, ins.sources[A_REGISTERS]), row(machine, ins.sources[B_REGISTERS])
    for element in range(2):
        total = as_doubles(read(row(machine, ins.sources[C_REGISTERS + element]), warp))
        for term in range(4):
            from_a = as_doubles(read_start_of_row(a, warp + term))
            from_b = as_doubles(read_start_of_column(b, warp + 4 * element + term))
            total = fma_doubles(from_a, from_b, total)
        write(doubles_at(machine.scratch), element * WARP_SIZE, total)


def mma(machine: Machine, ins: Instruction) -> None:
    """An m x 8 fragment of D = A * B + C. For each 8 rows, a lane has two elements of C and of D."""
    overlapped = is_copying(machine)
    sums = longs_at(machine.scratch)  # not the results, which may share a register with an operand
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        machine.work += ins.m * COLUMNS * ins.k
        ins.products += 1
        if overlapped:
            ins.overlapped_products += 1
        if ins.sum_format == S32:
            multiply_integers(machine, ins, warp)
        elif ins.sum_format == F64:
            multiply_doubles(machine, ins, warp)
        else:
            multiply_floats(machine, ins, warp)
        for element in range(ins.m // 4):
            write(row(machine, ins.results[element]), warp, read(sums, element * WARP_SIZE))
