"""Every path gives the interpreter's results, findings, counts and footprints."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.simulator.device import simulate
from tests import RECORDED
from tests.simulator import conformance
from tests.simulator.fast.paths import Rehearsed, compare_paths, fast_path

HERE = Path(__file__).parent
KINDS = HERE.parents[2] / "benchmarks" / "simulated.cu"
FAULTS = re.findall(
    r"\w+", re.search(r"enum Fault \{(.*?)\}", (HERE / "faults.cu").read_text(), re.S)[1]
)


def numbers(count, dtype="f4"):
    return np.random.default_rng(count).standard_normal(count).astype(dtype)


@pytest.mark.parametrize("name", conformance.BITS)
@pytest.mark.one_in(3)
def test_conformance_kernels(name):
    sample = conformance.BITS[name]
    compare_paths(sample.launch(), sample.arguments(), ["all compiled"])


@pytest.mark.parametrize("seed", range(0, conformance.RANDOM_KERNELS, 10))
@pytest.mark.one_in(4)
def test_random_kernels_give_the_gpus_bits_when_compiled(seed):
    sample = conformance.random_sample(seed)
    compare_paths(sample.launch(), sample.arguments(), ["one core, not compiled"])
    arguments = sample.arguments()
    with fast_path(team=Rehearsed):
        assert simulate(sample.launch(), arguments).findings == []
    recorded = json.loads((RECORDED / "random.json").read_text())
    assert conformance.digest(arguments[1]) == recorded[seed]


@pytest.mark.parametrize("name", ["naive", "tiled", "register_tiled"])
@settings(max_examples=4)
@given(n=st.integers(70, 150))
def test_products_of_any_size(name, n):
    blocks = -(-n // (64 if name == "register_tiled" else 16))
    launch = course.load(KINDS)[name][(blocks, blocks), (16, 16)].launch()
    arguments = [numbers(n * n), numbers(n * n + 1), course.unwritten(n * n), n]
    expected, finished = compare_paths(launch, arguments)
    assert finished and not expected.findings


def test_tensor_cores():
    launch = course.load(KINDS).tensor_cores[(3, 3), (128, 4)].launch()
    arguments = [numbers(192**2, "f2"), numbers(192**2 + 1, "f2"), course.unwritten(192**2), 192]
    expected, finished = compare_paths(launch, arguments)
    assert finished and not expected.findings


@pytest.mark.parametrize("name", ["element_wise", "tree_reduction", "shuffle_reduction"])
@settings(max_examples=4)
@given(count=st.integers(1000, 40_000))
def test_vectors_of_any_length(name, count):
    launch = course.load(KINDS)[name][-(-count // 256), 256].launch()
    arguments = [numbers(count), numbers(count + 1), np.zeros(count, "f4"), count]
    expected, finished = compare_paths(launch, arguments)
    assert finished and not expected.findings


@settings(max_examples=25)
@given(
    kind=st.sampled_from(["char", "short", "float", "double", "float4"]),
    block=st.tuples(st.integers(1, 40), st.integers(1, 5)),
    steps=st.tuples(*[st.integers(-5, 20)] * 2),
    out_step=st.integers(1, 9),
    idle=st.integers(0, 2**32 - 1) | st.just(0),
)
def test_any_pattern_of_addresses(kind, block, steps, out_step, idle):
    program = course.compile(f"""
        __global__ void copy(const {kind}* x, {kind}* y, int across, int down, int out, unsigned idle) {{
            int t = threadIdx.y * blockDim.x + threadIdx.x, id = blockIdx.x * blockDim.x * blockDim.y + t;
            int from = 300 + across * (int)threadIdx.x + down * (int)threadIdx.y + 8 * (int)blockIdx.x;
            if (!(idle >> (t + blockIdx.x / 3) % 32 & 1)) y[id * out] = x[from];
        }}""")
    dtype = {"char": "i1", "short": "i2", "double": "f8"}.get(kind, "f4")
    x = (numbers(5000) * 50).astype(dtype)
    arguments = [x, course.unwritten(4 * 6 * 200 * 9, dtype), *steps, out_step, idle]
    expected, finished = compare_paths(program.copy[6, block].launch(), arguments)
    assert finished and not expected.findings


@pytest.mark.parametrize("fault", FAULTS)
@settings(max_examples=2)
@given(faulty_block=st.integers(1, 78))
def test_a_mistake_in_one_block_is_found_on_every_path(fault, faulty_block):
    launch, n = course.load(HERE / "faults.cu").blur[80, 64].launch(), 80 * 64 - 7
    outputs = course.unwritten(n), course.unwritten(80 * 64)
    arguments = [numbers(n), *outputs, n, FAULTS.index(fault), faulty_block]
    expected, finished = compare_paths(launch, arguments)
    assert bool(expected.findings) == (fault != "NONE")
    assert finished == (fault == "NONE")


RIGHT = {
    "in place": "y[i] = 2 * y[i] + x[i]; __syncthreads(); float v = y[i ^ 1]; __syncthreads(); y[i] = v;",
    "reads back": "z[i] = x[i]; __syncthreads(); y[i] = z[i ^ 5];",
    "a vote": "y[i] = __syncthreads_count(x[i] > 0) + 100 * __syncthreads_and(x[i] > -2);",
    "early return": "if (t >= 40) return; s[t] = x[i]; __syncthreads(); y[i] = s[39 - t];",
    "float atomics": "y[i] = atomicAdd(&y[N + t % 3], x[i]);",
    "shared atomics": "s[t] = 0; __syncthreads(); atomicAdd(&s[t % 5], x[i]); __syncthreads(); y[i] = s[t];",
    "constant": "y[i] = table[t % 4] * x[i];",
    "triangle": "float v = 0; for (int j = 0; j <= blockIdx.x / 8; j++) v += x[j]; y[i] = v;",
    "reads its neighbours": "y[i] = y[N + (i + 64) % N] + y[N];",
    "an index from memory": "y[i] = x[(int)fabsf(x[t] * 9)];",
    "half warps": "y[i] = __shfl_down_sync(0xffffu << (t & 16), x[i], 1, 16) + __activemask();",
    "equal stores": "s[t / 2] = x[i / 2]; __syncthreads(); y[i] = s[t % 32];",
}


def kernel_of(body):
    return course.compile(f"""
        #define N (48 * 64)
        __constant__ float table[4] = {{1, 2, 3, 4}};
        __global__ void k(const float* x, float* y, float* z) {{
            __shared__ float s[64];
            int t = threadIdx.x, i = blockIdx.x * 64 + t;
            {body}
        }}""").k[48, 64]


@pytest.mark.parametrize("body", RIGHT.values(), ids=RIGHT)
def test_right_kernels_finish_on_the_fast_path(body):
    arguments = [numbers(48 * 64), numbers(96 * 64), course.unwritten(48 * 64)]
    expected, finished = compare_paths(kernel_of(body).launch(), arguments)
    assert finished and not expected.findings


def test_stores_that_are_equal_in_one_block_may_race_in_another():
    x = np.ones(48 * 64, "f4")
    x[30 * 64 + 7] = 2
    launch = kernel_of("s[t / 2] = x[i]; __syncthreads(); y[i] = s[t % 32];").launch()
    expected, _ = compare_paths(launch, [x, numbers(96 * 64), numbers(1)])
    assert [finding.kind for finding in expected.findings] == ["race"]


def test_a_gap_in_an_input_is_found_in_any_block():
    x = course.unwritten(48 * 64)
    x[: 30 * 64 + 7], x[30 * 64 + 8 :] = 1, 2
    expected, _ = compare_paths(
        kernel_of("y[i] = x[i];").launch(), [x, numbers(96 * 64), numbers(1)]
    )
    assert [finding.kind for finding in expected.findings] == ["uninitialised"]


LEFT_TO_THE_INTERPRETER = {
    "printf": 'if (i == 999) printf("here"); y[i] = 1;',
    "a fence": "y[i] = x[i]; __threadfence();",
    "one flag from all blocks": "if (t == 0) y[0] = 1;",
    "a shuffle with lanes that return": "if (t >= 40) return; y[i] = __shfl_sync(~0u, x[i], 0);",
    "two arrays at once": "y[i] = (t % 2 ? x : y + N)[i];",
}


@pytest.mark.parametrize("body", LEFT_TO_THE_INTERPRETER.values(), ids=LEFT_TO_THE_INTERPRETER)
def test_what_the_fast_path_cannot_run_is_still_run(body):
    arguments = [numbers(48 * 64), numbers(96 * 64), course.unwritten(48 * 64)]
    expected, finished = compare_paths(kernel_of(body).launch(), arguments)
    assert not finished and not expected.findings


@pytest.mark.parametrize("store", ["y[i] = own[t];", "own[t] = x[i];"], ids=["reads", "writes"])
def test_arrays_that_are_reached_through_a_table(store):
    kernel = course.compile(f"""
        __device__ float first[24 * 64], second[24 * 64];
        __device__ float* table[] = {{first, second}};
        __global__ void k(const float* x, float* y) {{
            int t = threadIdx.x, i = blockIdx.x * 64 + t;
            float* own = table[blockIdx.x / 24] + blockIdx.x % 24 * 64;
            {store}
        }}""").k[48, 64]
    expected, finished = compare_paths(kernel.launch(), [numbers(48 * 64), numbers(96 * 64)])
    assert finished and not expected.findings
