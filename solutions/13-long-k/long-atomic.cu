__global__ void dot(const float* x, const float* y, float* result, int k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < k) atomicAdd(result, x[i] * y[i]);
}
