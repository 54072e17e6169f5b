constexpr int TILE = 16;

__global__ void dot(const float* x, const float* y, float* result, int k) {
    __shared__ float xs[TILE], ys[TILE];
    int tx = threadIdx.x;

    float sum = 0;
    for (int t = 0; t * TILE < k; t++) {
        int i = t * TILE + tx;
        xs[tx] = i < k ? x[i] : 0.0f;
        ys[tx] = i < k ? y[i] : 0.0f;
        __syncthreads();
        for (int j = 0; j < TILE; j++) sum += xs[j] * ys[j];
        __syncthreads();
    }
    if (tx == 0) *result = sum;
}
