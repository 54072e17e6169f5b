"""Each piece of advice is true of the kernel that it is given for."""

from dataclasses import replace

import numpy as np
import pytest

import course
from course.device.estimate import Conflict, Limit
from course.simulator.estimate.card import card
from course.views.profiles import advice

KERNELS = """
#define I (blockIdx.x * 256 + threadIdx.x)
#define READER(name, index) __global__ void name(const int* in, float* out) {      \\
    __shared__ float tile[32][256];                                                \\
    int x = threadIdx.x % 32, v = in[I] & 255;                                     \\
    for (int k = 0; k < 32; k++) tile[k][threadIdx.x] = k;                         \\
    __syncthreads();                                                               \\
    float sum = v;                                                                 \\
    for (int k = 0; k < 32; k++) sum += tile index;                                \\
    out[I] = sum; }
READER(column, [x][k])
READER(row, [k][8 * x])
READER(looked_up, [k][v])
template <int R> __device__ void patch(float* out) {
    __shared__ float a[16][16 * R], b[16][16 * R];
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
    for (int i = 0; i < R; i++) a[y][x + 16 * i] = x, b[y][x + 16 * i] = y;
    float sums[R][R] = {};
    for (int turn = 0; turn < 20; turn++) {
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < R; i++)
                for (int j = 0; j < R; j++) sums[i][j] += a[k][y + 16 * i] * b[k][x + 16 * j];
    }
    float total = 0;
    for (int i = 0; i < R * R; i++) total += sums[i / R][i % R];
    out[I] = total;
}
__global__ void one_result(const int* in, float* out) { patch<1>(out); }
__global__ void sixteen_results(const int* in, float* out) { patch<4>(out); }
#define LOOP(name, step) __global__ void name(const int* in, float* out) { \\
    float x = in[I], *own = out + I;                                       \\
    for (int k = 1; k < 500; k++) step;                                    \\
    *own += x; }
LOOP(in_double, x = pow(x + 0.5, 1.5))
LOOP(in_float, x = powf(x + 0.5f, 1.5f))
LOOP(dividing, x = k / x)
LOOP(in_place, *own += out[(1 << 19) + k])
LOOP(in_variable, x += out[(1 << 19) + k])
LOOP(moving_on, own[k * 256] = x)
__global__ void meant(const float* in, double* out) { out[I] = pow(in[I] + 0.5, 1.5); }
__global__ void histogram(const int* in, int* out) { atomicAdd(out + in[I], 1); }
__global__ void count(const int* in, int* out) { if (in[I] > 127) atomicAdd(out, 1); }
"""
INPUT = np.random.default_rng(0).integers(256, size=2**19, dtype=np.int32)


@pytest.fixture(scope="module")
def page_of():
    code = course.compile(KERNELS)

    def profile(name, blocks=2048, types=(np.int32, np.float32)):
        kernel = getattr(code, name)[blocks, 256]
        return kernel.profile(INPUT.astype(types[0]), np.ones(2**20, types[1]))

    return profile


@pytest.mark.parametrize(
    ("name", "conflict"),
    [
        ("column", Conflict.DOWN_A_COLUMN),
        ("row", Conflict.ALONG_A_ROW),
        ("looked_up", Conflict.FROM_DATA),
    ],
)
def test_padding_is_advised_only_down_a_column(page_of, name, conflict):
    (entry,) = page_of(name).entries
    assert entry.launch.lines[0].conflict == conflict
    assert ("pad" in advice.bank_conflicts(entry.launch, card())) == (name == "column")


@pytest.mark.parametrize(("name", "uses"), [("one_result", 0.5), ("sixteen_results", 2)])
def test_a_patch_is_advised_only_where_there_is_none(page_of, name, uses):
    estimate = page_of(name).entries[0].launch
    assert estimate.flops / 2 / estimate.shared_reads == pytest.approx(uses, rel=0.1)
    assert ("4 x 4" in advice.busy_shared_memory(estimate, card())) == (uses < 1)


@pytest.mark.parametrize(
    "name", ["in_double", "in_float", "dividing", "in_place", "in_variable", "moving_on"]
)
def test_a_habit_is_named_only_where_the_code_has_it(page_of, name):
    estimate = page_of(name).entries[0].launch
    tips = " ".join(advice.tips_for(estimate, card()))
    assert ("double" in tips) == (name == "in_double")
    assert ("divides" in tips) == (name == "dividing")
    assert ("store it once" in tips) == (name == "in_place")


def test_doubles_that_are_meant_are_left_alone(page_of):
    estimate = page_of("meant", types=(np.float32, np.float64)).entries[0].launch
    assert not any(line.stray_doubles for line in estimate.lines)


def test_kernels_with_other_outputs_are_not_compared(page_of):
    first, second = (
        page_of(name, types=(np.int32, np.int32)).entries[0] for name in ("histogram", "count")
    )
    assert first.does_the_job_of(first) and not second.does_the_job_of(first)


def test_a_small_grid_is_put_into_words(page_of):
    tiny = page_of("count", 4, (np.int32, np.int32))
    assert "limited by the launch itself" in tiny.summary
    assert tiny.as_json()["kernels"][0]["limit"] in list(Limit)
    (few,) = page_of("dividing", 16).entries
    more = replace(few.launch, grid=(512, 1, 1))
    assert "only 16 of the 132" in few.facts["Occupancy"] and "only 16 blocks" in few.tips[0]
    assert "room for 1,056" in advice.idle_multiprocessors(more, card())
    assert "about 49 kB" in few.roofline
