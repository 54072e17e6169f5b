__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    int row = blockIdx.y * 32 + threadIdx.x;
    int col = blockIdx.x * 32 + threadIdx.y;
    if (row >= m || col >= n) return;

    float sum = 0;
    for (int p = 0; p < k; p++) sum += a[row + p * m] * b[p + col * k];
    c[row + col * m] = sum;
}
