"""A launch is skipped only where simulating it again would change nothing."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from course.cuda.program import build
from course.cuda.source import Source
from course.simulator.host import launches, repeats
from course.simulator.host.run import run_program
from course.system.child import Settings

# Each letter of the argument is a step.
PROGRAM = """
__constant__ int scale = 2;
__global__ void product(const int* x, int* y) { y[threadIdx.x] = scale * x[threadIdx.x]; }
__global__ void add(int* x) { x[threadIdx.x] += 1; }
__global__ void count(int* y) { atomicAdd(y, 1); }
__global__ void limit(int* x) { x[threadIdx.x] = min(x[threadIdx.x], 5); }
int main(int, char** words) {
    int *x, *y, h[2] = {1, 1}, next = 3;
    cudaMalloc(&x, 8), cudaMalloc(&y, 8);
    cudaMemcpy(x, h, 8, cudaMemcpyDefault), cudaMemset(y, 0, 8);
    int* managed;
    cudaMallocManaged(&managed, 8), managed[0] = managed[1] = 1;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream), cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    product<<<1, 2, 0, stream>>>(x, y), cudaMemsetAsync(y, 0, 8, stream);
    cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&ready, graph, 0);
    bool is_quiet = words[1][0] == 'q';  // it copies back only at the end
    for (char* step = words[1]; *step; step++) {
        if (*step == 'p') product<<<1, 2>>>(x, y);
        if (*step == 'a') add<<<1, 2>>>(x);
        if (*step == 'c') count<<<1, 2>>>(y);
        if (*step == 'l') limit<<<1, 2>>>(x);
        if (*step == 'z') cudaMemset(y, 0, 8);
        if (*step == 'x') cudaMemcpy(x, &++next, 4, cudaMemcpyDefault);
        if (*step == 's') cudaMemcpyToSymbol(scale, &++next, 4);
        if (*step == 'm') product<<<1, 2>>>(managed, y), cudaDeviceSynchronize();
        if (*step == 'M') cudaDeviceSynchronize(), managed[0] = ++next;
        if (*step == 'g') cudaGraphLaunch(ready, 0);
        if (is_quiet && step[1]) continue;
        cudaMemcpy(h, x, 4, cudaMemcpyDefault), cudaMemcpy(h + 1, y, 4, cudaMemcpyDefault);
        printf("%d %d, ", h[0], h[1]);
    }
}"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    executable = build(Source(PROGRAM), tmp_path_factory.mktemp("repeats"))

    def run(steps, min_work=0):
        simulated, execute = [], launches.execute
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(repeats, "MIN_WORK", min_work)
            patch.setattr(
                launches, "execute", lambda *a, **k: simulated.append(1) or execute(*a, **k)
            )
            return run_program(executable, Settings([steps])), len(simulated)

    return run


@pytest.mark.parametrize(("step", "most"), [("p", 2), ("l", 3)])
def test_a_timing_loop_is_simulated_only_at_its_start(run, step, most):
    outcome, simulated = run(step * 50)
    assert outcome.counts.launches == 50 and simulated <= most


def test_memory_is_not_read_again_between_launches_alone(run, monkeypatch):
    digests, digest_of = [], repeats.digest_of
    monkeypatch.setattr(repeats, "digest_of", lambda arrays: digests.append(1) or digest_of(arrays))
    run("q" + "p" * 50)
    assert 0 < len(digests) <= 3


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("paclzxsmMg"), st.integers(1, 4)), max_size=8), st.booleans()
)
@example([("p", 3), ("g", 2), ("p", 1)], True)
@example([("m", 3), ("M", 1), ("m", 1)], True)
@example([("p", 3), ("a", 1), ("p", 1)], True)
def test_skipping_changes_no_result_and_no_count(run, runs, is_quiet):
    steps = "q" * is_quiet + "".join(step * times for step, times in runs)
    (skipping, _), (plain, _) = run(steps), run(steps, min_work=10**18)
    assert (skipping.stdout, skipping.counts) == (plain.stdout, plain.counts)
    assert not skipping.findings
