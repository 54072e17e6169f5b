"""Whole products with WMMA, and the mistakes that are made with it."""

import functools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.cuda.compiler import ptx_for_gpu
from course.cuda.source import Source
from course.device.launch import Launch, dim3
from course.errors import CompileError, UnsupportedError
from course.gpu.device import OldCardError, require_instructions
from course.simulator.device import simulate
from tests import RECORDED
from tests.simulator import numerics
from tests.simulator.test_findings import launch
from tests.simulator.test_numerics import module_of

ALIGNMENTS = json.loads((RECORDED / "wmma-alignment.json").read_text())
PRODUCT = """
#include <mma.h>
using namespace nvcuda::wmma;
template <int M, int N, class A, class B>
__global__ void product(const half* a, const half* b, float* c, int k, int lda, int ldb, int ldc, int by_rows) {
    const int i = blockIdx.x * M, j = threadIdx.y * N;
    fragment<matrix_a, M, N, 16, half, A> left;
    fragment<matrix_b, M, N, 16, half, B> right;
    fragment<accumulator, M, N, 16, float> sum;
    fill_fragment(sum, 0);
    for (int p = 0; p < k; p += 16) {
        load_matrix_sync(left, a + (__is_same(A, row_major) ? i * lda + p : p * lda + i), lda);
        load_matrix_sync(right, b + (__is_same(B, row_major) ? p * ldb + j : j * ldb + p), ldb);
        mma_sync(sum, left, right, sum);
    }
    for (int e = 0; e < sum.num_elements; e++) sum.x[e] *= 2;
    store_matrix_sync(c + (by_rows ? i * ldc + j : j * ldc + i), sum, ldc, by_rows ? mem_row_major : mem_col_major);
}
"""
FORMS = [(16, 16, "row", "col"), (32, 8, "col", "col"), (8, 32, "row", "row")]
PRODUCT += "".join(
    f"template __global__ void product<{m}, {n}, {a}_major, {b}_major>(const half*, const half*, float*, int, int, int, int, int);\n"
    for m, n, a, b in FORMS
)


@functools.cache
def products():
    return course.compile(PRODUCT).module


def stored(matrix, order, padding):
    return np.ascontiguousarray(
        np.pad(matrix if order == "row" else matrix.T, [(0, 0), (0, padding)])
    )


