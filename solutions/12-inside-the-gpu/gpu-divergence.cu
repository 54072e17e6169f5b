__global__ void complex_matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
    int col = x / 2, part = x % 2;
    if (row >= m || col >= n) return;

    float sum = 0, sign = part == 0 ? -1 : 1;
    for (int p = 0; p < k; p++) {
        const float *u = a + 2 * (row * k + p), *v = b + 2 * (p * n + col);
        sum += u[0] * v[part] + sign * u[1] * v[1 - part];
    }
    c[2 * (row * n + col) + part] = sum;
}
