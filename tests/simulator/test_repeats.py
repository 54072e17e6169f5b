"""A launch is skipped only where simulating it again would change nothing."""

import pytest
from hypothesis import given, settings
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
    for (char* step = words[1]; *step; step++) {
        if (*step == 'p') product<<<1, 2>>>(x, y);
        if (*step == 'a') add<<<1, 2>>>(x);
        if (*step == 'c') count<<<1, 2>>>(y);
        if (*step == 'l') limit<<<1, 2>>>(x);
        if (*step == 'z') cudaMemset(y, 0, 8);
        if (*step == 'x') cudaMemcpy(x, &++next, 4, cudaMemcpyDefault);
        if (*step == 's') cudaMemcpyToSymbol(scale, &++next, 4);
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


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("paclzxs"), st.integers(1, 4)), max_size=8))
def test_skipping_changes_no_result_and_no_count(run, runs):
    steps = "".join(step * times for step, times in runs)
    (skipping, _), (plain, _) = run(steps), run(steps, min_work=10**18)
    assert (skipping.stdout, skipping.counts) == (plain.stdout, plain.counts)
    assert not skipping.findings
