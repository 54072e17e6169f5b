constexpr int TILE = 64;

__global__ void matvec(const float* a, const float* x, float* y, int m, int k) {
    __shared__ float xs[TILE];
    int tx = threadIdx.x, row = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        if (start + tx < k) xs[tx] = x[start + tx];
        __syncthreads();  // the tile is ready
        if (row < m) {
            for (int j = 0; j < TILE && start + j < k; j++) sum += a[row * k + start + j] * xs[j];
        }
        __syncthreads();  // we have finished with it
    }
    if (row < m) y[row] = sum;
}
