"""The timing model: what it counts, what it leaves alone, and how near it comes to an H100."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course import cli
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.card import read_card
from course.device.estimate import Limit
from course.device.launch import Launch, dim3
from course.device.memory import upload_arguments
from course.errors import CourseError
from course.simulator.device import run
from course.simulator.estimate.card import H100, card
from course.simulator.estimate.launch import estimate_launch
from course.simulator.memory import Memory
from tests.recorded.calibration.launches import CASES, recorded_seconds

START = "int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;"


def prepared(body, grid=1, block=64, n=0, size=4096):
    module = compile_module(
        Source(f"__global__ void k(int* x, float* y, int n) {{ {START}\n{body} }}")
    )
    launch, memory = Launch(module, module.kernels[0], dim3(grid), dim3(block)), Memory()
    arguments = [np.arange(size, dtype="i4"), np.ones(size, "f4"), n]
    return memory, launch, upload_arguments(memory, launch, arguments, {})[0]


def estimate(*arguments, **options):
    return estimate_launch(*prepared(*arguments, **options))


def total(found, field):
    return sum(getattr(line, field) for line in found.lines)


def test_the_recorded_times_of_launches_outside_the_fit():
    seconds = recorded_seconds()
    assert seconds.keys() == CASES.keys()
    cases = [case for case in CASES.values() if not case.is_fitted][::5]
    errors = [abs(estimate_launch(*c.on_simulator()).seconds / seconds[c.name] - 1) for c in cases]
    assert len(errors) >= 30
    assert np.median(errors) <= card().typical_error
    assert np.quantile(errors, 0.9) <= 0.35


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("streams.add<float> 131072/256 33554432", Limit.MEMORY),
        ("streams.transpose<float,true> 32x32/32x32 1024", Limit.L2),
        ("products.conflicted<float,32,0> 64x64/32x32 2048,2048,2048", Limit.L1),
        ("sums.iterate<float,0> 4096/256 200", Limit.ARITHMETIC),
        ("sums.all_atomic<float> 4096/256 1048576", Limit.ATOMICS),
        ("streams.copy<float> 524288/32 16777216,1,1", Limit.LATENCY),
        ("streams.axpy<float> 1/256 1048576", Limit.TOO_FEW_BLOCKS),
    ],
)
def test_each_limit(name, limit):
    found = estimate_launch(*CASES[name].on_simulator())
    assert found.limit == limit == max(found.bounds, key=found.bounds.get)
    assert found.seconds == pytest.approx(recorded_seconds()[name], rel=0.2)
    assert total(found, "share") == pytest.approx(1, abs=0.05)


def test_a_tiled_product_has_the_textbook_counts():
    found = estimate_launch(
        *CASES["products.tiled<float,32> 128x128/32x32 4096,4096,4096"].on_simulator()
    )
    assert found.flops == pytest.approx(2 * 4096**3)
    assert found.memory_bytes == pytest.approx(3 * 4 * 4096**2, rel=0.01)
    # Of a step's 32 reads of A's tile, each four become one.
    assert total(found, "shared_requests") == pytest.approx(4096**3 / 32 / 32 * (32 + 8 + 2))
    assert total(found, "bank_conflicts") == 0
    assert (found.occupancy.blocks, found.occupancy.shared_bytes) == (2, 8192)


@settings(max_examples=25)
@given(st.integers(1, 5), st.integers(1, 100), st.integers(0, 40))
def test_small_launches_count_what_the_simulator_does(grid, block, n):
    body = """__shared__ float s[4096];
        s[t * n] = 1;
        __syncthreads();
        for (int j = 0; j < t % 5; j++) y[i] += x[x[i] * n % 4096 + j] + s[t * n];"""
    memory, launch, packed = prepared(body, grid, block, n, size=4200)
    found, counts = estimate_launch(memory, launch, packed), run(memory, launch, packed).counts
    assert total(found, "sectors") == counts.load_sectors + counts.store_sectors
    assert total(found, "global_requests") == counts.load_requests + counts.store_requests
    assert total(found, "bank_conflicts") == counts.bank_conflicts


@pytest.mark.parametrize(
    ("body", "grid", "n", "additions"),
    [
        ("for (int j = 0; j < n; j++) s += y[j & 63];", 1, 10**9, 10**9),
        ("for (int j = n; j > 0; j -= 7) s += y[j & 63];", 1, 7 * 10**7, 10**7),
        (
            "for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) s += y[j & 63];",
            1,
            10**5,
            10**10,
        ),
        (
            "for (int k = 0; k < n; k++) for (int j = 0; j < k; j++) s += y[j & 63];",
            1,
            10**5,
            5 * 10**9,
        ),
        ("for (int j = 0; j < blockIdx.x; j++) s += y[j & 63];", 2000, 0, 2000**2 / 2),
        ("if (blockIdx.y < blockIdx.x) s += y[t];", (500, 500), 0, 500**2 / 2),
        ("if (blockIdx.x == 0) for (int j = 0; j < n; j++) s += y[j & 63];", 10**5, 1000, 1000),
        ("s = y[t] + gridDim.y;", (2**31 - 1, 65535), 0, 2**47),
    ],
)
def test_long_loops_and_unequal_blocks_are_scaled_up(body, grid, n, additions):
    found = estimate(f"float s = y[99]; {body} y[t] = s;", grid, 32, n)
    assert found.flops == pytest.approx(32 * additions, rel=0.08)


def test_memory_is_left_as_it_was_and_the_estimate_repeats():
    body = "while (atomicAdd(x, 1) < 500) x[t + 1]++; while (x[t + 1] > 0) x[t + 1] -= 2; y[i] = 5;"
    memory, launch, packed = prepared(body, grid=3)

    def contents():
        return [(each.data.tobytes(), each.written.tobytes()) for each in memory.slots.values()]

    before, first = contents(), estimate_launch(memory, launch, packed)
    assert total(first, "atomics") >= 500
    assert contents() == before
    assert estimate_launch(memory, launch, packed) == first


def test_an_endless_kernel_is_refused_and_its_stores_undone(monkeypatch):
    monkeypatch.setattr("course.simulator.estimate.sampling.MOST_WORK", 10**6)
    memory, launch, packed = prepared("while (((volatile int*)x)[t] >= n) x[t] = 7;")
    with pytest.raises(CourseError, match=r"k cannot be estimated.*still going"):
        estimate_launch(memory, launch, packed)
    assert next(iter(memory.slots.values())).data.view("i4")[:3].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "body",
    [
        "",
        'printf("%d", i); assert(n);',
        "x[x[i + 100000] - 5000] = 1;",
        "y[i] = *(*(float**)x + t);",
        "int unset; y[i / n] = unset;",
    ],
)
def test_a_faulty_or_empty_kernel_still_has_a_time(body):
    assert card().launch_seconds < estimate(body, grid=4).seconds < 1e-5


def test_a_launch_that_a_gpu_refuses_has_none():
    with pytest.raises(CourseError, match="refuses to launch"):
        estimate("y[0] = 1;", block=2048)


def test_another_cards_table(tmp_path, monkeypatch):
    launch = CASES["streams.add<float> 131072/256 33554432"].on_simulator()
    usual, slow = estimate_launch(*launch), replace(card(), name="Slow", memory_bandwidth=3e11)
    (tmp_path / "slow.json").write_text(slow.as_json())
    monkeypatch.setenv("COURSE_CARD", str(tmp_path / "slow.json"))
    assert card() == slow
    assert estimate_launch(*launch).seconds == pytest.approx(usual.memory_bytes / 3e11, rel=0.02)


TABLE = json.loads(H100.read_text())


@pytest.mark.parametrize(
    "text",
    [None, "", "[]", *map(json.dumps, [{"name": "x"}, TABLE | {"clock": 0}, TABLE | {"clock": "fast"}, TABLE | {"peak_flops": {}}, TABLE | {"multiprocessors": 0.5}])],
)  # fmt: skip
def test_a_bad_table_is_refused(tmp_path, text):
    if text is not None:
        (tmp_path / "card.json").write_text(text)
    with pytest.raises(CourseError, match="course bench --card"):
        read_card(tmp_path / "card.json")


def test_measuring_a_table_takes_no_suite(tmp_path, capsys):
    assert cli.main(["bench", "ladder", "--card", str(tmp_path / "card.json")]) == 2
    assert "takes no suite" in capsys.readouterr().err


@pytest.mark.gpu
def test_measuring_a_table(tmp_path):
    assert cli.main(["bench", "--card", str(tmp_path / "card.json")]) == 0
    measured = read_card(tmp_path / "card.json")
    assert measured.shared_latency < measured.l2_latency < measured.memory_latency
    assert measured.memory_bandwidth < measured.l2_bandwidth
