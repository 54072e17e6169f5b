constexpr int SIDE = 64, STEP = 16;

// Elements col to col + 3 of one row, with zeros for those that do not exist.
__device__ float4 load4(const float* a, int rows, int cols, int row, int col) {
    if (row >= rows) return make_float4(0, 0, 0, 0);
    int at = row * cols + col;
    if (col + 4 <= cols && at % 4 == 0) return *reinterpret_cast<const float4*>(a + at);

    float v[4];
    for (int i = 0; i < 4; i++) v[i] = col + i < cols ? a[at + i] : 0.0f;
    return make_float4(v[0], v[1], v[2], v[3]);
}

__global__ void matmul(const float* a, const float* bt, float* c, int m, int n, int k) {
    // A warp stores to 8 columns of rows that are 4 apart, and 4 * 66 floats is 8 banks on.
    __shared__ float as[STEP][SIDE + 2], bs[STEP][SIDE + 2];
    int tx = threadIdx.x, ty = threadIdx.y;
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    int r = (ty * 16 + tx) / 4, q = tx % 4 * 4;

    float sum[4][4] = {};
    for (int start = 0; start < k; start += STEP) {
        float4 u = load4(a, m, k, top + r, start + q), v = load4(bt, n, k, left + r, start + q);
        as[q][r] = u.x, as[q + 1][r] = u.y, as[q + 2][r] = u.z, as[q + 3][r] = u.w;
        bs[q][r] = v.x, bs[q + 1][r] = v.y, bs[q + 2][r] = v.z, bs[q + 3][r] = v.w;
        __syncthreads();
        for (int p = 0; p < STEP; p++) {
            float x[4], y[4];
            for (int i = 0; i < 4; i++) x[i] = as[p][ty + 16 * i];
            for (int j = 0; j < 4; j++) y[j] = bs[p][tx + 16 * j];
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sum[i][j] += x[i] * y[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
            int row = top + ty + 16 * i, col = left + tx + 16 * j;
            if (row < m && col < n) c[row * n + col] = sum[i][j];
        }
}
