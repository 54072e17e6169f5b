"""Slips that a program may mean get a note, and a finding's words fit what happened."""

import pytest

from course.cuda.program import build
from course.cuda.source import Source
from course.simulator.host.run import run_program
from course.system.child import Settings

CASES = {
    "rounds down": "twice<<<100 / 32, 32>>>(a, 100);",
    "rounds up": "twice<<<4, 32>>>(a, 100);",
    "flat block": "tile<<<1, 16>>>(b);",
    "symbol in elements": "cudaMemcpyToSymbol(weights, h, 4);",
    "symbol in part": "cudaMemcpyToSymbol(weights, h, sizeof(float));",
    "results lost": "twice<<<4, 32>>>(a, 100); cudaMemcpy(a, malloc(400), 400, cudaMemcpyDefault);",
    "needless copy": "cudaMemcpy(h, b, 400, cudaMemcpyDefault); cudaMemset(b, 0, 400);"
    "cudaMemcpy(h, b, 400, cudaMemcpyDefault);",
    "parts backwards": "for (int at = 75, n = 100; at >= 0; at -= 25)"
    "cudaMemcpy(h + at, a + at, n, cudaMemcpyDefault);",
    "registered": "cudaHostRegister(h, sizeof h, 0); float two = h[3] = 2; cublasHandle_t blas;"
    "cublasCreate(&blas); cublasSscal(blas, 4, &two, h, 1); cudaDeviceSynchronize();"
    'printf("%g", h[3]); cudaHostUnregister(h);',
    "no launch": 'cudaMemcpy(h, b, 400, cudaMemcpyDefault); printf("%f", h[0]);',
    "lockstep": "last_warp<<<1, 32>>>(a);",
    "helper's name": "twice<<<4, 32>>>(a, 101);",
}
PROGRAM = """
#include <cublas_v2.h>
__constant__ float weights[4];
__global__ void twice(float* x, int n) { int i = blockIdx.x * 32 + threadIdx.x; if (i < n) x[i] *= 2; }
__global__ void tile(float* x) { __shared__ float t[4][4]; t[threadIdx.y][threadIdx.x] = 1; x[0] = t[0][0]; }
__global__ void last_warp(volatile float* x) {
    x[threadIdx.x] += x[threadIdx.x + 4];
    x[threadIdx.x] += x[threadIdx.x + 2];
    x[threadIdx.x] += x[threadIdx.x + 1];
}
void allocate(float*& p) { cudaMalloc(&p, 400); }
int main(int, char** words) {
    float h[100] = {}, *a, *b;
    allocate(a), allocate(b);
    cudaMemcpy(a, h, sizeof h, cudaMemcpyDefault);
"""
PROGRAM += (
    "".join(f'if (!strcmp(words[1], "{n}")) {{ {code} }}\n' for n, code in CASES.items()) + "}"
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    executable = build(Source(PROGRAM), tmp_path_factory.mktemp("oversights"))
    return lambda case: run_program(executable, Settings([case]))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("rounds down", "(size + 31) / 32"),
        ("flat block", "always 0 in a block of 16 threads"),
        ("symbol in elements", "sizeof(weights)"),
        ("results lost", "cudaMemcpyDeviceToHost"),
    ],
)
def test_a_likely_slip_gets_a_note(run, case, words):
    assert any(words in note for note in run(case).notes)


@pytest.mark.parametrize(
    "case", ["rounds up", "symbol in part", "needless copy", "parts backwards"]
)
def test_its_harmless_neighbour_gets_nothing(run, case):
    outcome = run(case)
    assert (outcome.notes, outcome.findings) == ([], [])


def test_cublas_takes_the_hosts_own_pointer_to_registered_memory(run):
    outcome = run("registered")
    assert (outcome.stdout, outcome.findings) == ("4", [])


def test_a_forgotten_launch_is_found_once_the_host_uses_the_result(run):
    assert [finding.kind for finding in run("no launch").findings] == ["incomplete-output"]


def test_a_warp_that_is_taken_to_run_in_step_is_one_finding(run):
    (finding,) = run("lockstep").findings
    assert finding.kind == "race" and "__syncwarp" in finding.advice


def test_memory_from_a_helper_has_its_callers_name(run):
    assert "`a` has 400 bytes" in run("helper's name").findings[0].message
