// What the ladder, the shared-B kernels and the tensor-core kernel have in common.
#pragma once

using Index = long long;  // a matrix may have more than 2^31 elements

// With beta == 0, `out` is not read: it may hold NaN, or nothing yet.
template <class T> __device__ void update(T& out, T alpha, T sum, T beta) {
    out = beta == 0 ? alpha * sum : alpha * sum + beta * out;
}

// Calls f(i, j) for a whole table. Odd rows go backwards, so that each product shares an operand
// with the one before it, which the GPU then need not fetch from the register file.
template <int ROWS, int COLS, class F> __device__ void zigzag(F f) {
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COLS; j++) f(i, i % 2 ? COLS - 1 - j : j);
}

template <class T, int ROWS, int COLS>
__device__ void add_outer_product(T (&sum)[ROWS][COLS], const T* x, const T* y) {
    zigzag<ROWS, COLS>([&](int i, int j) { sum[i][j] += x[i] * y[j]; });
}

// Where this block's tile starts. The grid has one dimension, because only x may pass 65,535.
struct Corner { int top, left; };
__device__ inline Corner corner(int n, int tile_rows, int tile_cols) {
    int across = (n - 1) / tile_cols + 1;
    return {int(blockIdx.x / across * tile_rows), int(blockIdx.x % across * tile_cols)};
}

// The same tiles in another order: down a band of 8 rows of tiles, and then across it. Blocks that
// run at the same time then share their parts of both A and B, and find them in the L2 cache.
__device__ inline Corner corner_in_bands(int m, int n, int tile_rows, int tile_cols) {
    unsigned down = (m - 1) / tile_rows + 1, across = (n - 1) / tile_cols + 1;
    unsigned band = blockIdx.x / (8 * across), within = blockIdx.x % (8 * across);
    unsigned height = min(8u, down - 8 * band);  // the last band may be lower
    return {int((8 * band + within % height) * tile_rows), int(within / height * tile_cols)};
}
