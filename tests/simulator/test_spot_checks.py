"""A launch that a profile only samples still has its first and last block checked."""

import numpy as np
import pytest

import course
from course.cli import main
from course.device.findings import Kind
from course.simulator import spot_checks
from course.simulator.host import sampling

KERNELS = """
#define I (blockIdx.x * 64 + threadIdx.x)
__global__ void add_one(const int* in, int* out) { out[I] += in[I] + 1; }
__global__ void reverse(const int* in, int* out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[I];
    out[I] = tile[63 - threadIdx.x];
}
__global__ void fill(int* out) { out[I] = 1; }
__global__ void divide(const int* in, int* out) { out[I] = 7 / in[I]; }
__global__ void gather(const int* in, int* out) { out[I] = in[in[I] - 1]; }
__global__ void follow(int* out) { out[I + out[I] - 1] = 1; }
__global__ void last_waits(int* count) {
    if (atomicAdd(count, 1) < 0 || blockIdx.x + 1 == gridDim.x)
        while (atomicAdd(count, 0) < 64 * gridDim.x) {}
}
"""
MAIN = """
int main() {
    int *a, *b;
    cudaMalloc(&a, 4 << 16), cudaMalloc(&b, 4 << 16);
    cudaMemset(a, 0, 4 << 16), cudaMemset(b, 0, 4 << 16);
    %s
}"""


@pytest.fixture(scope="module")
def code():
    return course.compile(KERNELS)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("add_one<<<1025, 64>>>(a, b);", 1),
        ("fill<<<1024, 64>>>(a); reverse<<<1024, 64>>>(a, b);", 1),
        ("fill<<<1024, 64>>>(a); divide<<<1024, 64>>>(a, b); gather<<<1024, 64>>>(a, b);", 0),
    ],
)
def test_a_program_is_told_only_what_made_up_values_cannot_cause(
    body, status, tmp_path, capfd, monkeypatch
):
    monkeypatch.setattr(sampling, "MAX_WORK", 10**5)
    (tmp_path / "main.cu").write_text(KERNELS + MAIN % body)
    assert main(["profile", str(tmp_path / "main.cu")]) == status
    out = " ".join(capfd.readouterr().out.split())
    assert "other blocks had none" in out and ("Mend the mistake" in out) == bool(status)


@pytest.mark.parametrize("size", [2**8, 2**16])
@pytest.mark.parametrize(
    ("kernel", "more_blocks", "kinds"),
    [
        ("add_one", 0, set()),
        ("add_one", 1, {Kind.OUT_OF_BOUNDS}),
        ("divide", 0, {Kind.DIVISION_BY_ZERO}),
        ("gather", 0, {Kind.OUT_OF_BOUNDS}),
    ],
)
def test_a_profile_from_python_finds_mistakes_and_changes_nothing(
    code, size, kernel, more_blocks, kinds
):
    a, out = np.zeros((2, size), np.int32)
    page = getattr(code, kernel)[size // 64 + more_blocks, 64].profile(a, out)
    assert {each.kind for each in page.findings} == kinds and not out.any()


def test_an_output_that_is_too_large_to_copy_causes_no_finding(code, monkeypatch):
    monkeypatch.setattr(spot_checks, "MAX_COPIED", 0)
    ones = np.ones(2**16, np.int32)
    assert not code.follow[1024, 64].profile(ones).findings
    assert code.fill[1025, 64].profile(ones).findings


def test_a_block_that_waits_for_the_others_is_no_finding(code, monkeypatch):
    from course.jupyter.launch_profiles import Inputs

    monkeypatch.setattr(spot_checks, "MAX_WORK", 10**5)
    inputs = Inputs(code.last_waits[8, 64].launch(), [np.zeros(1, np.int32)], {})
    assert inputs.end_findings() == []
