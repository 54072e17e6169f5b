__global__ void gemv(const float* a, const float* x, float* y, int m, int k) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= m) return;  // a whole warp leaves together

    float sum = 0;
    for (int i = lane; i < k; i += 32) sum += a[row * k + i] * x[i];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(0xffffffff, sum, gap);
    if (lane == 0) y[row] = sum;
}
