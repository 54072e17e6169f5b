constexpr int TILE = 16;

__global__ void matmul_tn(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float stored_a[TILE][TILE], stored_b[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * TILE, col = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int p = ty; p - ty < k; p += TILE) {  // p is the stored row that this thread loads from
        stored_a[ty][tx] = p < k && top + tx < m ? a[p * m + top + tx] : 0.0f;
        stored_b[ty][tx] = p < k && col < n ? b[p * n + col] : 0.0f;
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += stored_a[i][ty] * stored_b[i][tx];  // transposed here
        __syncthreads();
    }
    if (top + ty < m && col < n) c[(top + ty) * n + col] = sum;
}
