// Each kernel moves one fragment, `offset` bytes into an array whose rows have `padding` bytes more than 64
// elements. It counts the elements that differ from those of the same matrix, well aligned.
#include <mma.h>
#include "harness.h"
using namespace nvcuda::wmma;

const int SIZE = 17 * 80;

template <class T> __device__ void fill(T* tile, int ld) {
#pragma unroll 1
    for (int i = threadIdx.x; i < 16 * ld; i += 32) tile[i] = T(i / ld * 7 + i % ld);
}
template <class Fragment, class T, class... Layout>
__device__ void load(T* tile, int ld, int* wrong, Layout... layout) {
    __shared__ __align__(32) T aligned[16 * 64];
    fill(tile, ld), fill(aligned, 64);
    __syncthreads();
    Fragment f, expected;
    load_matrix_sync(f, tile, ld, layout...);
    load_matrix_sync(expected, aligned, 64, layout...);
    for (int i = 0; i < f.num_elements; i++) atomicAdd(wrong, f.x[i] != expected.x[i]);
}
template <class Fragment, class T> __device__ void store(T* tile, int ld, int* wrong, layout_t layout) {
    __shared__ __align__(32) T aligned[16 * 64];
    fill(tile, ld), fill(aligned, 64);
    __syncthreads();
    Fragment f;
    fill_fragment(f, T(-1));
    store_matrix_sync(tile, f, ld, layout);
    store_matrix_sync(aligned, f, 64, layout);
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < 16 * 64; i += 32) atomicAdd(wrong, tile[i / 64 * ld + i % 64] != aligned[i]);
}

#define PROBE(name, space, T, move, fragment_type, ...)                                       \
    extern "C" __global__ void name##_##space##__##T(void* global, int* wrong, int offset, int padding) { \
        __shared__ __align__(32) T shared[SIZE];                                              \
        move<fragment_type>((T*)space + offset / sizeof(T), 64 + padding / sizeof(T), wrong, ##__VA_ARGS__); \
    }
template <class T, class Layout, int K = 16> using A = fragment<matrix_a, 16, 16, K, T, Layout>;
template <class T> using C = fragment<accumulator, 16, 16, 16, T>;
typedef A<f16, row_major> HalfRows;
typedef A<f16, col_major> HalfColumns;
typedef A<bf16, row_major> BfloatRows;
typedef A<bf16, col_major> BfloatColumns;
typedef A<s8, row_major> ByteRows;
typedef A<s8, col_major> ByteColumns;
typedef A<precision::tf32, row_major, 8> Tf32Rows;
typedef fragment<accumulator, 8, 32, 16, f32> WideSums;
typedef fragment<accumulator, 8, 8, 4, f64> DoubleSums;

PROBE(rows, global, f16, load, HalfRows)
PROBE(rows, shared, f16, load, HalfRows)
PROBE(columns, global, f16, load, HalfColumns)
PROBE(columns, shared, f16, load, HalfColumns)
PROBE(rows, shared, bf16, load, BfloatRows)
PROBE(columns, global, bf16, load, BfloatColumns)
PROBE(rows, global, s8, load, ByteRows)
PROBE(rows, shared, s8, load, ByteRows)
PROBE(columns, shared, s8, load, ByteColumns)
PROBE(rows, shared, f32, load, Tf32Rows)
PROBE(load_rows, shared, f16, load, C<f16>, mem_row_major)
PROBE(load_rows, global, f32, load, C<f32>, mem_row_major)
PROBE(store_columns, global, f16, store, C<f16>, mem_col_major)
PROBE(store_rows, shared, f32, store, C<f32>, mem_row_major)
PROBE(store_columns, global, f32, store, C<f32>, mem_col_major)
PROBE(store_wide_rows, global, f32, store, WideSums, mem_row_major)
PROBE(store_rows, global, f64, store, DoubleSums, mem_row_major)
