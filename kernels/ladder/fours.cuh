// Four neighbours in a row at once where they all exist and are aligned, and one by one elsewhere.
#pragma once
#include "gemm.cuh"

__device__ inline bool is_aligned(const float* first) { return (size_t)first % 16 == 0; }

__device__ inline void unpack(float* to, float4 v) { to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w; }

// `existing` elements are left in the row, from `first` on. The others read as zero.
__device__ inline float4 load_four(const float* first, int existing) {
    if (existing >= 4 && is_aligned(first)) return *(const float4*)first;
    auto at = [&](int i) { return i < existing ? first[i] : 0; };
    return {at(0), at(1), at(2), at(3)};
}

__device__ inline void store_four(const Gemm& g, int row, int col, const float* sums) {
    float* first = g.c + row * g.ldc + col;
    if (row < g.m && col + 4 <= g.n && is_aligned(first) && g.beta == 0)
        *(float4*)first = {g.alpha * sums[0], g.alpha * sums[1], g.alpha * sums[2], g.alpha * sums[3]};
    else
        for (int j = 0; j < 4; j++) g.store(row, col + j, sums[j]);
}
