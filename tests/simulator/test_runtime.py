"""The runtime's less common calls, held to what an H100 did."""

import json
from pathlib import Path

import pytest

from course.cuda.program import build
from course.cuda.source import Source, read_source
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.jupyter.programs import run_on
from course.simulator.host.kernels import blocks_that_fit, share_of_each
from course.simulator.host.run import run_program
from course.system.child import Settings
from tests import RECORDED

CALLS = Path(__file__).parent / "runtime" / "calls.cu"
PRINTED = json.loads((RECORDED / "runtime.json").read_text())
OCCUPANCY = [line.split() for line in PRINTED.pop("occupancy")]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return build(read_source(CALLS), tmp_path_factory.mktemp("calls"))


@pytest.mark.parametrize("part", PRINTED)
def test_prints_what_a_gpu_printed(part, calls):
    outcome = run_program(calls, Settings([part]))
    assert (outcome.stdout.splitlines(), outcome.exit_status) == (PRINTED[part], 0)
    # Only the calls that are wrong on purpose have findings.
    assert {f.kind for f in outcome.findings}.isdisjoint({"race", "uninitialised", "crash"})
    assert part not in ("managed", "captures") or not outcome.findings


@pytest.mark.gpu
@pytest.mark.parametrize("part", ["launches", "managed", "captures", "nodes"])
def test_our_headers_fit_the_real_library(part):
    outcome, _ = run_on("gpu", read_source(CALLS), Settings([part]))
    assert outcome.stdout.splitlines() == PRINTED[part]


def test_occupancy_with_the_limits_of_an_h100():
    device = {name: int(value) for what, name, value, *_ in OCCUPANCY if what == "limit"}
    rows = {
        wanted: [list(map(int, numbers)) for what, *numbers in OCCUPANCY if what == wanted]
        for wanted in ("blocks", "available")
    }
    assert all(rows.values())
    for threads, shared, blocks in rows["blocks"]:
        assert blocks_that_fit(threads, shared, device) == blocks, (threads, shared)
    for blocks, static, dynamic in rows["available"]:
        assert share_of_each(blocks, device) == static + dynamic


ODDS_AND_ENDS = """#include <stdio.h>
__global__ void add(int* x) { atomicAdd(x, 1); }
int main(int, char** words) {
    int *d, h = 0, multiprocessors;
    cudaStream_t s;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t nodes[2];
    cudaMalloc(&d, 4), cudaMemset(d, 0, 4), cudaStreamSynchronize(0), cudaStreamCreate(&s), cudaGraphCreate(&graph, 0);
    void* arguments[] = {&d};
    cudaKernelNodeParams kernel = {(void*)add, 1, 1, 0, arguments};
    cudaMemsetParams fill = {d, 0, 7, 4, 1, 1};
    switch (words[1][0]) {
        case 'a':  // asks about the device
            cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
        case 'f':  // a fixed grid
            cudaLaunchCooperativeKernel(add, 20, 1024, arguments);
            break;
        case 'r':  // the default stream races with another
            add<<<1, 1>>>(d);
            cudaMemsetAsync(d, 0, 4, s);
            break;
        case 'o':  // its own default stream keeps its order, and can be captured
            cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
            add<<<1, 1>>>(d), cudaLaunchKernel(add, 1, 1, arguments);
            cudaStreamEndCapture(0, &graph);
            break;
        case 'l':  // a later node comes first
        case 'c':  // a circle
            cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel);
            cudaGraphAddMemsetNode(&nodes[1], graph, nodes, words[1][0] == 'c', &fill);
            cudaGraphAddDependencies(graph, &nodes[1], &nodes[0], nullptr, 1);
            break;
        case 'd':  // doubling
            for (int i = 0; i < 60; i++) cudaGraphAddChildGraphNode(nodes, graph, nullptr, 0, graph);
            break;
        case 'm':  // memory in a graph
            cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
            cudaMallocAsync(&d, 4, s);
    }
    if (!cudaGraphInstantiate(&executable, graph)) cudaGraphLaunch(executable, 0);
    cudaDeviceSynchronize();
    cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
    printf("%d", h);
}"""


@pytest.fixture(scope="module")
def per_thread(tmp_path_factory):
    source = Source(ODDS_AND_ENDS, flags=("-DCUDA_API_PER_THREAD_DEFAULT_STREAM",))
    executable = build(source, tmp_path_factory.mktemp("per-thread"))
    return lambda case: run_program(executable, Settings([case]))


@pytest.mark.parametrize(
    ("case", "printed", "causes"),
    [
        ("asks", "0", [Cause.GRID_NOT_RESIDENT]),
        ("fixed", "20480", []),
        ("races", "0", [Cause.RACE_BETWEEN_STREAMS]),
        ("own", "2", []),
        ("later", "8", []),
        ("circle", "0", [Cause.BAD_GRAPH]),
    ],
)
def test_odds_and_ends(case, printed, causes, per_thread):
    outcome = per_thread(case)
    assert (outcome.stdout, [finding.cause for finding in outcome.findings]) == (printed, causes)
    assert any("at least 10 multiprocessors" in note for note in outcome.notes) == (case == "fixed")


@pytest.mark.parametrize(
    ("case", "words"), [("doubling", "nodes in a graph"), ("memory", "cudaMallocAsync in a graph")]
)
def test_refusal(case, words, per_thread):
    with pytest.raises(UnsupportedError, match=words):
        per_thread(case)


def test_managed_variable_in_another_source(tmp_path):
    kernel = "__managed__ int n[2] = {4, 5}; __global__ void k() { n[1] *= 2; } void go() { k<<<1, 1>>>(); }"
    main = "extern __managed__ int n[2]; void go(); int main() { go(); cudaDeviceSynchronize(); return n[1]; }"
    executable = build(Source(main, "main.cu"), tmp_path, [Source(kernel, "kernel.cu")])
    outcome = run_program(executable, Settings())
    assert (outcome.exit_status, outcome.findings) == (10, [])
