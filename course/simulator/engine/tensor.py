"""The tensor core, and the load that feeds it. A whole warp runs each of them as one."""

import math

import numpy as np

from course.simulator.engine import state
from course.simulator.engine.access import NOTHING, REGION_BYTES, records
from course.simulator.engine.native import (
    as_double,
    as_float,
    compiled,
    double_bits,
    doubles_at,
    inlined,
    longs_at,
    region_at,
    report,
    row,
)
from course.simulator.engine.numbers import from_half, to_float
from course.simulator.engine.state import Instruction, Machine

KEPT_BITS = 25  # below the largest term's leading bit, as on an H100
FLOOR = -133  # the lowest that this leading bit is taken to be
ABSENT = -1000  # the exponent of a zero, which never decides the alignment
C, B, A = 0, 4, 6  # where each operand's registers start among the sources
PRODUCTS, OVERLAPPED = range(2)  # what an mma keeps in its counts


@compiled
def is_whole(m: Machine, ins: Instruction, warp: int) -> bool:
    """Are all 32 lanes here? Some but not all is a finding."""
    active, here, absent = row(m, state.ACTIVE), -1, -1
    for t in range(warp + 31, warp - 1, -1):
        here, absent = (t, absent) if active[t] else (here, t)
    if here >= 0 and absent >= 0:
        report(m, ins.site, state.PART_OF_WARP + NOTHING, here, NOTHING, absent, NOTHING)
    return absent < 0


def deal_rows(m: Machine, ins: Instruction) -> None:
    """Lane 8i + r has read row r of matrix i. Give each lane its two elements of each matrix."""
    for warp in range(m.first & -32, m.last, 32):
        for matrix in range(ins.count if is_whole(m, ins, warp) else 0):
            result, reader = row(m, ins.results[matrix]), warp + 8 * matrix
            for lane in range(32):
                pair = 0
                for half in range(2):
                    r, c = lane // 4, lane % 4 * 2 + half
                    r, c = (c, r) if ins.mode else (r, c)  # transposed
                    word = row(m, ins.sources[c // 2])[reader + r]
                    pair |= (word >> c % 2 * 16 & 0xFFFF) << half * 16
                result[warp + lane] = pair


@inlined
def exponent_of(value: float, lowest: int) -> int:
    """As the format stores it, so a subnormal has the `lowest`."""
    return max((double_bits(value) >> 52 & 2047) - 1023, lowest) if value else ABSENT


@inlined
def power_of_two(exponent: int) -> float:
    return float(as_double((exponent + 1023) << 52))


@compiled
def unpack(m: Machine, ins: Instruction, warp: int) -> None:
    """Put A's 16 rows, then B's 8 columns, into the scratch memory, 16 elements apart."""
    values, exponents = doubles_at(m.scratch), longs_at(m.scratch + 24 * 16 * 8)
    packed = 4 // ins.size
    for part in range(ins.count // (4 * packed)):
        for third in range(3):  # A's upper half, A's lower half, and B
            register = row(m, ins.sources[A + 2 * part + third if third < 2 else B + part])
            for lane in range(32):
                for index in range(packed):
                    bits = register[warp + lane] >> 16 * index
                    # TF32 is a float whose last 13 bits are ignored.
                    value = from_half(bits) if packed == 2 else as_float(np.uint32(bits & ~0x1FFF))
                    at = (8 * third + lane // 4) * 16 + (4 * part + lane % 4) * packed + index
                    values[at] = value
                    exponents[at] = exponent_of(value, -14 if packed == 2 else -126)


@inlined
def towards_zero(value: float) -> float:
    last_bit = power_of_two(max(exponent_of(value, -126), -126) - 23)
    return float(np.trunc(value / last_bit) * last_bit) + 0.0


@compiled
def dot(m: Machine, a: int, b: int, k: int, c: float) -> float:
    """The products are exact. All terms are cut off at the same bit and added, and the sum is cut too."""
    values, exponents = doubles_at(m.scratch), longs_at(m.scratch + 24 * 16 * 8)
    top, plain = max(exponent_of(c, -126), FLOOR), c
    for p in range(k):
        top = max(top, exponents[a + p] + exponents[b + p])
        plain += values[a + p] * values[b + p]
    if not math.isfinite(plain):
        return plain
    scale = power_of_two(KEPT_BITS - top)
    total = np.trunc(c * scale)
    for p in range(k):
        total += np.trunc(values[a + p] * values[b + p] * scale)
    return towards_zero(total / scale)


@compiled
def is_copying(m: Machine) -> bool:
    """Is a background copy of this block unfinished?"""
    for slot in range(1, state.SHARED_SLOTS if m.has_background else 0):
        region = region_at(m.regions + slot * REGION_BYTES)
        if region.launch == m.number:
            writes = records(m, region, 0)
            for cell in range(region.size >> m.shared_cell):
                if writes[cell] >> state.TIME_SHIFT >= state.IN_FLIGHT:
                    return True
    return False


def mma(m: Machine, ins: Instruction) -> None:
    """A 16 x 8 fragment of D = A * B + C, with `count` for k and `size` bytes an element."""
    overlapped = is_copying(m)
    for warp in range(m.first & -32, m.last, 32):
        if not is_whole(m, ins, warp):
            continue
        unpack(m, ins, warp)
        m.work += 16 * 8 * ins.count
        ins.counts[PRODUCTS] += 1
        ins.counts[OVERLAPPED] += overlapped
        for lane in range(32):
            sums = longs_at(m.scratch + 2 * 24 * 16 * 8)  # a result may share a register with C
            for e in range(4):
                i, j = lane // 4 + e // 2 * 8, lane % 4 * 2 + e % 2
                c = np.float64(as_float(np.uint32(row(m, ins.sources[C + e])[warp + lane])))
                sums[e] = to_float(dot(m, 16 * i, 16 * (16 + j), ins.count, c))
            for e in range(4):
                row(m, ins.results[e])[warp + lane] = sums[e]
