"""Marsaglia's XORWOW generator, which is cuRAND's default, and how to jump far ahead in it.

A step of its 160-bit register is linear, with XOR as addition. So the state after any number of steps
is the XOR of some of the next 160 states, and which ones does not depend on the state. They are the
terms of x^steps modulo the step's characteristic polynomial. A polynomial is held as the bits of an int.

python -m course.cuda.xorwow > course/cuda/include/course/xorwow_jumps.inc
"""

import functools
from collections.abc import Iterator
from typing import Any

WORDS, BITS, MASK = 5, 160, 2**32 - 1
COUNTER_STEP = 362437
SUBSEQUENCE = 2**67  # steps
Register = list[Any]  # five words, oldest first: ints, or arrays with one for each generator


def seeded(seed: int) -> tuple[Register, int]:
    """The register and the counter: Marsaglia's first values, mixed with the seed as cuRAND does."""
    low = 1099087573 * (seed & MASK ^ 0xAAD26B49)
    high = 2591861531 * (seed >> 32 ^ 0xF7DCEFDD)
    words = [123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low]
    return [word & MASK for word in words], (6615241 + low + high) & MASK


def step(register: Register) -> Register:
    oldest, newest = register[0] ^ (register[0] >> 2), register[-1]
    return [*register[1:], (newest ^ (newest << 4) ^ oldest ^ (oldest << 1)) & MASK]


@functools.cache
def characteristic_polynomial() -> int:
    """Of 161 states in a row, some must XOR to zero. Gaussian elimination finds which."""
    register, _ = seeded(0)
    rows: dict[int, tuple[int, int]] = {}  # by highest bit: an XOR of states, and which they are
    for power in range(BITS + 1):
        bits, terms = sum(word << 32 * i for i, word in enumerate(register)), 1 << power
        while row := rows.get(bits.bit_length()):
            bits, terms = bits ^ row[0], terms ^ row[1]
        if not bits:
            break
        rows[bits.bit_length()] = bits, terms
        register = step(register)
    return terms


def multiply(a: int, b: int) -> int:
    product, modulus = 0, characteristic_polynomial()
    for bit in reversed(range(b.bit_length())):
        product <<= 1
        if product >> BITS:
            product ^= modulus
        if b >> bit & 1:
            product ^= a
    return product


@functools.lru_cache(maxsize=512)
def jump_polynomial(steps: int) -> int:
    if steps < BITS:
        return 1 << steps
    half = jump_polynomial(steps // 2)
    return multiply(multiply(half, half), 1 << steps % 2)


def jump(register: Register, steps: int) -> Register:
    polynomial, total = jump_polynomial(steps), [0] * WORDS
    for power in range(polynomial.bit_length()):
        if polynomial >> power & 1:
            total = [a ^ b for a, b in zip(total, register, strict=True)]
        register = step(register)
    return total


def table_of_jumps() -> Iterator[str]:
    """For curand_kernel.h. The terms are dealt out to five words in turn, so that its loop unrolls."""
    yield "// Made by course/cuda/xorwow.py."
    for unit in (1, SUBSEQUENCE):
        for place in range(16):
            for digit in range(1, 16):
                terms = f"{jump_polynomial(digit * 16**place * unit):0{BITS}b}"
                words = [int(terms[i::WORDS], 2) for i in reversed(range(WORDS))]
                yield " ".join(f"{word:#010x}," for word in words)


if __name__ == "__main__":
    print(*table_of_jumps(), sep="\n")
