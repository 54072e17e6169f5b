"""Advice follows from the evidence in an estimate, and any estimate can be shown."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.device.estimate import Conflict, Estimate, Limit, LineCost, Occupancy
from course.device.profile import Profile, Timed
from course.simulator.estimate.card import card
from course.views.profiles import advice, units
from course.views.profiles.page import Page

LINE = LineCost("k.cu", 7, 1, 1e6, 32, 1e5, 4e5, 4e5, 0, 0, 0)
FULL = Occupancy(64, 64, 8, "threads", 32, 0)
PLAIN = Estimate(
    "k", (4096, 1, 1), (256, 1, 1), 1e-4, Limit.L2, {Limit.L2: 1e-4}, 1e6, 6e13, 1.28e7, FULL, 32, (LINE,)
)  # fmt: skip
SHARED = {"shared_requests": 1e6}
CASES = [
    (None, {}, {}),
    (advice.contended_atomics, {"limit": Limit.ATOMICS}, {"atomics": 1e6}),
    (advice.idle_multiprocessors, {"limit": Limit.TOO_FEW_BLOCKS, "grid": (4, 1, 1)}, {}),
    (advice.ragged_block, {"block": (10, 1, 1), "limit": Limit.L1}, {"active_lanes": 10}),
    (advice.scattered_accesses, {}, {"sectors": 32e5}),
    (None, {}, {"sectors": 32e5, "share": 0.01}),
    (
        advice.bank_conflicts,
        {"limit": Limit.L1},
        {**SHARED, "bank_conflicts": 31e6, "conflict": Conflict.DOWN_A_COLUMN},
    ),
    (advice.divergence, {"limit": Limit.L1}, {"active_lanes": 4}),
    (advice.repeated_loads, {"memory_bytes": 1e5}, {}),
    (advice.busy_shared_memory, {"limit": Limit.L1}, SHARED),
    (advice.low_occupancy, {"limit": Limit.LATENCY, "occupancy": replace(FULL, warps=8)}, {}),
    (advice.waiting, {"limit": Limit.LATENCY}, {}),
    (advice.at_memory_speed, {"limit": Limit.MEMORY}, {}),
    (advice.busy_arithmetic, {"limit": Limit.ARITHMETIC}, {}),
]


@pytest.mark.parametrize(("rule", "changes", "in_line"), CASES)
def test_each_rule_speaks_only_on_its_own_evidence(rule, changes, in_line):
    estimate = replace(PLAIN, **changes, lines=(replace(LINE, **in_line),))
    assert [each for each in advice.RULES if each(estimate, card())] == ([rule] if rule else [])


def test_a_tiny_launch_gets_no_advice_on_its_code():
    tiny = replace(PLAIN, seconds=1.1 * card().launch_seconds, grid=(1, 1, 1))
    (tip,) = advice.tips_for(tiny, card())
    assert tip != advice.idle_multiprocessors(tiny, card())


@pytest.mark.parametrize(
    ("seconds", "text"), [(2.345e-6, "2.35 µs"), (0.01234, "12.3 ms"), (1234, "1,230 s")]
)
def test_durations(seconds, text):
    assert units.duration(seconds * (1 + 1e-9)) == text


AMOUNTS = st.one_of(st.just(0), st.floats(1, 1e13))
LINES = st.builds(
    LineCost,
    st.just("k.cu"),
    st.just(7),
    st.floats(0, 1),
    AMOUNTS,
    st.floats(0, 32),
    *[AMOUNTS] * 6,
)
ESTIMATES = st.builds(
    lambda **fields: replace(PLAIN, **fields),
    seconds=st.floats(2e-6, 100),
    limit=st.sampled_from(Limit),
    flops=AMOUNTS,
    memory_bytes=AMOUNTS,
    lines=st.lists(LINES, max_size=3).map(tuple),
)


@settings(max_examples=20)
@given(st.lists(ESTIMATES, min_size=1, max_size=5))
def test_any_estimates_can_be_shown(estimates):
    texts = {("k.cu", 7): "<script>"}
    page = Page([Profile(card(), [Timed(e, 1, e.seconds)], texts=texts) for e in estimates])
    html = page._repr_html_()
    assert "typical" in repr(page) and "<script>" not in html
    assert not re.search(r"\b(nan|inf)\b", repr(page))
    roof = page.roofline
    for point in roof.points if roof else ():
        assert roof.left <= point.x <= roof.right and roof.top <= point.y <= roof.bottom
