constexpr int TILE = 16;

__global__ void fetch_tiles(const float* a, const float* b, float* tile_a, float* tile_b,
                            int m, int n, int k, int bx, int by, int t) {
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = by * TILE + ty, col = bx * TILE + tx;
    int a_col = t * TILE + tx, b_row = t * TILE + ty;

    if (row < m && a_col < k) tile_a[ty * TILE + tx] = a[row * k + a_col];
    if (b_row < k && col < n) tile_b[ty * TILE + tx] = b[b_row * n + col];
}
