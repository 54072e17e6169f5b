"""The tensor core beside a plain statement of its rules, on numbers that the recordings seldom have."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course

# Bits of exponent and of fraction, and the ignored bits after them
LAYOUTS = {"f16": (5, 10, 0), "bf16": (8, 7, 0), "tf32": (8, 10, 13), "f32": (8, 23, 0)}
BITS = {"s8": 8, "u8": 8, "f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "s32": 32, "f64": 64}
FLOAT_FORMS = [
    ("f16", "f32", 16), ("f16", "f32", 8), ("f16", "f16", 16), ("f16", "f16", 8),
    ("bf16", "f32", 16), ("bf16", "f32", 8), ("tf32", "f32", 8), ("tf32", "f32", 4),
]  # fmt: skip
SEEDS = st.integers(0, 2**32)


@functools.cache
def kernel(opcode, a_count, b_count, c_count, is_wide):
    """Register r of each lane is `x[r][lane]`: first C's, which become D's, then A's and B's."""
    word, letter = ("long long", "l") if is_wide else ("unsigned", "r")
    total = c_count + a_count + b_count
    names = [f"%{index}" for index in range(total)]
    c, a, b = names[:c_count], names[c_count:-b_count], names[-b_count:]
    operands = ", ".join("{" + ",".join(each) + "}" for each in (c, a, b, c))
    results = ", ".join(f'"+{letter}"(r[{index}])' for index in range(c_count))
    sources = ", ".join(f'"{letter}"(r[{index}])' for index in range(c_count, total))
    return course.compile(f"""
        __global__ void k(unsigned long long* x) {{
            {word} r[{total}];
            for (int i = 0; i < {total}; i++) r[i] = x[32 * i + threadIdx.x];
            asm("mma.sync.aligned.{opcode} {operands};" : {results} : {sources});
            for (int i = 0; i < {c_count}; i++) x[32 * i + threadIdx.x] = r[i];
        }}""").k[1, 32]


def places(shape, kind, per_lane):
    """For each register, lane and place in the register: which line and which element of it."""
    lines, length = shape
    patches = [(top, left) for left in range(0, length, 4 * per_lane) for top in range(0, lines, 8)]
    cells = np.array(
        [
            [(top + lane // 4, left + lane % 4 * per_lane + at) for at in range(per_lane)]
            for top, left in patches
            for lane in range(32)
        ]
    )
    per_register = max(32 // BITS[kind], 1)
    cells = cells.reshape(len(patches), 32, -1, per_register, 2).swapaxes(1, 2)
    return tuple(np.moveaxis(cells.reshape(-1, 32, per_register, 2), -1, 0))


def multiply(a, b, c, kinds, saturates=False):
    """Each matrix is given as its elements' bits. `b` has B's columns as its rows."""
    a_kind, b_kind, c_kind = kinds
    registers = []
    for matrix, kind in ((c, c_kind), (a, a_kind), (b, b_kind)):
        per_lane = 2 if matrix is c else max(32 // BITS[kind], 1)
        elements = matrix.astype("u8")[places(matrix.shape, kind, per_lane)]
        shifts = np.arange(elements.shape[-1], dtype="u8") * np.uint64(BITS[kind])
        registers.append((elements << shifts).sum(axis=-1))
    (m, k), manner = a.shape, ".satfinite" if saturates else ""
    opcode = f"m{m}n8k{k}.row.col{manner}.{c_kind}.{a_kind}.{b_kind}.{c_kind}"
    c_count, a_count, b_count = map(len, registers)
    x = np.ascontiguousarray(np.concatenate(registers))
    assert kernel(opcode, a_count, b_count, c_count, c_kind == "f64").simulate(x).findings == []
    d, where = np.zeros(c.shape, "u8"), places(c.shape, c_kind, 2)
    shifts = np.arange(where[0].shape[-1], dtype="u8") * np.uint64(BITS[c_kind])
    d[where] = (x[:c_count, :, None] >> shifts) & np.uint64(2 ** BITS[c_kind] - 1)
    return d


def decoded(bits, kind):
    """The value, and the exponent as it is stored."""
    exponent_bits, fraction_bits, ignored = LAYOUTS[kind]
    rest, fraction = divmod(int(bits) >> ignored, 2**fraction_bits)
    sign, biased = divmod(rest, 2**exponent_bits)
    exponent = max(biased, 1) - (2 ** (exponent_bits - 1) - 1)
    size = math.ldexp((biased > 0) + fraction / 2**fraction_bits, exponent)
    if biased == 2**exponent_bits - 1:
        size = math.nan if fraction else math.inf
    return -size if sign else size, exponent


def aligned_sum(terms):
    """Each term keeps the 25 bits below the highest exponent among those that are not zero."""
    if not all(math.isfinite(value) for value, _ in terms):
        return sum(value for value, _ in terms)
    top = max([-133, *(exponent for value, exponent in terms if value)])
    return math.ldexp(sum(int(math.ldexp(value, 25 - top)) for value, _ in terms), top - 25)


def encoded(value, kind):
    if math.isnan(value):
        return 0x7FFF if kind == "f16" else 0x7FFFFFFF
    with np.errstate(over="ignore"):
        rounded = np.float16(value) if kind == "f16" else np.float32(value)
    if kind == "f32" and abs(value) < 2.0**128 and abs(float(rounded)) > abs(value):
        rounded = np.nextafter(rounded, np.float32(0))
    return int(rounded.view(f"u{rounded.itemsize}")) if rounded else 0


def random_floats(rng, shape, kind, level, spread, odd_share):
    """Exponents lie near `level`, from 0 to 1. `odd_share` of the numbers are at the format's edges."""
    exponent_bits, fraction_bits, ignored = LAYOUTS[kind]
    highest, one = 2**exponent_bits - 1, 1 << (fraction_bits + ignored)
    biased = round(level * highest) + rng.integers(-spread, spread + 1, shape)
    bits = biased.clip(0, highest - 1) * one + rng.integers(0, one, shape)
    infinity, last_bit = highest * one, 1 << ignored
    edges = [
        0,
        0,
        1,
        last_bit,
        one - 1,
        one,
        infinity - 1,
        infinity,
        infinity + 1,
        infinity | one - 1,
    ]
    bits = np.where(rng.random(shape) < odd_share, rng.choice(edges, shape), bits)
    bits *= rng.random((shape[0], 1)) > odd_share  # whole lines of zeros
    return bits | rng.integers(0, 2, shape) << (BITS[kind] - 1)


