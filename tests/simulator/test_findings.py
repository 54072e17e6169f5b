"""Each kind of mistake is found at its line, and correct look-alikes are left alone."""

import numpy as np
import pytest

import course
from course.errors import CourseError, UnsupportedError
from course.simulator.device import simulate

PRELUDE = "__constant__ float table[4]; __device__ int counter; struct Pair { float* p; int n; };"


def launch(body, grid=1, block=64, shared=0, prelude=""):
    """Line 1 of `body` is line 2. `x` holds 128 floats, and `out` 128 that are unwritten."""
    head = (
        f"{PRELUDE}{prelude} __global__ void k(float* x, float* out, int n) {{ int t = threadIdx.x;"
    )
    kernel = course.compile(f"{head}\n{body}\n}}").k[grid, block, shared]
    arguments = [np.arange(128, dtype="f4"), course.unwritten(128), 8]
    return simulate(kernel.launch(), arguments, budget=10**7)


# body, kind, line, words in the message
MISTAKES = {
    "past the end": ("out[t] = x[t + 65];", "out-of-bounds", 2, "Thread 63 of block 0 reads `x[128]`"),
    "before the start": ("out[t - 1] = 1;", "out-of-bounds", 2, "writes `out[-1]`"),
    "unsigned wrap": ("out[t] = x[threadIdx.x - 1];", "out-of-bounds", 2, "`x[4294967295]`"),
    "addresses that wrap round": ("size_t far = t == 0 ? 1ull << 63 : t == 1 ? 8 : 0;\nout[t] = *(float*)((char*)x + far);", "pointer-space", 3, "not device memory"),
    "wide load over the end": ("if (!t) out[0] = ((float4*)x)[32].y;", "out-of-bounds", 2, "`x[129]`"),
    "shared into its neighbour": ("__shared__ float a[4][8], b[64];\na[t / 8][t % 8] = b[t] = 1;", "out-of-bounds", 3, "`a[4][0]`, but `a` is 4 by 8"),
    "dynamic shared too small": ("extern __shared__ float s[];\ns[t] = 1;", "out-of-bounds", 3, "`s` has 0 elements"),
    "local in registers": ("float r[4];\nfor (int i = 0; i <= 4; i++) r[i] = x[i];\nout[t] = r[1];", "out-of-bounds", 3, "`r[4]`"),
    "local in memory": ("float r[8] = {}, q[8] = {};\nr[n] = 1; q[t % n] = 2;\nout[t] = r[t % n] + q[1];", "out-of-bounds", 3, "`r[8]`"),
    "local through a pointer": ("float r[8] = {}; float* p = r + n;\nout[t] = *p;", "out-of-bounds", 3, "`r[8]`"),
    "local in another function": ("float r[4] = {}; auto fill = [&](float* p) {\nfor (int i = 0; i <= 4; i++) p[i] = x[i]; };\nfill(r); out[t] = r[1];", "out-of-bounds", 3, "through a pointer"),
    "constant": ("out[t] = table[t];", "out-of-bounds", 2, "`table[4]`"),
    "device variable": ("(&counter)[n] = 1;", "out-of-bounds", 2, "`counter[8]`"),
    "atomic": ("atomicAdd(x + 200, 1);", "out-of-bounds", 2, "updates `x[200]`"),
    "null": ("float* p = n > 1 ? nullptr : x;\nout[t] = p[t];", "null-pointer", 3, "null pointer"),
    "misaligned": ("float4 v = *(float4*)(x + t);\nout[t] = v.x + v.y + v.z + v.w;", "misaligned", 2, "`x[1]`, which is 4 bytes past"),
    "misaligned shared": ("__shared__ float s[64][5];\n*(float4*)&s[t][0] = ((float4*)x)[t % 32];", "misaligned", 3, "`s[1][0]`"),
    "misaligned cast": ("__shared__ char s[512];\n*(float*)&s[5 * t] = x[t];", "misaligned", 3, "`s[5]`"),
    "unwritten global": ("out[t] += 1;", "uninitialised", 2, "`out[0]`"),
    "unwritten atomic": ("atomicAdd(out, 1);", "uninitialised", 2, "`out[0]`"),
    "unwritten shared": ("__shared__ float s[64];\nout[t] = s[t];", "uninitialised", 3, "`s[0]`"),
    "unwritten local": ("float r[16]; r[t % n] = 1;\nout[t] = r[n];", "uninitialised", 3, "`r[8]`"),
    "unset sum": ("float sum;\nfor (int i = 0; i < n; i++) sum += x[i];\nout[t] = sum;", "uninitialised", 3, "`sum`"),
    "unset on one path": ("int i; if (t) i = 1;\nout[t] = x[i & 7];", "uninitialised", 3, "`i`"),
    "unset array": ("float s[2][2];\nfor (int i = 0; i < n; i++) s[1][1] += x[i];\nout[t] = s[1][1];", "uninitialised", 4, "`s`"),
    "shuffle from a lane that left": ("if (t >= 20) return; float v = x[t];\nfor (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);\nif (!t) *out = v;", "uninitialised", 4, "shuffle at line 3"),
    "read after write": ("__shared__ float s[64]; s[t] = x[t];\nout[t] = s[63 - t];", "race", 3, "`s[63]`, which thread 63 writes at line 2"),
    "write after read": ("out[t] = x[t + 1];\nx[t] = 0;", "race", 3, "which thread 0 reads at line 2"),
    "different values": ("out[0] = t;", "race", 2, "`out[0]`"),
    "lost update": ("counter++;", "race", 2, "writes `counter`"),
    "reset beside an atomic": ("__shared__ int c; if (!t) c = 0;\natomicAdd(&c, 1);", "race", 3, "updates `c`"),
    "read beside an atomic": ("atomicAdd(&counter, 1);\nout[t] = counter;", "race", 3, "updates at line 2"),
    "warp in step": ("__shared__ volatile float s[64]; s[t] = 1; __syncthreads();\nif (t < 16) s[t] += s[t + 1];", "race", 3, "`s[1]`"),
    "syncwarp across warps": ("__shared__ float s[64]; s[t] = t; __syncwarp();\nout[t] = s[t ^ 32];", "race", 3, "thread 32"),
    "barrier in an if": ("if (t < 16)\n__syncthreads();\nout[t] = 1;", "barrier", 3, "Only 16 of the block's 64"),
    "two barriers": ("if (t < 16) { x[t] = 1;\n__syncthreads(); } else {\n__syncthreads(); }", "barrier", None, "different one"),
    "barrier in some turns": ("for (int i = 0; i < n; i++) if ((t + i) % 2)\n__syncthreads();", "barrier", 3, "goes round the loop"),
    "left before loading": ("__shared__ float s[64];\nif (t >= 60) return;\ns[t] = x[t]; __syncthreads();\nout[t] = s[63 - t];", "barrier", 3, "never loaded its part of `s`"),
    "mask without self": ("out[t] = __ballot_sync(1, t);", "barrier", 2, "own lane"),
    "mask names a lane elsewhere": ("if (t < 8) __syncwarp();\n__syncthreads();", "barrier", 2, "names lane 8"),
    "zero divisor": ("out[t] = n / t;", "division-by-zero", 2, "Thread 0"),
    "assertion": ("assert(t < 5 * n);", "assertion", 2, "Thread 40 of block 0 fails the assertion `t < 5 * n`"),
    "endless outer loop": ("for (int i = 0; i < n;)\nfor (int j = 0; j < n; j++) x[t] += x[j + 64];", "endless-loop", 3, "or one around it"),
    "endless inner loop": ("for (int i = 0; i < n; i++)\nfor (int j = 0; j < n; j *= 2) x[t] += x[j + 64];", "endless-loop", 3, "still in this loop"),
    "endless empty loop": ("while (n) {}", "endless-loop", 2, "still in this loop"),
    "flood": ('while (n) printf("%d\\n", t);', "output", 2, "printed more than"),
}  # fmt: skip

