"""The engine's conversions and stamps, against NumPy and plain arithmetic."""

import functools

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from course.simulator.engine import numbers, races, state

EVERY_HALF = np.arange(2**16, dtype=np.uint16)


@functools.cache
def on_arrays(helper):
    """A helper of the engine, which only compiled code can call."""
    return numba.vectorize(lambda value: helper(value))


def test_every_half_widens_as_in_numpy():
    widened = on_arrays(numbers.from_half)(EVERY_HALF.astype(np.int64))
    expected = EVERY_HALF.view(np.float16)
    assert np.array_equal(widened, expected, equal_nan=True)
    assert np.array_equal(np.signbit(widened), np.signbit(expected))


def test_halves_and_the_ties_between_them_round_as_in_numpy():
    finite = EVERY_HALF[: numbers.HALF_INFINITY].view(np.float16).astype(np.float64)
    ties = (finite + np.append(finite[1:], 2.0**16)) / 2
    sizes = np.concatenate([finite, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    values = np.concatenate([sizes, -sizes, [np.inf, -np.inf, 1e300, 1e-300]])
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16).view(np.uint16)
    assert np.array_equal(on_arrays(numbers.to_half)(values), expected)


@given(st.integers(0, 2**32), st.integers(0, state.MAX_SITES - 1), st.integers(0, 1023))
def test_a_stamp_gives_back_its_parts(time, site, thread):
    stamp = (time << state.TIME_SHIFT) + (site << state.SITE_SHIFT) + thread
    stamp += state.SWAP << state.ACTION_SHIFT
    assert on_arrays(races.time_of)(stamp) == time
    assert on_arrays(races.thread_of)(stamp) == thread
    assert on_arrays(races.warp_of)(stamp) == thread // 32
    assert on_arrays(races.is_swap)(stamp)


def test_bfloats_and_the_ties_between_them_round_to_even():
    bits = np.arange(0x7F80)  # every finite one, without its sign
    finite = on_arrays(numbers.from_bfloat)(bits)
    assert np.array_equal(finite, (bits << 16).astype("u4").view("f4"))
    ties = (finite + np.append(finite[1:], 2.0**128)) / 2
    values = np.concatenate([finite, np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    expected = np.concatenate([bits, bits, bits + bits % 2, bits + 1])
    assert np.array_equal(on_arrays(numbers.to_bfloat)(-values), expected | numbers.HALF_SIGN)
