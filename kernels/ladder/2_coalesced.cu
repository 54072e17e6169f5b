// Rung 2: a warp reads neighbours in memory. Tiles of 32 x 32, with 1024 threads.
#include "gemm.cuh"

__global__ void coalesced(Gemm g) {
    auto [top, left] = corner(g.n, 32, 32);
    int row = top + threadIdx.x / 32, col = left + threadIdx.x % 32;  // a warp goes along a row

    float sum = 0;
    for (int p = 0; p < g.k; p++) sum += g.a_at(row, p) * g.b_at(p, col);
    g.store(row, col, sum);
}