@settings(max_examples=25)
@given(
    st.sampled_from(FORMS),
    st.tuples(*[st.integers(1, 3)] * 3),
    st.sampled_from([0, 8, 24]),
    st.sampled_from(["row", "col"]),
)
def test_product(form, tiles, padding, c_order):
    tile_m, tile_n, a_order, b_order = form
    m, n, k = np.multiply(tiles, (tile_m, tile_n, 16)).tolist()
    rng = np.random.default_rng(tiles)
    a, b = rng.integers(-9, 9, (m, k)).astype("f2"), rng.integers(-9, 9, (k, n)).astype("f2")
    expected = stored(2 * a.astype("f4") @ b.astype("f4"), c_order, padding)
    arrays = [stored(a, a_order, padding), stored(b, b_order, padding), np.zeros_like(expected)]
    (kernel,) = (each for each in products().kernels if each.name.startswith(f"product<{tile_m},"))

    report = simulate(
        Launch(products(), kernel, dim3(tiles[0]), dim3((32, tiles[1])), 0),
        [*arrays, k, *(array.shape[1] for array in arrays), int(c_order == "row")],
    )

    assert report.findings == []
    assert np.array_equal(arrays[2], expected)
    assert report.counts.tensor_products == m * n * k // (16 * 8 * 16)


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_the_alignment_that_a_gpu_needs(name):
    (kernel, varied), recorded = name.split(), ALIGNMENTS[name]
    module = module_of("alignment.cu")

    def run(size):
        wrong, shift = np.zeros(1, "i4"), [size, 0] if varied == "offset" else [0, size]
        start = Launch(module, module.kernel(kernel), dim3(1), dim3(32), 0)
        report = simulate(start, [np.zeros(numerics.PROBE_BYTES, "u1"), wrong, *shift])
        return [finding.kind for finding in report.findings], wrong[0]

    assert run(recorded["bytes"]) == ([], 0)
    if "with_fewer" in recorded:
        assert run(recorded["bytes"] // 2)[0][:1] == ["misaligned"]


PRELUDE = """
#include <mma.h>
using namespace nvcuda::wmma;
#define A fragment<matrix_a, 16, 16, 16, half, row_major> a; half* h = (half*)x
#define B fragment<matrix_b, 16, 16, 16, half, col_major> b; fill_fragment(b, 1)
#define C fragment<accumulator, 16, 16, 16, float> c
#define USE out[t] = a.x[0]
__shared__ half s[16][24];
__shared__ float sums[256];
#line 1
"""
MISTAKES = {
    "past the end": ("A;\nload_matrix_sync(a, h, 24); USE;", "index-outside", "whole 16 by 16 tile, whose rows"),
    "odd ldm": ("A;\nload_matrix_sync(a, h, 15); USE;", "misaligned-access", "2 bytes past a multiple of 4"),
    "short rows in shared memory": ("A; for (int i = t; i < 384; i += 64) s[i / 24][i % 24] = 0; __syncthreads();\nload_matrix_sync(a, s[0], 20); USE;", "misaligned-access", "multiple of 16"),
    "tile never written": ("A;\nload_matrix_sync(a, s[0], 24); USE;", "unwritten-read", "`s[0][0]`"),
    "no barrier": ("A; for (int i = t; i < 384; i += 64) s[i / 24][i % 24] = 0;\nload_matrix_sync(a, s[0], 24); USE;", "race-in-block", "no barrier"),
    "two warps, one tile": ("C; fill_fragment(c, t);\nstore_matrix_sync(sums, c, 16, mem_row_major);", "race-in-block", "`sums[0]`"),
    "a tile for each thread": ("A;\nload_matrix_sync(a, h + t % 2 * 16, 0); USE;", "lanes-differ", "Thread 1 of block 0 gives load_matrix_sync"),
    "sums never set": ("A; B; C; fill_fragment(a, 1); float start[8]; for (int i = 0; i < 8; i++) c.x[i] = start[i];\nmma_sync(c, a, b, c); out[t] = c.x[0];", "unset-variable", "fill_fragment"),
    "x taken for the tile": ("C; fill_fragment(c, 0);\nfor (int i = 0; i < 256; i++) c.x[i] += 1; out[t] = c.x[0];", "local-index-outside", "outside `c.x`"),
    "one past x": ("C; fill_fragment(c, t);\nfor (int i = 0; i <= c.num_elements; i++) c.x[i] *= 2; out[t] = c.x[0];", "local-index-outside", "`c.num_elements - 1`"),
    "x by lane": ("C; fill_fragment(c, 0);\nc.x[t] = 1; out[t] = c.x[0];", "local-index-outside", "this thread's share"),
    "x of one of several": ("C[2]; fill_fragment(c[0], 0); fill_fragment(c[1], 0);\nc[0].x[n] = 1; out[t] = c[1].x[0];", "past-the-row", "outside `c[…].x`"),
    "one lane loads": ("A;\nif (t == 0) { load_matrix_sync(a, h, 16); USE; }", "part-of-warp", "runs load_matrix_sync"),
    "some lanes multiply": ("A; B; C; fill_fragment(a, 1); fill_fragment(c, 0);\nif (t < 40) mma_sync(c, a, b, c); out[t] = c.x[0];", "part-of-warp", "runs mma_sync"),
}  # fmt: skip


def mistake(name):
    return launch(MISTAKES[name][0], prelude=PRELUDE)


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    _, cause, words = MISTAKES[name]
    first = mistake(name).findings[0]
    assert (first.cause, first.line) == (cause, 3)
    assert words in first.sentence()


def test_a_pointer_that_may_be_shared_or_global():
    body = """A; for (int i = t; i < 384; i += 64) s[i / 24][i % 24] = 0; __syncthreads();
              load_matrix_sync(a, t < 32 ? h + 2 : s[0], 8); USE;"""
    counts = (report := launch(body, prelude=PRELUDE)).counts
    assert report.findings == []
    assert counts.load_requests == 4  # by the first warp; the other takes its tile in one ldmatrix


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("fragment<matrix_a, 16, 16, 16, float, row_major> f;", "hold half"),
        ("fragment<accumulator, 32, 32, 16, float> f;", "the shape of a fragment"),
        ("C; load_matrix_sync(c, x, 16);", "mem_row_major"),
        ("C; c = c + x[0];", "num_elements"),
        ("C; c *= 2;", "num_elements"),
        ("C; c[0] = 2;", "num_elements"),
        ("C; c = 0;", "fill_fragment"),
        ("A; load_matrix_sync(a, s, 24);", "first element"),
        ("A; load_matrix_sync(a, s + 8, 24);", "first element"),
        ("C; float tile[16][16]; store_matrix_sync(tile, c, 16, mem_row_major);", "first element"),
        ("A; load_matrix_sync(a, x, 16);", "no known conversion from 'float"),
    ],
)
def test_what_nvcc_refuses(body, words):
    with pytest.raises(CompileError, match=words) as error:
        launch(body, prelude=PRELUDE)
    assert error.value.line == 2


@pytest.mark.parametrize(
    "instruction",
    [
        "wmma.load.a.sync.aligned.row.m8n8k32.s4 {%0}, [%1], 32;",
        "wmma.load.a.sync.aligned.row.m16n16k16.f16 {%0}, [%1], 32;",
        "wmma.load.a.sync.aligned.row.m8n8k4.f16 {%0,%0,%0,%0,%0,%0,%0,%0}, [%1], 32;",
        "wmma.store.a.sync.aligned.row.m8n8k4.f64 [%1], {%0}, 32;",
        "wmma.mma.sync.aligned.row.col.m8n8k4.f64.f64.f64.f64 {%0,%0}, {%0}, {%0,%0};",
    ],
)
def test_other_forms_are_refused(instruction):
    with pytest.raises(UnsupportedError, match="wmma"):
        launch(f'asm volatile("{instruction}" : "+r"(n) : "l"(x));')


def test_older_cards_take_halves_but_not_bfloat16():
    require_instructions(ptx_for_gpu(Source(PRODUCT), 75), 75)
    with pytest.raises(OldCardError, match="bf16"):
        require_instructions(ptx_for_gpu(Source(PRODUCT.replace("half", "nv_bfloat16")), 75), 75)
