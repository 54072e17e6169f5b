__global__ void differences(const float* x, float* d, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 1 < n) d[i] = x[i + 1] - x[i];
}
