constexpr int T = 16;

__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k, int ldc,
                     float alpha, float beta) {
    __shared__ float left[T][T], right[T][T];
    int x = threadIdx.x, y = threadIdx.y, i = blockIdx.x * T + x, j = blockIdx.y * T + y;
    bool inside = i < m && j < n;

    float sum = 0;
    for (int p = 0; p < k; p += T) {
        left[y][x] = i < m && p + y < k ? a[i + (p + y) * m] : 0;
        right[y][x] = p + x < k && j < n ? b[p + x + j * k] : 0;
        __syncthreads();
        for (int q = 0; q < T; q++) sum += left[q][x] * right[y][q];
        __syncthreads();
    }
    if (inside) c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
}
