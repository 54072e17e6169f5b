__global__ void products(const float* a, const float* b, float* c, int count) {
    int row = threadIdx.y, col = threadIdx.x;
    for (int i = blockIdx.x; i < count; i += gridDim.x) {
        float sum = 0;
        for (int p = 0; p < 3; p++) sum += a[9 * i + 3 * row + p] * b[9 * i + 3 * p + col];
        c[9 * i + 3 * row + col] = sum;
    }
}
