// Rung 5: loads, shared reads and stores move four floats an instruction.
// Tiles of 128 x 128, with 256 threads.
#include "wide.cuh"

constexpr int SIDE = 128, STEP = 16;

__global__ void __launch_bounds__(256, 2) vector_loads(Gemm g) {
    // A's tile is transposed, so that a thread's four rows are neighbours too.
    alignas(16) __shared__ float as[STEP][SIDE + 4], bs[STEP][SIDE];
    auto [top, left] = corner(g.n, SIDE, SIDE);
    int t = threadIdx.x, y = t / 16 * 4, x = t % 16 * 4;

    float sum[8][8] = {};  // four squares of 4 x 4, 64 rows or columns apart
    for (int start = 0; start < g.k; start += STEP) {
        for (int d = 0; d < STEP; d += 8) {
            int row = t / 2, p = d + t % 2 * 4;
            float four[4];
            unpack(four, load_four(g.a + (top + row) * g.lda + start + p,
                                   top + row < g.m ? g.k - start - p : 0));
            for (int i = 0; i < 4; i++) as[p + i][row] = four[i];
        }
        for (int d = 0; d < STEP; d += 8) {
            int p = d + t / 32, col = t % 32 * 4;
            *(float4*)&bs[p][col] = load_four(g.b + (start + p) * g.ldb + left + col,
                                              start + p < g.k ? g.n - left - col : 0);
        }
        __syncthreads();  // the tiles are complete
#pragma unroll
        for (int p = 0; p < STEP; p++) {
            float from_a[8], from_b[8];
            for (int i = 0; i < 8; i += 4) unpack(from_a + i, *(float4*)&as[p][y + 16 * i]);
            for (int j = 0; j < 8; j += 4) unpack(from_b + j, *(float4*)&bs[p][x + 16 * j]);
            add_outer_product(sum, from_a, from_b);
        }
        __syncthreads();  // everyone has finished with them
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j += 4)
            store_wide<4>(g, top + y + i / 4 * 64 + i % 4, left + x + 16 * j, &sum[i][j]);
}
