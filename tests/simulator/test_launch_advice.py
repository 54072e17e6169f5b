"""What a whole program is told about its launches follows from what they did."""

import pytest

from course.cuda.program import build
from course.cuda.source import Source
from course.simulator.host.run import run_program
from course.system.child import Settings

KERNELS = """#include <cuda_fp16.h>
#define I (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void fill(float* a, int n) { if (I < n) a[I] = I; }
__global__ void add(float* a, int n) { if (I < n) a[I] += 1; }
__global__ void square(float* a, int n) { int i = I / 32, j = I % 32; if (i >= n && j >= n) return; a[i * n + j] = 0; }
__global__ void same(float* a) { a[threadIdx.x] = 1; } // same
__global__ void by32(float* a) { int i = blockIdx.x * 32 + threadIdx.x; if (i < 64) a[i] = 1; }
__global__ void dynamic(float* a) { extern __shared__ float s[]; s[threadIdx.x] = 1; __syncthreads(); a[I] = s[0]; }
__global__ void tile(float* a) { __shared__ float s[4][4]; s[threadIdx.y][threadIdx.x] = 1; __syncthreads();
  a[blockIdx.y * 32 + threadIdx.y * 8 + blockIdx.x * 4 + threadIdx.x] = s[3][3]; }
__global__ void racy(float* a) { __shared__ float s[64]; s[threadIdx.x] = 1; a[I] = s[blockDim.x - 1 - threadIdx.x]; }
__global__ void roots(float* a) { float guarded = a[I] ? a[I] / a[I] : 0;
  a[I] = guarded + sqrtf(5 - a[I]); } // roots
__global__ void softmax(const float* a, float* b) { float e = expf(a[I] * 10); // overflow
  b[I] = e / (e + 1); } // softmax
__global__ void narrow(const float* a, half* b) { b[I] = a[I] * 2000; } // narrow
__global__ void wide(float4* p) { p[I].z = logf(p[I].x - 4); }
__global__ void sigmoid(float* a) { a[I] = 1 / (1 + expf(a[I] * 10)); }
__global__ void start(float4* p) { float4 v; v.x = I; p[I] = v; }
__global__ void step(float4* p) { float4 v = p[I]; v.y = v.x + 1; p[I] = v; }
__global__ void misstep(float4* p) { float4 v = p[I]; v.y = v.z + 1; p[I] = v; }
__global__ void mask(float* a) { if (I > 3) a[I] = -INFINITY; }
"""
CASES = {
    "fresh": "add<<<1, 32>>>(B, 32);",
    "short copy": "cudaMemcpy(B, h, 64, cudaMemcpyHostToDevice); add<<<1, 64>>>(B, 64);",
    "guard": "square<<<1, 1024>>>(A, 8);",
    "no sizeof": "float* small; cudaMalloc(&small, 100); fill<<<4, 32>>>(small, 100);",
    "dynamic in elements": "dynamic<<<1, 64, 64>>>(A);",
    "null": "float* d_none = nullptr; fill<<<1, 32>>>(d_none, 32);",
    "host": "fill<<<1, 32>>>(h, 32);",
    "swapped tile": "tile<<<dim3(4, 4), dim3(2, 2)>>>(B);",
    "swapped line": "by32<<<32, 2>>>(B);",
    "swapped, too large": "fill<<<256, 4000>>>(A, 64);",
    "too large": "fill<<<1, 4000>>>(A, 64);",
    "race": "racy<<<1, 64>>>(B);",
    "twice": "same<<<2, 32>>>(B); back(h, B);",
    "too few": "same<<<1, 32>>>(B); back(h, B);",
    "in place": "roots<<<2, 32>>>(A); add<<<2, 32>>>(A, 64);\nadd<<<2, 32>>>(A, 64);",
    "infinity first": "softmax<<<2, 32>>>(A, B);",
    "half": "narrow<<<2, 32>>>(A, (half*)B);",
    "vector": "wide<<<1, 16>>>((float4*)A);",
    "given": "h[7] = NAN; cudaMemcpy(A, h, 256, cudaMemcpyHostToDevice); add<<<2, 32>>>(A, 64);",
    "partly set": "start<<<1, 16>>>((float4*)B); step<<<1, 16>>>((float4*)B);",
    "unset member": "start<<<1, 16>>>((float4*)B); misstep<<<1, 16>>>((float4*)B);",
    "finite": "sigmoid<<<2, 32>>>(A); mask<<<2, 32>>>(A);",
}  # fmt: skip
MAIN = """
float back(float* h, float* d) { cudaMemcpy(h, d, 256, cudaMemcpyDeviceToHost); return h[63]; }
#define back(h, d) printf("%g", back(h, d))
int main(int, char** words) {
float h[64], *A, *B; for (int i = 0; i < 64; i++) h[i] = i;
cudaMalloc(&A, sizeof h); cudaMalloc(&B, sizeof h); cudaMemcpy(A, h, sizeof h, cudaMemcpyHostToDevice);
"""
BRANCHES = [f'if (!strcmp(words[1], "{name}")) {{ {body} }}\n' for name, body in CASES.items()]
TEXT = KERNELS + MAIN + "".join(BRANCHES) + "}"


