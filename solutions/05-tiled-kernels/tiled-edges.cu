constexpr int TILE = 16;

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int t = 0; t * TILE < k; t++) {
        int a_col = t * TILE + tx, b_row = t * TILE + ty;
        as[ty][tx] = row < m && a_col < k ? a[row * k + a_col] : 0.0f;
        bs[ty][tx] = b_row < k && col < n ? b[b_row * n + col] : 0.0f;
        __syncthreads();  // the tiles are ready
        for (int i = 0; i < TILE; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();  // we have finished with them
    }
    if (row < m && col < n) c[row * n + col] = sum;
}
