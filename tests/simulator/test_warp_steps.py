"""Steps that a whole warp takes have short cuts, which must change nothing."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.simulator.program import assemble
from tests.simulator.test_findings import launch
from tests.simulator.test_tensor_findings import PRELUDE
from tests.simulator.test_wmma import products

MEETINGS = """
__global__ void k(const unsigned* masks, const int* values, const int* partners, unsigned* out) {
    int t = threadIdx.x;
    unsigned mask = masks[t];
    if (!mask) return;
    out[4 * t] = __shfl_sync(mask, values[t], partners[t]);
    out[4 * t + 1] = __ballot_sync(mask, values[t]);
    out[4 * t + 2] = __match_any_sync(mask, values[t]);
    __syncwarp(mask);
    out[4 * t + 3] = out[4 * (t / 32 * 32 + partners[t])];
}
"""
# For each lane of a warp, the team that it meets with. Those of team 0 return.
TEAMS = st.sampled_from([[1] * 32, [0] * 32]) | st.lists(
    st.integers(0, 2), min_size=32, max_size=32
)


@functools.cache
def meetings():
    return course.compile(MEETINGS).k[1, 96]


def as_mask(lanes):
    return sum(1 << int(lane) for lane in lanes)


@settings(max_examples=60)
@given(st.just([[1] * 32] * 3) | st.lists(TEAMS, min_size=3, max_size=3), st.integers(0, 2**32))
def test_whole_warps_and_parts_of_warps_meet_by_the_same_rules(teams, seed):
    rng, teams = np.random.default_rng(seed), np.array(teams)
    values = rng.integers(-1, 3, (3, 32), "i4")
    masks, partners = np.zeros((3, 32), "u4"), np.zeros((3, 32), "i4")
    expected = np.zeros((3, 32, 4), "i8")
    for warp, lane in np.argwhere(teams):
        team, offered = np.flatnonzero(teams[warp] == teams[warp, lane]), values[warp]
        masks[warp, lane], partners[warp, lane] = as_mask(team), rng.choice(team)
        expected[warp, lane, :3] = (
            offered[partners[warp, lane]],
            as_mask(team[offered[team] != 0]),
            as_mask(team[offered[team] == offered[lane]]),
        )
    for warp, lane in np.argwhere(teams):
        expected[warp, lane, 3] = expected[warp, partners[warp, lane], 0]
    out = np.zeros((3, 32, 4), "u4")

    assert meetings().simulate(masks, values, partners, out).findings == []
    np.testing.assert_array_equal(out, expected.astype("u4"))


COPIES = r"""
__global__ void k(const float* x, float* out, const int* plan) {
    __shared__ float first[3][32], second[3][32];
    int t = threadIdx.x;
    float c[4] = {};
    for (int turn = 0; turn < 12; turn++) {
        int action = plan[turn];
        if (action < 6) { COPY(action < 3 ? &first[action][t] : &second[action - 3][t], x + t); COMMIT; }
        if (action == 6) WAIT(0);
        if (action == 7) WAIT(1);
        if (action == 8) WAIT(2);
        MMA(c);
    }
    out[t] = c[0] + (plan[12] < 3 ? first[plan[12]][t] : second[plan[12] - 3][t]);
}
"""


@functools.cache
def copies():
    return course.compile(PRELUDE + COPIES).k[1, 32]


@settings(max_examples=60)
@given(st.permutations([0, 1, 2, 3, 4, 5, 6, 7, 7, 8, 8, 9]), st.integers(0, 5))
def test_a_copy_is_in_flight_until_its_group_is_waited_for(plan, read_row):
    in_flight, overlapped = [], 0
    for action in plan:
        if action < 6:
            in_flight.append(action)
        elif action < 9:
            in_flight = in_flight[max(len(in_flight) - (action - 6), 0) :]
        overlapped += bool(in_flight)
    x, out = np.ones((2, 32), "f4")

    report = copies().simulate(x, out, np.array([*plan, read_row], "i4"))

    assert report.counts.overlapped_products == overlapped
    assert [each.kind for each in report.findings] == ["unfinished-copy"] * (read_row in in_flight)


def test_wmma_copies_no_register_needlessly():
    module = products()
    for kernel in module.kernels:
        steps = assemble(module, kernel.symbol).steps
        of_wmma = [step for step in steps if step.statement.opcode.startswith("wmma")]
        assert {step.results[0] for step in of_wmma if step.name == "mov"} == {"%matrix"}


@pytest.mark.parametrize("d", ["%4,%5,%6,%7,%0,%1,%2,%3", "%0,%1,%2,%3,%4,%5,%6,%7"])
def test_a_products_results_may_be_its_addends_in_any_order(d):
    zeros = ",".join(["%8"] * 8)
    sums = ", ".join(f'"+f"(c[{index}])' for index in range(8))
    body = (
        "float c[8] = {0, 1, 2, 3, 4, 5, 6, 7};"
        'asm("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 '
        f'{{{d}}}, {{{zeros}}}, {{{zeros}}}, {{%0,%1,%2,%3,%4,%5,%6,%7}};" : {sums} : "r"(0));'
        f"assert(c[{d[1]}] == 0 && c[{d[-1]}] == 7);"
    )
    assert launch(body).findings == []
