// Which element of a matrix each lane holds, and what a product of fragments gives.
#include <mma.h>
#include "harness.h"
using namespace nvcuda::wmma;

const int LD = 48, TILE = 32 * LD;

template <class Fragment> __device__ void show(const Fragment& f, Rows& put) {
    put((int)sizeof f, (int)f.num_elements);
    for (int i = 0; i < f.num_elements; i++) put(f.x[i]);
}
template <class Fragment, class T, class... Layout>
__device__ void load(const T* global, const T* shared, Rows& put, Layout... layout) {
    Fragment f;
    load_matrix_sync(f, global, LD, layout...);
    show(f, put);
    load_matrix_sync(f, shared, LD, layout...);
    show(f, put);
}
template <class T> __device__ void copy(T* to, const T* from) {
#pragma unroll 1
    for (int i = threadIdx.x; i < TILE; i += 32) to[i] = from[i];
    __syncthreads();
}

template <int M, int N, int K, class Element, class T> __device__ void factors(const T* x, Rows& put) {
    __shared__ __align__(32) T tile[TILE];
    copy(tile, x);
    load<fragment<matrix_a, M, N, K, Element, row_major>>(x, tile, put);
    load<fragment<matrix_a, M, N, K, Element, col_major>>(x, tile, put);
    load<fragment<matrix_b, M, N, K, Element, row_major>>(x, tile, put);
    load<fragment<matrix_b, M, N, K, Element, col_major>>(x, tile, put);
}
template <int M, int N, int K, class T> __device__ void sums(const T* x, Rows& put) {
    __shared__ __align__(32) T tile[TILE];
    copy(tile, x);
    fragment<accumulator, M, N, K, T> f;
    load<decltype(f)>(x, tile, put, mem_row_major);
    load<decltype(f)>(x, tile, put, mem_col_major);
    for (int i = 0; i < f.num_elements; i++) f.x[i] = x[8 * threadIdx.x + i];
    for (int by_columns = 0; by_columns < 2; by_columns++) {
        __syncthreads();
        store_matrix_sync(tile, f, by_columns ? M : N, by_columns ? mem_col_major : mem_row_major);
        __syncthreads();
        for (int i = threadIdx.x; i < M * N; i += 32) put(tile[i]);
    }
}
template <class T> __device__ void all_factors(const T* x, const T*, const T*, Rows put) {
    factors<16, 16, 16, T>(x, put), factors<32, 8, 16, T>(x, put), factors<8, 32, 16, T>(x, put);
}
template <class T> __device__ void all_sums(const T* x, const T*, const T*, Rows put) {
    sums<16, 16, 16>(x, put), sums<32, 8, 16>(x, put), sums<8, 32, 16>(x, put);
}
KERNEL(layout_of_factors, f16, f16) { all_factors(INPUTS(f16, f16)); }
KERNEL(layout_of_factors, bf16, bf16) { all_factors(INPUTS(bf16, bf16)); }
KERNEL(layout_of_factors, s8, s8) { all_factors(INPUTS(s8, s8)); }
KERNEL(layout_of_sums, f16, f16) { all_sums(INPUTS(f16, f16)); }
KERNEL(layout_of_sums, f32, f32) { all_sums(INPUTS(f32, f32)); }
KERNEL(layout_of_sums, s32, s32) { all_sums(INPUTS(s32, s32)); }
KERNEL(layout_of_tf32, f32, f32) {
    Rows put{out + ID};
    factors<16, 16, 8, precision::tf32>((const f32*)xs, put), sums<16, 16, 8>((const f32*)xs, put);
}
KERNEL(layout_of_doubles, f64, f64) {
    Rows put{out + ID};
    factors<8, 8, 4, f64>((const f64*)xs, put), sums<8, 8, 4>((const f64*)xs, put);
}

// The elements are set one by one, so the repeats in a fragment of halves differ, and show which are used.
template <int M, int N, int K, class Element, class Result, class ALayout, class BLayout, class T, class Sum, class... Saturate>
__device__ void product(const T* x, const T* y, const Sum* z, Rows put, Saturate... saturate) {
    fragment<matrix_a, M, N, K, Element, ALayout> a;
    fragment<matrix_b, M, N, K, Element, BLayout> b;
    fragment<accumulator, M, N, K, Sum> c;
    fragment<accumulator, M, N, K, Result> d;
    for (int i = 0; i < a.num_elements; i++) a.x[i] = x[16 * ID + i];
    for (int i = 0; i < b.num_elements; i++) b.x[i] = y[16 * ID + i];
    for (int i = 0; i < c.num_elements; i++) c.x[i] = z[16 * ID + i];
    mma_sync(d, a, b, c, saturate...);
    for (int i = 0; i < d.num_elements; i++) put(d.x[i]);
}
#define PRODUCTS(name, T, Sum, Result, ...)                                                                                \
    KERNEL(name##_square, T, Sum) { product<16, 16, 16, T, Result, row_major, col_major>(INPUTS(T, Sum), ##__VA_ARGS__); } \
    KERNEL(name##_turned, T, Sum) { product<16, 16, 16, T, Result, col_major, row_major>(INPUTS(T, Sum), ##__VA_ARGS__); } \
    KERNEL(name##_tall, T, Sum) { product<32, 8, 16, T, Result, row_major, row_major>(INPUTS(T, Sum), ##__VA_ARGS__); }    \
    KERNEL(name##_wide, T, Sum) { product<8, 32, 16, T, Result, col_major, col_major>(INPUTS(T, Sum), ##__VA_ARGS__); }
PRODUCTS(product, f16, f32, f32)
PRODUCTS(product, f16, f16, f16)
PRODUCTS(product, bf16, f32, f32)
PRODUCTS(product, s8, s32, s32)
PRODUCTS(product_saturated, u8, s32, s32, true)
KERNEL(product_widened, f16, f16) { product<16, 16, 16, f16, f32, row_major, col_major>(INPUTS(f16, f16)); }
KERNEL(product_narrowed, f16, f32) { product<16, 16, 16, f16, f16, row_major, col_major>(INPUTS(f16, f32)); }
KERNEL(product_of_tf32, f32, f32) { product<16, 16, 8, precision::tf32, f32, row_major, col_major>(INPUTS(f32, f32)); }
KERNEL(product_of_tf32_turned, f32, f32) { product<16, 16, 8, precision::tf32, f32, col_major, row_major>(INPUTS(f32, f32)); }
KERNEL(product, f64, f64) { product<8, 8, 4, f64, f64, row_major, col_major>(INPUTS(f64, f64)); }