CORRECT = {
    "early return": "__shared__ float s[32]; if (t >= 32) { out[t] = 0; return; }\ns[t] = x[t]; __syncthreads();\nout[t] = s[31 - t];",
    "uneven trips": "for (int i = t; i < 100; i += 64) { out[i] = 1; __syncthreads(); }",
    "uniform barrier": "if (n > 2) __syncthreads();\nout[t] = 1;",
    "same flag": "if (x[t] > 3) counter = 1;",
    "syncwarp": "__shared__ float s[64]; s[t] = t; __syncwarp();\nout[t] = s[t ^ 5];",
    "chained syncwarps": "__shared__ float s; if (!t) s = n; if (t < 2) __syncwarp(3);\nif (t == 1 || t == 2) __syncwarp(6); if (t == 2) *out = s;",
    "neighbouring bytes": "((char*)out)[t] = t;",
    "guarded shared read": "__shared__ float s; if (!t) s = x[n]; x[t + 64] = 0; out[t] = t ? 0 : s;",
    "padded struct": "struct S { char c; float f; } s; s.c = t; s.f = n; ((S*)out)[t] = s;",
    "leader's value": "int b; if (t % 32 == 0) b = atomicAdd(&counter, 32); b = __shfl_sync(~0u, b, 0); out[b + t % 32] = 1;",
    "struct of four floats": "struct S { float a, b, c, d; }; if (!t) *(S*)(out + 1) = *(S*)(x + 3);",
    "set later": "int i, j; float v; for (i = 0; i < n; i++) for (j = 0; j < n; j++) v = x[j]; out[t] = v;",
    "set by a callee": "int v; auto get = [&] { if (t & 1) v = x[t]; return t & 1; }; out[t] = get() && v > 0;",
    "one past the end": "float r[4] = {1, 2}, s = 0; for (float* p = r; p != &r[4]; p++) s += *p; out[t] = s;",
    "waiting for a later thread": "if (t == 0) while (!atomicAdd(&counter, 0)) {} if (t == 63) atomicExch(&counter, 1);",
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    body, kind, line, words = MISTAKES[name]
    finding = launch(body).findings[0]
    assert (finding.kind, finding.line) == (kind, line or finding.line)
    assert words in finding.message


@pytest.mark.parametrize("name", CORRECT)
def test_correct(name):
    assert launch(CORRECT[name]).findings == []


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = blockIdx.x;",
        "if (blockIdx.x == 2) x[t] = 0;\nelse out[blockIdx.x * 64 + t] = x[t];",
        "if (blockIdx.x == 0) x[t] = 0; __syncthreads();\nif (blockIdx.x == 2) out[t] = x[t];",
    ],
)
def test_race_between_blocks(body):
    (finding,) = launch(body, grid=3).findings
    assert (
        finding.kind == "race"
        and "of block 0" in finding.message
        and "any order" in finding.message
    )


