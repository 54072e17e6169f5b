// c = a @ bt.T on tensor cores, for row-major halves. A block is one warp, and computes 16 x 8 of C.
// It needs whole tiles: m and k are multiples of 16, and n of 8.
#include <cuda_fp16.h>

#include "tensor/warp.cuh"

__global__ void half_product(const half* a, const half* bt, float* c, int m, int n, int k) {
    int top = blockIdx.y * 16, left = blockIdx.x * 8;
    int group = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;

    float sum[4] = {};
    for (int p = 0; p < k; p += 16) {
        unsigned x[4], y[2];  // an unsigned holds two halves that are neighbours along k
        for (int i = 0; i < 4; i++)
            x[i] = *(const unsigned*)&a[(top + group + i % 2 * 8) * k + p + pair + i / 2 * 8];
        for (int i = 0; i < 2; i++) y[i] = *(const unsigned*)&bt[(left + group) * k + p + pair + i * 8];
        mma(sum, x, y);
    }
    for (int i = 0; i < 4; i++) c[(top + group + i / 2 * 8) * n + left + pair + i % 2] = sum[i];
}
