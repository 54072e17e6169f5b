__global__ void products(const float* a, const float* b, float* c, int count) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    int i = at / 9, row = at % 9 / 3, col = at % 3;
    if (i >= count) return;

    float sum = 0;
    for (int p = 0; p < 3; p++) sum += a[9 * i + 3 * row + p] * b[9 * i + 3 * p + col];
    c[at] = sum;
}
