constexpr int TILE = 16;

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float as[2 * TILE][TILE], bs[TILE][2 * TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * 2 * TILE + ty, col = blockIdx.x * 2 * TILE + tx;

    float sum[2][2] = {};
    for (int start = 0; start < k; start += TILE) {
        for (int h = 0; h < 2; h++) {  // this thread's element in each half of the two tiles
            int r = row + h * TILE, q = col + h * TILE;
            as[ty + h * TILE][tx] = r < m && start + tx < k ? a[r * k + start + tx] : 0.0f;
            bs[ty][tx + h * TILE] = start + ty < k && q < n ? b[(start + ty) * n + q] : 0.0f;
        }
        __syncthreads();
        for (int p = 0; p < TILE; p++)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++) sum[i][j] += as[ty + i * TILE][p] * bs[p][tx + j * TILE];
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            int r = row + i * TILE, q = col + j * TILE;
            if (r < m && q < n) c[r * n + q] = sum[i][j];
        }
}
