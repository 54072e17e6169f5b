"""Kernels for WMMA, the 16-bit types and intrinsics. `python -m tests.recorders.numerics` records them again.

The inputs come from NumPy's old generator, whose stream is the same in every version.
"""

import re
import zlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
FILES = ("wmma.cu", "mma.cu", "narrow.cu", "intrinsics.cu")
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}  # exponent, fraction
THREADS, WARPS, MAX_ROWS = 256, 48, 512
EDGES = 14
PROBE_BYTES = 2**14  # the global array of alignment.cu


def bits_in(kind):
    return int(re.sub(r"\D", "", kind))


def words(kind, values):
    return np.array(values, "u8").astype(f"u{bits_in(kind) // 8}")


def edge_cases(kind):
    top = 1 << bits_in(kind) - 1
    if kind not in FORMATS:
        small = [0, 1, 2, 7, 0x80, 0x7F80, 0x80007FFF, top, top - 1, top + 1, top >> 1]
        return words(kind, [*small, 2**64 - 1, 2**64 - 2, 2**64 - 7])
    exponent_bits, fraction_bits = FORMATS[kind]
    step = 1 << fraction_bits  # from one power of two to the next
    infinity, one = top - step, (2 ** (exponent_bits - 1) - 1) * step
    sizes = [0, 1, step, one, one + 1, one - step, infinity - 1, infinity, top - 1]
    negative = [0, step // 3, one, one + step + step // 4, infinity]
    return words(kind, sizes + [top + size for size in negative])


def random_values(rng, kind, count, exponents):
    """Any integers; or floats with exponents in that range, as far as their type has them."""
    bits = rng.randint(2**64, size=count, dtype="u8")
    if kind in FORMATS:
        exponent_bits, fraction_bits = FORMATS[kind]
        bias = 2 ** (exponent_bits - 1) - 1
        biased = np.clip(rng.randint(*exponents, size=count, dtype="i8") + bias, 0, 2 * bias)
        bits &= ~np.uint64((2**exponent_bits - 1) << fraction_bits)
        bits |= biased.astype("u8") << np.uint64(fraction_bits)
    return words(kind, bits)


def scalar_inputs(rng, first, last):
    x, y, z = (random_values(rng, kind, 3 * THREADS, (-6, 8)) for kind in (first, first, last))
    x[: EDGES**2] = np.repeat(edge_cases(first), EDGES)
    y[: EDGES**2] = np.tile(edge_cases(first), EDGES)
    z[:EDGES] = edge_cases(last)
    z[-2 * THREADS - 32 : -2 * THREADS] = random_values(rng, last, 32, (-20, 70))
    return x, y, z


def product_input(rng, kind):
    """Each warp has its own range of exponents. Some have many zeros, and some a few edge cases."""
    bias = 2 ** (FORMATS[kind][0] - 1) if kind in FORMATS else 32
    ranges = [(0, 1), (-3, 3), (-9, 7), (-bias - 1, -bias + 6), (-bias // 2 - 6, -bias // 2 + 4)]
    parts = []
    for warp in range(WARPS):
        exponents = ranges[warp % 5 if warp < 30 else rng.randint(5)]
        values = random_values(rng, kind, 32 * 16, exponents)
        values[rng.random_sample(len(values)) < [0, 0, 0.5, 0.95][warp // 5 % 4]] = 0
        is_odd = rng.random_sample(len(values)) < (0.5 if kind == "s32" else 0.02) * (warp % 7 == 6)
        values[is_odd] = rng.choice(edge_cases(kind), is_odd.sum())
        parts.append(values)
    return np.concatenate(parts)


def launch_of(kernel):
    """The grid, the block and the arguments."""
    name, _, types = kernel.partition("__")
    first, last = types.split("_")
    rng = np.random.RandomState(zlib.crc32(types.encode()))
    if name.startswith("layout"):
        counting = np.arange(32 * 48) % (251 if first == "s8" else 2**16)
        grid, block, inputs = 1, 32, [words(first, counting) for _ in range(3)]
    elif name.startswith(("product", "mma")):
        grid, block = WARPS // 2, 64
        inputs = [product_input(rng, kind) for kind in (first, first, last)]
    else:
        grid, block, inputs = 1, THREADS, scalar_inputs(rng, first, last)
    return grid, block, [*inputs, np.zeros((MAX_ROWS if grid == 1 else 8, grid * block), "u8")]


def summary(kernel, out):
    """What is kept: the rows of a kernel that need only be close, or else a checksum of each row."""
    rows = out[: np.flatnonzero(out.any(axis=1))[-1] + 1]
    if kernel.startswith("close"):
        return rows
    return np.array([zlib.crc32(row.tobytes()) for row in rows], "u4")
