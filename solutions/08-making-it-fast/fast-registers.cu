constexpr int SIDE = 64, STEP = 16;

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float as[SIDE][STEP], bs[STEP][SIDE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * SIDE + ty, col = blockIdx.x * SIDE + tx;

    float sum[4][4] = {};
    for (int start = 0; start < k; start += STEP) {
        for (int d = 0; d < SIDE; d += 16) {
            as[ty + d][tx] = row + d < m && start + tx < k ? a[(row + d) * k + start + tx] : 0.0f;
            bs[ty][tx + d] = start + ty < k && col + d < n ? b[(start + ty) * n + col + d] : 0.0f;
        }
        __syncthreads();
        for (int p = 0; p < STEP; p++) {
            float x[4], y[4];
            for (int i = 0; i < 4; i++) x[i] = as[ty + 16 * i][p];
            for (int j = 0; j < 4; j++) y[j] = bs[p][tx + 16 * j];
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sum[i][j] += x[i] * y[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            if (row + 16 * i < m && col + 16 * j < n) c[(row + 16 * i) * n + col + 16 * j] = sum[i][j];
}