def test_each_block_has_new_shared_memory():
    body = "__shared__ float s[64]; if (!blockIdx.x) s[t] = 1;\nout[blockIdx.x * 64 + t] = s[t];"
    (finding,) = launch(body, grid=2).findings
    assert "of block 1" in finding.message and finding.count == 64


def test_repeats_are_one_finding():
    (finding,) = launch(
        "float s = 0;\nfor (int i = 0; i < 100; i++) s += x[200 + i];\nout[t] = s;"
    ).findings
    assert (finding.line, finding.count) == (3, 6400)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"block": (40, 40)}, "1,600 threads"),
        ({"grid": 0}, "below 1"),
        ({"grid": (1, 70000)}, "65535"),
        ({"block": (1, 1, 128)}, "64"),
        ({"shared": 50000}, "50,000 bytes"),
    ],
)
def test_launch_that_a_gpu_refuses(settings, words):
    (finding,) = launch("out[t] = 1;", **settings).findings
    assert finding.kind == "launch" and words in finding.message + finding.advice


@pytest.mark.parametrize(
    ("body", "prelude", "words"),
    [
        ('asm volatile("pmevent 5;");', "", "pmevent"),
        ('asm volatile("cvt.rn.satfinite.f16.f32 %0, %0;" : "+r"(n));', "", "satfinite"),
        ('asm volatile("mov.b64 %places, 8;");', "", "keeps for itself"),
        ('asm volatile("st.param.b64 [resume], 8;");', "", "st.param.b64"),
        ('asm volatile("mov.u32 %0, %%pm0;" : "=r"(n));', "", "%pm0"),
        (
            "out[t] = f(n);",
            "__device__ int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2) + 1; }",
            "recursion",
        ),
        ("*(void**)out = malloc(4);", "", "allocating"),
        ('asm volatile("add.s32 %0;" : "=r"(n));', "", "add.s32"),
    ],
)
def test_unsupported_is_refused_by_name(body, prelude, words):
    with pytest.raises(UnsupportedError, match=words):
        launch(body, prelude=prelude)


def test_huge_work_is_refused():
    with pytest.raises(UnsupportedError, match="too large"):
        launch("for (int i = 0; i < 100 * n; i++) atomicAdd(&counter, i);", grid=10**7)
    with pytest.raises(UnsupportedError, match="too much"):
        course.compile("__global__ void k(char* p) {}").k[1, 1].simulate(np.empty(2**30 + 1, "u1"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([np.zeros(4, "f4")], "takes 2 arguments"),
        ([[1.0], 1], "NumPy array"),
        ([np.zeros(8, "f4")[::2], 1], "gaps"),
        ([np.zeros(4, "f4"), 1.5], "cannot hold 1.5"),
        ([np.zeros(4, "f4"), 2**40], "cannot hold"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(CourseError, match=words):
        course.compile("__global__ void k(float* p, int n) {}").k[1, 1](*arguments)


def test_struct_of_pointers_is_passed_as_a_tuple():
    code = course.compile(
        "struct M { int w; float* e; }; __global__ void k(M m) { m.e[threadIdx.x] = m.w; }"
    )
    x = np.zeros(2, "f4")
    (finding,) = code.k[1, 3].simulate((7, x)).findings
    assert x.tolist() == [7, 7] and "`m.e[2]`" in finding.message


def test_wrong_dtype_is_named():
    kernel = course.compile("__global__ void k(float* p) {}").k[1, 1]
    (finding,) = kernel.simulate(np.zeros(4)).findings
    assert finding.kind == "type-mismatch" and "float64" in finding.message
