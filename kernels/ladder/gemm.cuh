// The one argument of every rung: C = alpha * A * B + beta * C, for row-major matrices.
// A is m x k and B is k x n. Each rung is launched with a block for each tile of C.
// The top rung also takes a column-major A or B, whose ld is then the step between columns.
#pragma once
#include "../common.cuh"

struct Gemm {
    int m, n, k;
    float alpha, beta;
    const float* a; Index lda;
    const float* b; Index ldb;
    float* c; Index ldc;

    // Past its edges a matrix reads as zero, and a store does nothing.
    __device__ float a_at(int row, int p) const { return row < m && p < k ? a[row * lda + p] : 0; }
    __device__ float b_at(int p, int col) const { return p < k && col < n ? b[p * ldb + col] : 0; }
    __device__ void store(int row, int col, float sum) const {
        if (row < m && col < n) update(c[row * ldc + col], alpha, sum, beta);
    }
};
