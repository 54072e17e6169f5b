"""A copy counts as overlapped where it is pinned, and nothing orders it against some computation."""

import pytest

from course.cuda.program import build
from course.cuda.source import Source
from course.simulator.host.run import run_program
from course.system.child import Settings

# Each program, with its pinned bytes and its overlapped ones.
CASES = {
    "one stream": ("UP(pinned, s); RUN(s); UP(pinned, s);", 32, 0),
    "copy first": ("UP(pinned, s); RUN(t);", 16, 16),
    "kernel first": ("RUN(t); UP(pinned, s);", 16, 16),
    "counted once": ("RUN(t); UP(pinned, s); RUN(t); RUN(t);", 16, 16),
    "two copies": ("UP(pinned, s); UP(pinned, s); RUN(t);", 32, 32),
    "download": ("cudaMemcpyAsync(pinned, x, 16, cudaMemcpyDefault, s); RUN(t);", 16, 16),
    "cuBLAS": ("UP(pinned, s); cublasSetStream(h, t); cublasSscal(h, 4, plain, y, 1);", 16, 16),
    "pageable": ("RUN(t); UP(plain, s);", 0, 0),
    "registered": ("cudaHostRegister(plain, 16, 0); RUN(t); UP(plain, s);", 16, 16),
    "on the device": ("RUN(t); cudaMemcpyAsync(x, x + 2, 8, cudaMemcpyDefault, s);", 0, 0),
    "default stream": ("UP(pinned, s); RUN(0); UP(pinned, s);", 32, 0),
    "host waits": ("UP(pinned, s); cudaStreamSynchronize(s); RUN(t);", 16, 0),
    "stream waits for the first of two": (
        "UP(pinned, s); cudaEventRecord(e, s); UP(pinned, s); cudaStreamWaitEvent(t, e); RUN(t);",
        32,
        16,
    ),
    "an event is no computation": ("cudaEventRecord(e, t); UP(pinned, s);", 16, 0),
}
BRANCHES = "\n".join(f"case {i}: {text} break;" for i, (text, *_) in enumerate(CASES.values()))
PROGRAM = f"""#include <cstdlib>
#include <cublas_v2.h>
#define UP(from, stream) cudaMemcpyAsync(x, from, 16, cudaMemcpyHostToDevice, stream)
#define RUN(stream) fill<<<1, 4, 0, stream>>>(y)
__global__ void fill(float* y) {{ y[threadIdx.x] = 1; }}
int main(int, char** words) {{
    float plain[4] = {{}}, *pinned, *x, *y;
    cudaMallocHost(&pinned, 16); cudaMalloc(&x, 16); cudaMalloc(&y, 16);
    memset(pinned, 0, 16); cudaMemset(x, 0, 16); cudaMemset(y, 0, 16);
    cudaStream_t s, t; cudaStreamCreate(&s); cudaStreamCreate(&t);
    cudaEvent_t e; cudaEventCreate(&e);
    cublasHandle_t h; cublasCreate(&h);
    switch (atoi(words[1])) {{ {BRANCHES} }}
    cudaDeviceSynchronize();
}}"""


@pytest.fixture(scope="module")
def executable(tmp_path_factory):
    return build(Source(PROGRAM), tmp_path_factory.mktemp("overlaps"))


@pytest.mark.parametrize("name", CASES)
def test_the_bytes_that_may_overlap(name, executable):
    outcome = run_program(executable, Settings([str(list(CASES).index(name))]))
    assert not outcome.findings
    assert (outcome.counts.pinned_bytes_copied, outcome.counts.bytes_overlapped) == CASES[name][1:]