def check_floats(a, b, c, kind, sum_kind):
    rows, columns = ([[decoded(bits, kind) for bits in line] for line in x] for x in (a, b))
    expected = np.zeros(c.shape, "u8")
    for i, j in np.ndindex(c.shape):
        products = [(x * y, e + f) for (x, e), (y, f) in zip(rows[i], columns[j], strict=True)]
        expected[i, j] = encoded(aligned_sum([*products, decoded(c[i, j], sum_kind)]), sum_kind)
    np.testing.assert_array_equal(multiply(a, b, c, (kind, kind, sum_kind)), expected)


@pytest.mark.parametrize(("kind", "sum_kind", "k"), FLOAT_FORMS)
@settings(max_examples=40)
@given(
    seed=SEEDS,
    levels=st.tuples(*[st.sampled_from([0.5, 0, 0.22, 0.25, 0.75, 1])] * 3),
    spread=st.sampled_from([0, 2, 12, 255]),
    odd_share=st.sampled_from([0, 0.03, 0.3]),
)
def test_floats(kind, sum_kind, k, seed, levels, spread, odd_share):
    rng = np.random.default_rng(seed)
    shapes, kinds = [(16, k), (8, k), (16, 8)], [kind, kind, sum_kind]
    a, b, c = (
        random_floats(rng, *each, spread, odd_share)
        for each in zip(shapes, kinds, levels, strict=True)
    )
    check_floats(a, b, c, kind, sum_kind)


@pytest.mark.parametrize("sign", [0, 1])
def test_a_sum_of_the_largest_significands_needs_over_32_bits(sign):
    a, b = np.full((16, 16), 0x3FFF | sign << 15), np.full((8, 16), 0x3FFF)
    check_floats(a, b, np.full((16, 8), 0x3FFFFFFF | sign << 31), "f16", "f32")


@pytest.mark.parametrize(
    ("m", "k", "a_kind", "b_kind", "saturates"),
    [(16, 32, "s8", "u8", True), (16, 16, "u8", "u8", False), (8, 16, "u8", "s8", True)],
)
@settings(max_examples=20)
@given(seed=SEEDS, middle=st.sampled_from([0, 2**31]))
def test_integers(m, k, a_kind, b_kind, saturates, seed, middle):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, 256, (m, k), "u1"), rng.integers(0, 256, (8, k), "u1")
    c = (middle + rng.integers(-(2**18), 2**18, (m, 8))).astype("u4")
    types = {"s8": "i1", "u8": "u1"}
    exact = a.view(types[a_kind]).astype("i8") @ b.view(types[b_kind]).T + c.view("i4")
    expected = exact.clip(-(2**31), 2**31 - 1) if saturates else exact
    d = multiply(a, b, c, (a_kind, b_kind, "s32"), saturates)
    np.testing.assert_array_equal(d, expected.astype("u4"))


@settings(max_examples=20)
@given(seed=SEEDS, scale=st.sampled_from([1, 2.0**-530, 2.0**500]))
def test_doubles_are_rounded_once_for_each_term(seed, scale):
    rng = np.random.default_rng(seed)
    a, b = rng.standard_normal((2, 8, 4)) * scale
    c = rng.standard_normal((8, 8)) * scale**2
    expected = c.copy()
    for i, j, p in np.ndindex(8, 8, 4):
        expected[i, j] = Fraction(a[i, p]) * Fraction(b[j, p]) + Fraction(expected[i, j])
    d = multiply(a.view("u8"), b.view("u8"), c.view("u8"), ("f64",) * 3)
    np.testing.assert_array_equal(d.view("f8"), expected)