def line_of(comment):
    return TEXT[: TEXT.index(f"// {comment}")].count("\n") + 1


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    executable = build(Source(TEXT), tmp_path_factory.mktemp("launches"))
    return lambda name: run_program(executable, Settings(arguments=(name,)))


@pytest.mark.parametrize(
    ("name", "cause", "said", "not_said"),
    [
        ("fresh", "unwritten-read", "garbage, not zeros", "filled"),
        ("short copy", "unwritten-read", "Multiply by sizeof(float)", "Line 0"),
        ("guard", "index-outside", "guard the access", "counts bytes"),
        ("no sizeof", "index-outside", "100 is the number of elements", "guard"),
        ("dynamic in elements", "index-outside", "64 is the number of elements", "guard"),
        ("null", "null-access", "passes `d_none` for `a`", "0x"),
        ("host", "host-address", "passes `h` for `a`", "structs"),
        ("swapped tile", "grid-and-block-swapped", "4 x 4 blocks of 2 x 2 threads", "garbage"),
        ("swapped, too large", "too-many-threads", "4,000 blocks of 256 threads", "smaller"),
        ("too large", "too-many-threads", "smaller blocks", "swapped"),
        ("race", "race-in-block", "__syncthreads()", "swapped"),
        ("twice", "unwritten-output", "block 0 and thread 0 of block 1 both write `a[0]`", "round up"),
        ("too few", "unwritten-output", "round up", "twice"),
    ],
)  # fmt: skip
def test_advice(run, name, cause, said, not_said):
    finding = run(name).findings[0]
    assert finding.cause == cause
    assert said in finding.sentence() and not_said not in finding.sentence()


def test_unwritten_output_points_at_the_store(run):
    assert line_of("same") in run("too few").findings[0].related_lines


def test_a_swap_that_only_leaves_gaps_is_a_note(run):
    outcome = run("swapped line")
    assert not outcome.findings and "2 blocks of 32 threads" in outcome.notes[0]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("in place", f"line {line_of('roots')}, where thread 6 of block 0 computes sqrt(-1) in float"),
        ("infinity first", f"line {line_of('softmax')}, where thread 9 of block 0 computes inf / inf"),
        ("infinity first", f"infinity is made at line {line_of('overflow')}, where thread 9 of block 0 computes exp(90)"),
        ("half", f"line {line_of('narrow')}, where thread 1 of block 1 converts 66000 to half"),
        ("vector", "thread 0 of block 0 computes log(-4)"),
        ("given", "reads one from `a[7]`"),
    ],
)  # fmt: skip
def test_first_nan_is_a_note(run, name, words):
    outcome = run(name)
    (note,) = outcome.notes
    assert words in note and not outcome.findings


def test_no_note_for_an_infinity_that_vanishes_or_is_spelt_out(run):
    assert run("finite").notes == []


def test_a_struct_stays_partly_set_from_one_launch_to_the_next(run):
    assert run("partly set").findings == []
    assert [finding.cause for finding in run("unset member").findings] == ["unwritten-read"]
