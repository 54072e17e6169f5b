"""Events give estimated times, which respect streams, and which no check ever sees."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.cuda.source import Source, read_source
from course.simulator.estimate import launch as model
from course.simulator.estimate import transfers
from course.simulator.host import programs, timing
from course.simulator.host.profiles import THRUST_NOTE
from course.simulator.host.run import CLOCK_NOTE
from course.simulator.host.timeline import Cost, Timeline, Unit
from course.system.child import Settings
from tests import RECORDED

STREAMS = Path(__file__).with_name("timing") / "streams.cu"
HEAD = """#include <cstdio>
#include <vector>
#include <unistd.h>
#include <cublas_v2.h>
#include <curand.h>
__global__ void spin(float* x, const int* steps, int unused) {
    float value = threadIdx.x;
    for (int i = 0; i < *steps; i++) value = value * 0.5f + 1;
    x[threadIdx.x] = value;
}
#define TIME(...) cudaEventRecord(start); __VA_ARGS__; cudaEventRecord(stop); \\
    cudaEventSynchronize(stop); cudaEventElapsedTime(&ms, start, stop); printf("%g\\n", ms);
int main() {
    cudaEvent_t start, stop; cudaEventCreate(&start); cudaEventCreate(&stop);
    float ms, *x; int* steps; cudaMalloc(&x, 1 << 22); cudaMalloc(&steps, 4);
    auto set = [&](int n) { cudaMemcpy(steps, &n, 4, cudaMemcpyHostToDevice); };
    set(2000);
"""


def run(body, head=HEAD, **settings):
    outcome = programs.run(Source(f"{head}{body}\n}}"), Settings(**settings))[0]
    return outcome, [float(word) for word in outcome.stdout.split()]


@pytest.fixture
def estimated(monkeypatch):
    """The launches that the model is asked about."""
    launches, real = [], model.estimate_launch
    monkeypatch.setattr(
        model, "estimate_launch", lambda *given: launches.append(given[1]) or real(*given)
    )
    return launches


@pytest.fixture(scope="module")
def streams():
    outcome = programs.run(read_source(STREAMS), Settings())[0]
    assert not outcome.findings and len(outcome.notes) == 1
    rows = (line.split(": ") for line in outcome.stdout.splitlines())
    return {name: 1000 * float(milliseconds) for name, milliseconds in rows}


def test_work_overlaps_only_where_nothing_orders_it(streams):
    launch, upload = streams["a launch"], streams["an upload"]
    expected = {
        "up and down in one stream": 2 * upload,
        "up and down in two streams": upload,
        "a launch after an upload": launch + upload,
        "a launch beside an upload": max(launch, upload),
        "a launch that waits for an upload": launch + upload,
        "four launches in one stream": 4 * launch,
        "four launches in four streams": launch,
        "four launches with waits between": 4 * launch + 3e6 * transfers.RESTART_SECONDS,
        "a graph of two branches": 2 * launch,
    }
    assert {name: streams[name] for name in expected} == pytest.approx(expected, rel=0.15)


def test_copies_and_fills_in_streams_are_near_an_h100s(streams):
    recorded = dict(json.loads((RECORDED / "library-times.json").read_text())["streams"])
    names = [
        "nothing",
        "a fill",
        "an upload",
        "up and down in one stream",
        "up and down in two streams",
    ]
    assert [streams[name] for name in names] == pytest.approx(
        [recorded[n] for n in names], rel=0.35
    )


def test_repeats_are_estimated_once_and_other_data_again(estimated):
    launch = "spin<<<1, 32>>>(x, steps, 0)"
    outcome, (once, again, twenty, longer) = run(
        f"""TIME({launch}) set(2000); TIME({launch}) set(2000);
        TIME(for (int i = 0; i < 20; i++) {launch}) set(20000); TIME({launch})"""
    )
    gap = 1000 * transfers.EVENT_SECONDS
    assert again == once and twenty - gap == pytest.approx(20 * (once - gap), rel=1e-3)
    assert longer > 4 * once
    assert len(estimated) <= 3 and len(outcome.notes) == 1


def test_a_loop_of_ever_new_arguments_stops_paying(estimated, monkeypatch):
    monkeypatch.setattr(timing, "MAX_ESTIMATES", 3)
    _, (one, ten) = run(
        """TIME(spin<<<1, 32>>>(x, steps, 0))
        TIME(for (int i = 0; i < 10; i++) spin<<<1, 32>>>(x, steps, i))"""
    )
    assert len(estimated) == 3 and 5 * one < ten < 10 * one


def test_a_program_that_asks_for_no_time_pays_for_none(estimated):
    outcome, _ = run("cudaEventRecord(start); spin<<<1, 32>>>(x, steps, 0); cudaEventRecord(stop);")
    assert outcome.counts.launches == 1 and not estimated and not outcome.notes


def test_a_check_never_sees_an_estimate(estimated):
    _, (milliseconds,) = run("TIME(spin<<<1, 32>>>(x, steps, 0))", is_check=True)
    assert math.isnan(milliseconds) and not estimated


def test_a_fault_in_the_model_costs_only_the_time(monkeypatch):
    monkeypatch.setattr(model, "estimate_launch", lambda *_: 1 / 0)
    outcome, (launch, fill) = run("TIME(spin<<<1, 32>>>(x, steps, 0)) TIME(cudaMemset(x, 0, 64))")
    assert math.isnan(launch) and fill > 0 and not outcome.findings and len(outcome.notes) == 2


def test_libraries_take_time_and_the_host_is_measured():
    outcome, (*others, sleep) = run(
        """cublasHandle_t handle; cublasCreate(&handle); float one = 1, zero = 0;
        curandGenerator_t generator; curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);

        TIME(curandGenerateUniform(generator, x, 1 << 17))
        TIME(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 256, 256, 256, &one, x, 256, x, 256, &zero, x + 65536, 256))
        TIME(thrust::sort(thrust::device, x, x + 64))
        TIME(usleep(50000); clock())""",
        head="#include <thrust/sort.h>\n#include <thrust/execution_policy.h>\n" + HEAD,
    )
    assert not outcome.findings and all(0.004 < each < 0.5 for each in others) and sleep >= 50
    assert {THRUST_NOTE, CLOCK_NOTE} < set(outcome.notes) and len(outcome.notes) == 4


@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from(Unit), st.integers(1, 9)), max_size=30)
)
def test_streams_keep_their_order_and_units_do_one_thing_at_a_time(work):
    timeline, counts, busy = Timeline(), dict.fromkeys(range(4), 0), {unit: [] for unit in Unit}
    for stream, unit, seconds in work:
        before = timeline.end_of({stream: counts[stream]})
        counts[stream] += 1
        timeline.place(stream, {stream: counts[stream]}, Cost(unit, seconds))
        end = timeline.end_of({stream: counts[stream]})
        start = end - seconds
        assert all(end <= first or last <= start for first, last in busy[unit])
        assert start == before or (start > before and any(start == last for _, last in busy[unit]))
        busy[unit].append((start, end))
