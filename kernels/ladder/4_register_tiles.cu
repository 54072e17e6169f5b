// Rung 4: a thread owns 8 x 8 sums, so 16 shared reads feed 64 multiply-adds.
// Tiles of 128 x 128, with 256 threads.
#include "gemm.cuh"

constexpr int SIDE = 128, STEP = 16;

__global__ void __launch_bounds__(256, 2) register_tiles(Gemm g) {
    __shared__ float as[SIDE][STEP], bs[STEP][SIDE + 16];  // a warp stores to two rows of bs
    auto [top, left] = corner(g.n, SIDE, SIDE);
    int y = threadIdx.x / 16, x = threadIdx.x % 16;

    float sum[8][8] = {};  // sum[i][j] is element (y + 16 * i, x + 16 * j) of the tile
    for (int start = 0; start < g.k; start += STEP) {
        for (int d = 0; d < SIDE; d += 16) {
            as[y + d][x] = g.a_at(top + y + d, start + x);
            bs[y][x + d] = g.b_at(start + y, left + x + d);
        }
        __syncthreads();  // the tiles are complete
        for (int p = 0; p < STEP; p++) {
            float from_a[8], from_b[8];
            for (int i = 0; i < 8; i++) from_a[i] = as[y + 16 * i][p];
            for (int j = 0; j < 8; j++) from_b[j] = bs[p][x + 16 * j];
            add_outer_product(sum, from_a, from_b);
        }
        __syncthreads();  // everyone has finished with them
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) g.store(top + y + 16 * i, left + x + 16 * j, sum[i][j]);
}
