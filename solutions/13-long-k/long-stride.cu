__global__ void two_dots(const float* x, const float* y, float* sums, int k) {
    float xy = 0, xx = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < k; i += gridDim.x * blockDim.x) {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
    }
    atomicAdd(&sums[0], xy);
    atomicAdd(&sums[1], xx);
}
