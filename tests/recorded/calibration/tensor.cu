// Products of halves on tensor cores. All three matrices are row-major.
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;
using A = fragment<matrix_a, 16, 16, 16, half, row_major>;
using B = fragment<matrix_b, 16, 16, 16, half, row_major>;
using Sums = fragment<accumulator, 16, 16, 16, float>;

// Each of 2 x 2 warps has SIDE x SIDE fragments.
template <int SIDE> __global__ void from_global(int m, int n, int k, const half* a, const half* b, float* c) {
    int warp = threadIdx.x / 32, top = (blockIdx.y * 2 + warp / 2) * 16 * SIDE, left = (blockIdx.x * 2 + warp % 2) * 16 * SIDE;
    Sums sums[SIDE][SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) fill_fragment(sums[i / SIDE][i % SIDE], 0);
    for (int p = 0; p < k; p += 16) {
        A from_a[SIDE];
        B from_b[SIDE];
        for (int i = 0; i < SIDE; i++) load_matrix_sync(from_a[i], a + (top + 16 * i) * k + p, k);
        for (int j = 0; j < SIDE; j++) load_matrix_sync(from_b[j], b + p * n + left + 16 * j, n);
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++) mma_sync(sums[i][j], from_a[i], from_b[j], sums[i][j]);
    }
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) store_matrix_sync(c + (top + 16 * i) * n + left + 16 * j, sums[i][j], n, mem_row_major);
}

template <int SIDE, int PAD> __global__ void from_shared(int m, int n, int k, const half* a, const half* b, float* c) {
    constexpr int TILE = 32 * SIDE;
    __shared__ __align__(32) half as[TILE][32 + PAD], bs[32][TILE + PAD];
    int warp = threadIdx.x / 32, y = warp / 2 * 16 * SIDE, x = warp % 2 * 16 * SIDE;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    Sums sums[SIDE][SIDE];
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++) fill_fragment(sums[i / SIDE][i % SIDE], 0);
    for (int start = 0; start < k; start += 32) {
#pragma unroll
        for (int turn = 0; turn < SIDE; turn++) {
            int i = threadIdx.x + 128 * turn, p = i / (TILE / 8), col = i % (TILE / 8) * 8;
            *(float4*)&as[i / 4][i % 4 * 8] = *(const float4*)&a[(top + i / 4) * k + start + i % 4 * 8];
            *(float4*)&bs[p][col] = *(const float4*)&b[(start + p) * n + left + col];
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < 32; p += 16) {
            A from_a[SIDE];
            B from_b[SIDE];
#pragma unroll
            for (int i = 0; i < SIDE; i++) {
                load_matrix_sync(from_a[i], &as[y + 16 * i][p], 32 + PAD);
                load_matrix_sync(from_b[i], &bs[p][x + 16 * i], TILE + PAD);
            }
#pragma unroll
            for (int i = 0; i < SIDE * SIDE; i++)
                mma_sync(sums[i / SIDE][i % SIDE], from_a[i / SIDE], from_b[i % SIDE], sums[i / SIDE][i % SIDE]);
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++)
        store_matrix_sync(c + (top + y + i / SIDE * 16) * n + left + x + i % SIDE * 16, sums[i / SIDE][i % SIDE], n, mem_row_major);
}
