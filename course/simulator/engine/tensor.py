"""The tensor core, and the load that feeds it. A whole warp runs each of them as one."""

import math

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.background import is_copying
from course.simulator.engine.native import (
    active_warps,
    as_float,
    compiled,
    doubles_at,
    inlined,
    longs_at,
    report,
    row,
)
from course.simulator.engine.numbers import (
    FLOAT_FRACTION_BITS,
    FLOAT_MIN_EXPONENT,
    HALF_MIN_EXPONENT,
    TF32_IGNORED,
    bit_field,
    double_exponent,
    from_half,
    power_of_two,
    to_float,
)
from course.simulator.engine.state import NOTHING, WARP_SIZE, Instruction, Machine

KEPT_BITS = 25  # below the largest term's leading bit, as on an H100
FLOOR = -133  # the lowest that this leading bit is taken to be
ABSENT = -1000  # the exponent of a zero, which never decides the alignment
C_REGISTERS, B_REGISTERS, A_REGISTERS = 0, 4, 6  # where each operand starts among the sources

# An mma works in the scratch memory. It holds A's rows and then B's columns, each MAX_K long;
# then the exponents of the same elements; then one lane's results.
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


@compiled
def unpack(machine: Machine, ins: Instruction, warp: int) -> None:
    """Put the elements of A and B, which are spread over the warp, into the scratch memory.

    One register, across the warp, holds 8 rows of A or 8 columns of B. Each has 4 lanes.
    """
    values = doubles_at(machine.scratch)
    exponents = longs_at(machine.scratch + EXPONENTS_OFFSET)
    is_half, per_register = ins.size == 2, 4 // ins.size
    lowest = HALF_MIN_EXPONENT if is_half else FLOAT_MIN_EXPONENT
    for part in range(ins.k // (4 * per_register)):
        for third in range(3):  # A's upper half, A's lower half, and B
            source = A_REGISTERS + 2 * part + third if third < 2 else B_REGISTERS + part
            register = row(machine, ins.sources[source])
            for lane in range(WARP_SIZE):
                line = 8 * third + lane // 4
                start = line * MAX_K + (4 * part + lane % 4) * per_register
                for index in range(per_register):
                    bits = register[warp + lane] >> (16 * index)
                    value = (
                        from_half(bits) if is_half else as_float(np.uint32(bits & ~TF32_IGNORED))
                    )
                    values[start + index] = value
                    exponents[start + index] = exponent_of(value, lowest)


@inlined
def towards_zero(value: float) -> float:
    """Cut a double down to a float's precision."""
    exponent = max(double_exponent(value), FLOAT_MIN_EXPONENT)
    last_bit = power_of_two(exponent - FLOAT_FRACTION_BITS)
    return float(np.trunc(value / last_bit) * last_bit) + 0.0  # which turns -0 into +0


@compiled
def dot(machine: Machine, a_start: int, b_start: int, k: int, addend: float) -> float:
    """The products are exact. All terms are cut off at the same bit and added, and the sum is cut too."""
    values = doubles_at(machine.scratch)
    exponents = longs_at(machine.scratch + EXPONENTS_OFFSET)
    top, plain_sum = max(exponent_of(addend, FLOAT_MIN_EXPONENT), FLOOR), addend
    for term in range(k):
        top = max(top, exponents[a_start + term] + exponents[b_start + term])
        plain_sum += values[a_start + term] * values[b_start + term]
    if not math.isfinite(plain_sum):
        return plain_sum
    scale = power_of_two(KEPT_BITS - top)
    total = np.trunc(addend * scale)
    for term in range(k):
        total += np.trunc(values[a_start + term] * values[b_start + term] * scale)
    return towards_zero(total / scale)


def mma(machine: Machine, ins: Instruction) -> None:
    """A 16 x 8 fragment of D = A * B + C. Each lane has four elements of C and of D."""
    overlapped = is_copying(machine)
    sums = longs_at(machine.scratch + SUMS_OFFSET)  # a result may share a register with C
    for warp in active_warps(machine):
        if not is_whole(machine, ins, warp):
            continue
        unpack(machine, ins, warp)
        machine.work += ROWS * COLUMNS * ins.k
        ins.products += 1
        if overlapped:
            ins.overlapped_products += 1
        for lane in range(WARP_SIZE):
            for element in range(4):
                line, column = lane // 4 + element // 2 * 8, lane % 4 * 2 + element % 2
                bits = row(machine, ins.sources[C_REGISTERS + element])[warp + lane]
                addend = np.float64(as_float(np.uint32(bits)))
                total = dot(machine, line * MAX_K, (ROWS + column) * MAX_K, ins.k, addend)
                sums[element] = to_float(total)
            for element in range(4):
                row(machine, ins.results[element])[warp + lane] = sums[element]
