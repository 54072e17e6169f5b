// Neighbours in a row: several at once where they all exist and are aligned, and one by one elsewhere.
#pragma once
#include "gemm.cuh"

__device__ inline void unpack(float* to, float4 v) {
    to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w;
}

// `existing` elements are left in the row, from `first` on. The others read as zero.
__device__ inline float4 load_four(const float* first, int existing) {
    if (existing >= 4 && (size_t)first % 16 == 0) return *(const float4*)first;
    auto at = [&](int i) { return i < existing ? first[i] : 0; };
    return {at(0), at(1), at(2), at(3)};
}

template <int WIDTH> __device__ void store_wide(const Gemm& g, int row, int col, const float* sums) {
    struct alignas(4 * WIDTH) Run { float each[WIDTH]; } run;
    float* first = g.c + row * g.ldc + col;
    if (row < g.m && col + WIDTH <= g.n && (size_t)first % sizeof run == 0 && g.beta == 0) {
        for (int j = 0; j < WIDTH; j++) run.each[j] = g.alpha * sums[j];
        *(Run*)first = run;
    } else {
        for (int j = 0; j < WIDTH; j++) g.store(row, col + j, sums[j]);
    }
}
