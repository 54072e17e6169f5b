"""Mistakes that look much like right code, beside that right code. All share one compilation."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course
from course.simulator.device import simulate

PRELUDE = """#include <cuComplex.h>
#include <cuda_fp16.h>
struct Mixed { char tag; short count; float sum; double wide; };
struct Bytes { char a, b, c, d; };
struct Two { float a[4], b[4]; };
struct Total { float sum; int n; __device__ Total() {} __device__ void add(float v) { sum += v; n++; } };
__constant__ float weights[3][3];
__device__ float cube[2][3][4], wide[32][16];
__device__ unsigned tickets; __device__ float total; __device__ Mixed kept[64];
extern __shared__ float first[], second[];
extern __shared__ int whole[];
__device__ float row_sum(float tile[][8], int y, int n) { float s = 0; for (int i = 0; i <= n; i++) s += tile[y][i]; return s; }
__device__ void bump(int* p) { *p += 1; }
__device__ void double_it(int t) { second[t] *= 2; }
__device__ float2 only_x(float v) { float2 r; r.x = v; return r; }
template <int N> __device__ void fetch(float* to, const float* from) { for (int i = 0; i < N; i++) to[i] = from[i]; }
"""
TILE = "__shared__ float s[8][8]; s[t / 8][t % 8] = x[t]; __syncthreads();"
PART = "__shared__ float s[64]; if (t < 40) s[t] = x[t]; __syncthreads();"
TICKET = "atomicInc(&tickets, gridDim.x) == gridDim.x - 1"

# body, cause, words; and the grid, where that is not 1
MISTAKES = {
    "float2 sum": ("float2 a; for (int i = 0; i < n; i++) { a.x += x[i]; a.y += 1; } out[t] = a.x + a.y;", "unset-variable", "a member of `a`"),
    "complex sum": ("cuComplex z, *p = (cuComplex*)x; for (int i = 0; i < n; i++) z = cuCfmaf(p[i], p[i], z); ((cuComplex*)out)[t] = z;", "unset-variable", "`z`"),
    "one member": ("float4 v; v.x = v.y = v.z = x[t]; out[t] = v.w;", "unset-variable", "`v`"),
    "member in a method": ("Total a; a.sum = 0; for (int i = 0; i < n; i++) a.add(x[i]); out[t] = a.sum / a.n;", "unset-variable", "`a`"),
    "array of structs": ("float4 a[2]; for (int i = 0; i < n; i++) a[1].z += x[i]; ((float4*)out)[t / 2] = a[1];", "unset-variable", "an element of `a`"),
    "member from a callee": ("out[t] = only_x(x[t]).y * 2;", "unset-variable", "`r`"),
    "half sum": ("half h; for (int i = 0; i < n; i++) h += half(x[i]); out[t] = h;", "unset-variable", "`h`"),
    "array of shorts": ("short c[2]; for (int i = 0; i < n; i++) c[1] += i * t; out[t] = c[1];", "unset-variable", "`c`"),
    "integer by address": ("int count; bump(&count); out[t] = count;", "unset-variable", "`count`"),
    "member copied, then used": ("__shared__ float2 s[64]; s[t] = only_x(x[t]); __syncthreads(); out[t] = s[63 - t].y;", "unwritten-read", "`s[63]`"),
    "garbage moved, then used": (PART + "float v = s[t]; __syncthreads(); s[63 - t] = v; __syncthreads(); if (!t) *out = s[1];", "unwritten-read", "`s["),
    "garbage times zero": (PART + "out[t] = s[t] * (t < 40 ? x[t] : 0);", "unwritten-read", "`s[40]`"),
    "garbage in a maximum": (PART + "out[t] = fmaxf(s[t], 0);", "unwritten-read", "`s[40]`"),
    "garbage printed": ('__shared__ int s[64]; if (t) s[t] = t; printf("%d", s[t]);', "unwritten-read", "`s[0]`"),
    "garbage in a later block": (PART + "float v = *(volatile float*)&s[t]; if (blockIdx.x == 4) out[t] = v;", "unwritten-read", "`s[40]`", 5),
    "last tile not padded": ("__shared__ int s[8][8]; int y = t / 8, sum = 0; for (int k = 0; k < 12; k += 8) { if (y < n - 3 && k + t % 8 < 12) s[y][t % 8] = t; __syncthreads(); for (int i = 0; i < n; i++) sum += s[y][i]; __syncthreads(); } if (y < n - 3) out[t] = sum;", "unwritten-read", "with a zero"),
    "shared row": (TILE + "if (t < 7) out[t] = s[t][n];", "past-the-row", "reads `s[0][8]`, but each row of `s` has 8 elements"),
    "before the row": (TILE + "if (t && t < 8) out[t] = s[t][n - 9];", "past-the-row", "`s[1][-1]`"),
    "stored past the row": ("__shared__ float s[9][7]; if (t < 8) s[1][t] = 1;", "past-the-row", "writes `s[1][7]`"),
    "first row by one": (TILE + "float v = 0; for (int i = 0; i <= n; i++) v += s[0][i]; out[t] = v;", "past-the-row", "`s[0][8]`"),
    "row in a helper": (TILE + "out[t] = row_sum(s, t % 7, n);", "past-the-row", "`tile[0][8]`"),
    "local row": ("float r[2][2] = {}; for (int i = 0; i <= 2; i++) r[t / 64][i] = x[i]; out[t] = r[1][0];", "past-the-row", "`r[0][2]`"),
    "constant row": ("out[t] = weights[1][3];", "past-the-row", "`weights[1][3]`"),
    "middle index": ("out[t] = cube[t / 64][n - 5][1];", "past-the-row", "`cube[0][3][…]`"),
    "row of structs": ("__shared__ float2 s[4][8]; s[1][n].y = 1;", "past-the-row", "`s[1][8]`"),
    "row of halves": ("__shared__ half s[4][8]; s[1][n] = half(1);", "past-the-row", "`s[1][8]`"),
    "atomic past the row": ("atomicAdd(&cube[1][1][n - 4], 1);", "past-the-row", "updates `cube[…][1][4]`"),
    "array in a struct": ("Two* p = (Two*)x; out[t] = p[1].a[n - 4];", "past-the-row", "index 4 of an array in `p`"),
    "local through a helper": ("float regs[4]; fetch<8>(regs, x); out[t] = regs[0] + regs[3];", "local-pointer-outside", "`regs[4]` through a pointer or a reference, but `regs` has 4 elements"),
    "two dynamic tiles": ("first[t] = x[t]; second[t] = 2; __syncthreads(); out[t] = first[63 - t] * second[63 - t];", "shared-arrays-overlap", "`first`"),
    "dynamic, of two types": ("first[t] = x[t]; whole[63 - t] = t; __syncthreads(); out[t] = first[t] + whole[t];", "shared-arrays-overlap", "stored in `whole`"),
    "reset by block number": ("if (!t) { out[atomicInc(&tickets, 9)] = 1; if (blockIdx.x == 2) tickets = 0; }", "race-between-blocks", "`tickets`", 3),
    "reset too soon": ("if (!t && atomicInc(&tickets, 9) == 1) tickets = 0;", "race-between-blocks", "`tickets`", 3),
    "ticket with no fence": (f"if (!t) {{ atomicAdd(&total, 1); if ({TICKET}) *out = total; }}", "race-between-blocks", "`total`", 3),
    "index without y": ("out[blockIdx.x * 64 + t] = blockIdx.y;", "race-between-blocks", "does not use blockIdx.y", (2, 2)),
    "negative index": ("out[t] = x[t - 1];", "index-outside", "negative"),
}  # fmt: skip

CORRECT = {
    "partly set, copied out": "float4 v; v.x = v.y = x[t]; if (t < 32) ((float4*)out)[t] = v;",
    "partly set, through shared": "__shared__ Mixed s[64]; Mixed m; m.tag = t; m.sum = x[t]; s[t] = m; __syncthreads(); m = s[63 - t]; out[t] = m.sum + m.tag;",
    "partly set, returned": "float2 v = only_x(x[t]); out[t] = v.x;",
    "partly set bytes": "Bytes b, c = {}; b.a = t; b.c = n; for (int i = 0; i < n; i++) if (x[i] > t) c = b; ((Bytes*)out)[t] = c; out[64 + t] = c.a + c.c;",
    "partly set, in memory": "Mixed m[8]; for (int i = 0; i < n; i++) m[i].sum = x[i]; kept[t] = m[t % n];",
    "member set when needed": "Mixed m; m.tag = 0; for (int i = 0; i < n; i++) if (x[i] > t) { m.sum = m.tag ? m.sum + x[i] : x[i]; m.tag = 1; } if (t < 32) ((Mixed*)out)[t] = m;",
    "member offered to a shuffle": "float2 v; if (t % 32 == 0) v.x = x[t]; out[t] = __shfl_sync(~0u, v.x, 0);",
    "structured binding": "auto [a, b] = make_float2(x[t], n); out[t] = a + b;",
    "rows that nobody keeps": "__shared__ int s[8][8]; int y = t / 8, sum = 0; for (int k = 0; k < n; k++) { if (y < n - 3) s[y][t % 8] = t + k; __syncthreads(); for (int i = 0; i < n; i++) sum += s[y][i]; __syncthreads(); } if (y < n - 3) out[t] = sum;",
    "garbage left in shared": PART + "float v = s[t] + 1; __syncthreads(); s[t] = v; __syncthreads(); if (t < 40) out[t] = s[39 - t];",
    "unwritten global, guarded out": "float v = ((volatile float*)out)[64 + t]; out[t] = n > 8 ? v : 0;",
    "end of a row": TILE + "float v = 0; for (float* p = &s[t % 8][0]; p != &s[t % 8][8]; p++) v += *p; out[t] = v;",
    "flat through a pointer": TILE + "out[t] = (&s[0][0])[t] + *(s[0] + t) + (&s[t / 32][0])[t / 2];",
    "flat through the first row": TILE + "out[t] = s[0][63 - t];",
    "flat through float4": TILE + "if (t < 8) { ((float4*)out)[t] = *(float4*)&s[1][4 * t]; out[64 + t] = ((float4*)s[1])[t].y; }",
    "guarded row": TILE + "out[t] = t < 8 ? s[1][t] : 0;",
    "carved by offsets": "int* after = whole + 64; first[t] = x[t]; after[t] = t; __syncthreads(); out[t] = first[63 - t] + after[63 - t];",
    "two names for one array": "first[t] = x[t]; __syncthreads(); double_it(63 - t); __syncthreads(); out[t] = first[t];",
    "used in turn": "first[t] = x[t]; __syncthreads(); float v = first[63 - t]; __syncthreads(); whole[t] = v; __syncthreads(); out[t] = whole[63 - t];",
}  # fmt: skip
LAST_BLOCK = {
    "one thread": f"if (!t) {{ out[blockIdx.x] = 1; __threadfence(); if ({TICKET}) {{ x[0] = out[0]; tickets = 0; }} }}",
    "shared flag": f"__shared__ bool last; if (!t) {{ out[blockIdx.x] = 1; __threadfence(); last = {TICKET}; }} __syncthreads(); if (last) {{ x[t] = out[t % 3]; if (!t) tickets = 0; }}",
    "flag set in an if": f"__shared__ int last; if (!t) {{ last = 0; if ({TICKET}) last = 1; }} __syncthreads(); if (!last) return; if (t == 1) tickets = 0;",
    "vote": f"if (__syncthreads_or(!t && {TICKET}) && !t) tickets = 0;",
    "every thread": "if (atomicAdd(&tickets, 1) == 3 * 64 - 1) { *out = tickets; tickets = 0; }",
}  # fmt: skip
INDEXED = "out[0] = cube[n / 100][n / 10 % 10][n % 10];"
ROW = "out[t] = wide[1][{}];"
BY_THREAD = {
    ROW.format("t"): lambda t: t,
    ROW.format("t * 4 + 3"): lambda t: t * 4 + 3,
    ROW.format("t / 3 + t % 3"): lambda t: t // 3 + t % 3,
    ROW.format("(t >> 2 | 2) + (t & 1)"): lambda t: (t >> 2 | 2) + (t & 1),
}
BODIES = [each[0] for each in MISTAKES.values()]
BODIES += [*CORRECT.values(), *LAST_BLOCK.values(), INDEXED, *BY_THREAD]


@functools.cache
def compiled():
    head = "__global__ void k{}(float* x, float* out, int n) {{ int t = threadIdx.x; "
    kernels = [head.format(number) + body + " }" for number, body in enumerate(BODIES)]
    return course.compile(PRELUDE + "\n".join(kernels))


def findings(body, grid=1, block=64, n=8):
    kernel = getattr(compiled(), f"k{BODIES.index(body)}")[grid, block, 512]
    arguments = [np.arange(128, dtype="f4"), course.unwritten(256), n]
    return simulate(kernel.launch(), arguments).findings


def mistake(name):
    body, _, _, *grid = MISTAKES[name]
    return findings(body, *grid)


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    _, cause, words, *_ = MISTAKES[name]
    first = mistake(name)[0]
    assert first.cause == cause and words in first.sentence()


@pytest.mark.parametrize("name", CORRECT)
def test_correct(name):
    assert findings(CORRECT[name]) == []


@pytest.mark.parametrize("name", LAST_BLOCK)
def test_last_block_may_reset_its_counter(name):
    assert findings(LAST_BLOCK[name], grid=3) == []


def test_overlap_replaces_the_race_that_it_causes():
    assert len(mistake("dynamic, of two types")) == 1


@given(st.integers(0, 2), st.integers(0, 4), st.integers(0, 6))
def test_an_access_is_found_just_when_some_index_is_outside(i, j, k):
    found = findings(INDEXED, block=1, n=100 * i + 10 * j + k)
    is_inside = i < 2 and j < 3 and k < 4
    assert [finding.kind for finding in found] == ([] if is_inside else ["out-of-bounds"])


@pytest.mark.parametrize("body", BY_THREAD)
@given(block=st.integers(1, 70))
def test_no_check_is_dropped_that_this_block_could_fail(body, block):
    largest = max(map(BY_THREAD[body], range(block)))
    causes = [finding.cause for finding in findings(body, block=block)]
    assert causes == ["past-the-row"] * (largest >= 16)
