"""What nvcc takes compiles, what it rejects is warned of, and what is left out is refused by name."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.cuda import nvcc, toolchain, units
from course.cuda.compiler import compile_module
from course.cuda.source import RELAXED_CONSTEXPR, Source, close_launches
from course.errors import CompileError
from course.simulator.host import programs
from course.system.child import Settings

# nvcc 13.0 rejects just the lines that say so.
MIXED = """#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
const float WEIGHTS[3] = {1, 2, 3};
constexpr int STEPS[2] = {1, 2};
__constant__ const float ON_DEVICE[2] = {1, 2};
const float SCALE = 2;
constexpr int twice(int x) { return 2 * x; }
__host__ __device__ constexpr int thrice(int x) { return 3 * x; }
__global__ void k(float* x) {
    x[0] = WEIGHTS[threadIdx.x];  // rejected
    x[1] = STEPS[1];  // rejected
    constexpr int step = STEPS[1];
    x[2] = step + SCALE + ON_DEVICE[threadIdx.x] + thrice(2) + warpSize;
    x[3] = twice(threadIdx.x);  // rejected, unless relaxed
    x[4] = std::min(x[0], x[1]);  // rejected, unless relaxed
    x[5] = std::numeric_limits<float>::max();  // rejected, unless relaxed
    x[6] = std::abs(x[0]) + std::sqrt(x[1]) + std::move(x[2]);
    __shared__ int t[warpSize];  // rejected
    for (int i : {1, 2}) x[7] += t[i] = 1;
}"""


def warned_lines(text, *flags):
    warnings = compile_module(Source(text, flags=flags)).warnings
    return [int(line) for line in re.findall(r"cell:(\d+):\d+: warning: nvcc rejects", warnings)]


def lines_matching(pattern):
    return [n for n, line in enumerate(MIXED.split("\n"), 1) if re.search(pattern, line)]


def test_what_nvcc_rejects_is_warned_of_at_its_line():
    assert warned_lines(MIXED) == lines_matching("rejected")
    assert warned_lines(MIXED, RELAXED_CONSTEXPR) == lines_matching("rejected$")


@pytest.mark.parametrize(
    ("start", "lines"),
    [("", [2]), ("#include <stdio.h>", [2]), ("#include <cstdint>", []), ("// uint32_t", [2])],
)
def test_a_sized_integer_needs_its_header(start, lines):
    assert warned_lines(f"{start}\n__global__ void k(uint32_t* x, int32_t y) {{}}") == lines


def test_a_file_is_warned_of_the_options_that_it_needs(tmp_path):
    text = "__global__ void k() {}\nvoid f() { auto g = [] __device__ () {}; }\nint g() { int n; return n; }"
    source = Source(text, "a.cpp", folder=tmp_path)
    assert re.findall(r"(\d):\d+: warning", units.compile_unit(source).warnings) == ["1", "2", "3"]
    source = nvcc.parse(["-x", "cu", "--extended-lambda"]).with_flags(source)
    assert re.findall(r"(\d):\d+: warning", units.compile_unit(source).warnings) == ["3"]


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("#include <cudnn.h>", "cuDNN"),
        ("#include <GL/glut.h>", "graphics"),
        ('#include "cutlass/gemm/device/gemm.h"', "CUTLASS"),
        ("#include <mpi.h>", "MPI"),
        ("void f() { cudaDeviceEnablePeerAccess(1, 0); }", "several GPUs"),
        ("texture<float, 2> image;", "the texture references"),
        ("__global__ void k() { k<<<1, 1>>>(); }", "dynamic parallelism"),
        ("#include <cuda.h>\nCUmodule module;", "CUDA's driver API"),
    ],
)
def test_what_is_left_out_is_refused_by_name(text, part):
    with pytest.raises(CompileError, match=f"does not support {part}"):
        compile_module(Source(text))


def test_a_semicolon_in_a_macros_argument_does_not_hide_the_error():
    text = "#define DO(x) x\n__global__ void k(int x) {\n    __shfl_down(x, 1);\n    DO(x++;);\n}"
    with pytest.raises(CompileError, match="Use `__shfl_down_sync`") as error:
        compile_module(Source(text))
    assert error.value.line == 3


GAP = st.sampled_from(["", " ", "\n", " \t"])


@given(GAP, GAP, GAP, st.sampled_from(["1, 4", "n >> 5, dim3(a<2>(), 4)", "f(a > b), 1"]))
def test_a_spaced_launch_keeps_its_settings_and_its_lines(a, b, c, settings):
    text = f"k<T><<{a}<{settings}>{b}>{c}>(x);"
    closed = close_launches(text)
    assert re.sub(r"\s", "", closed) == re.sub(r"\s", "", text)
    assert "<<<" in closed and ">>>(" in closed
    assert (len(closed), closed.count("\n")) == (len(text), text.count("\n"))


@pytest.mark.parametrize(
    "text",
    ['puts("k<< <1, 1>> >(x)");', "friend T& operator<< <A<B<C> > >(T&, int);", "a << b<c<d> >(e);"],
)  # fmt: skip
def test_what_only_looks_like_a_launch_is_left_alone(text):
    assert close_launches(text) == text


@pytest.mark.parametrize("order", [1, -1])
def test_macros_that_multiply_are_refused_before_compiling(order, monkeypatch):
    macros = ["#define A0 x++;", *(f"#define A{n + 1} {f'A{n} ' * 10}" for n in range(9))][::order]
    text = "\n".join([*macros, "__global__ void k(int x) { A2 }"])
    assert compile_module(Source(text)).kernels
    monkeypatch.setattr(toolchain, "zig", None)
    with pytest.raises(CompileError, match="With `A9`, the macros expand") as error:
        compile_module(Source(text.replace("{ A2 }", "{ A9 }")))
    assert error.value.line == 11


def test_the_compiler_has_a_memory_cap(monkeypatch):
    monkeypatch.setattr(toolchain, "COMPILE_BYTES", 2**28)
    text = (
        "#define D(x) x x\n#define E(x) D(D(D(D(D(x)))))\nvoid f(int x) { E(E(E(E(E(E(x++;)))))) }"
    )
    with pytest.raises(CompileError, match="GiB of memory"):
        units.compile_unit(Source(text))


OPENMP = """#include <omp.h>
__global__ void put(int* out, int i) { out[i] = i + 1; }
int main() {
    int *out, members = 0, seen = 0, last = 0, visits[70] = {}, owners[6] = {};
    long sum = 0;
    cudaMalloc(&out, 3 * sizeof(int));
    cudaMemset(out, 0, 3 * sizeof(int));
    omp_set_num_threads(3);
    #pragma omp parallel
    {
        put<<<1, 1>>>(out, omp_get_thread_num());
        #pragma omp critical
        members++;
        #pragma omp barrier
        #pragma omp single
        seen = members;
    }
    #pragma omp parallel for reduction(+ : sum) schedule(dynamic) lastprivate(last)
    for (int i = 100; i > 0; i -= 3) sum += last = i;
    #pragma omp parallel for collapse(2) num_threads(9)
    for (size_t i = 0; i < 7; i++)
        for (int j = 0; j < 10; j++) visits[i * 10 + j]++;
    #pragma omp parallel for schedule(static, 2) num_threads(2)
    for (int i = 0; i < 6; i++) owners[i] = omp_get_thread_num();
    int once = 0, third;
    for (int count : visits) once += count == 1;
    cudaMemcpy(&third, out + 2, sizeof third, cudaMemcpyDeviceToHost);
    printf("%d %d %ld %d %d %d%d%d", seen, third, sum, last, once, owners[1], owners[3], owners[5]);
}"""


@pytest.mark.parametrize(
    ("flags", "printed"), [(("-fopenmp",), "3 3 1717 1 70 010"), ((), "1 0 1717 1 70 000")]
)
def test_openmp(flags, printed):
    outcome, warnings = programs.run(Source(OPENMP, host_flags=flags), Settings())
    assert (outcome.stdout, outcome.findings, warnings) == (printed, [], "")
