"""The simulator against small independent models, on generated inputs."""

import collections
import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.checking.compare import matches, product
from tests.built_in import COURSE

CODE = course.compile("""
#include <cuda_fp16.h>
__global__ void gather(const int* at, const float* x, float* out) {
    __shared__ float s[512];
    for (int i = threadIdx.x; i < 512; i += blockDim.x) s[i] = 1;
    __syncthreads();
    out[threadIdx.x] = x[at[threadIdx.x]]
        + s[at[threadIdx.x]];
}
// Each thread follows its own script of (action, cell): nothing, read, write or atomic.
__global__ void act(const int2* script, int steps, int barriers, int* cells, int* seen) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i < steps; i++) {
        int2 step = script[id * steps + i];
        if (step.x == 1) seen[id] += cells[step.y];
        if (step.x == 2) cells[step.y] = 1000 * (id * steps + i + 1);
        if (step.x == 3) atomicAdd(cells + step.y, 1);
        if (barriers >> i & 1) __syncthreads();
    }
}
__global__ void narrow(const double* x, half* out) { out[threadIdx.x] = __double2half(x[threadIdx.x]); }
""")
TILED = course.compile(COURSE.solution(COURSE.find("tiled-edges"))).matmul
SIZE = st.integers(1, 50)


@given(SIZE, SIZE, SIZE)
def test_tiled_product_of_any_shape(m, n, k):
    rng = np.random.default_rng(m)
    a, b, c = (
        rng.normal(size=(m, k)).astype("f4"),
        rng.normal(size=(k, n)).astype("f4"),
        course.unwritten((m, n)),
    )
    across, down = -(-n // 16), -(-m // 16)
    report = TILED[(across, down), (16, 16)].simulate(a, b, c, m, n, k)
    assert not report.findings and matches(c, product(a, b))
    assert report.counts.global_loads == across * a.size + down * b.size


@given(st.lists(st.integers(0, 511), min_size=1, max_size=70))
def test_counters_follow_their_definitions(indices):
    at = np.array(indices, "i4")
    lines = (
        CODE.gather[1, len(at)].simulate(at, np.ones(512, "f4"), course.unwritten(len(at))).lines
    )
    warps = [set(indices[first : first + 32]) for first in range(0, len(at), 32)]
    index_sectors = -(-len(at) // 8)
    assert lines[7].load_sectors == index_sectors + sum(
        len({i // 8 for i in warp}) for warp in warps
    )
    assert lines[8].bank_conflicts == sum(
        max(collections.Counter(i % 32 for i in w).values()) - 1 for w in warps
    )


Action = st.tuples(st.sampled_from([0, 0, 0, 1, 1, 1, 2, 3]), st.integers(0, 5))


@settings(max_examples=400)
@given(st.lists(Action, min_size=18, max_size=18), st.integers(0, 7))
def test_a_race_is_found_exactly_when_two_accesses_are_unordered(actions, barriers):
    script = np.array(actions, "i4").reshape(2, 3, 3, 2)  # block, thread, step
    accesses = [
        (block, thread, (barriers % 2**step).bit_count(), *script[block, thread, step])
        for block, thread, step in np.ndindex(2, 3, 3)
        if script[block, thread, step, 0]
    ]
    racy = any(
        a[4] == b[4]
        and (a[3] != b[3] or a[3] == 2)
        and (a[0] != b[0] or (a[1] != b[1] and a[2] == b[2]))
        for a, b in itertools.combinations(accesses, 2)
    )
    report = CODE.act[2, 3].simulate(script, 3, barriers, np.zeros(6, "i4"), np.zeros(6, "i4"))
    assert {finding.kind for finding in report.findings} == ({"race"} if racy else set())


@given(st.lists(st.floats(-7e4, 7e4) | st.floats(-1e-4, 1e-4), min_size=1, max_size=64))
def test_rounding_to_half(values):
    x, out = np.array(values), np.zeros(len(values), "f2")
    CODE.narrow[1, len(x)].simulate(x, out)
    with np.errstate(over="ignore"):
        assert out.tobytes() == x.astype("f2").tobytes()


@given(st.integers(1, 300), st.integers(0, 99))
def test_the_rounding_bound_admits_any_order_and_no_missing_term(k, seed):
    a, b = np.random.default_rng(seed).uniform(0.5, 2, (2, k)).astype("f4")
    expected = product(a[None], b)
    for order in (slice(None), slice(None, None, -1)):
        assert matches(np.cumsum((a * b)[order])[-1:], expected)
    assert not matches(np.array([a[1:] @ b[1:]]), expected)
    assert not matches(np.array([np.nan]), expected)
