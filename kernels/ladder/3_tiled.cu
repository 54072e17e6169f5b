// Rung 3: a block loads each element once, into shared memory. Tiles of 32 x 32, with 1024 threads.
#include "gemm.cuh"

__global__ void tiled(Gemm g) {
    __shared__ float as[32][32], bs[32][32];
    auto [top, left] = corner(g.n, 32, 32);
    int y = threadIdx.x / 32, x = threadIdx.x % 32;

    float sum = 0;
    for (int start = 0; start < g.k; start += 32) {
        as[y][x] = g.a_at(top + y, start + x);
        bs[y][x] = g.b_at(start + y, left + x);
        __syncthreads();  // each thread is about to read what the others loaded
        for (int p = 0; p < 32; p++) sum += as[y][p] * bs[p][x];
        __syncthreads();  // nobody may load the next tiles while these are in use
    }
    g.store(top + y, left + x, sum);
}
