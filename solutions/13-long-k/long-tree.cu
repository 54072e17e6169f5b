__global__ void block_dots(const float* x, const float* y, float* partial, int k) {
    __shared__ float slots[1024];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    slots[t] = i < k ? x[i] * y[i] : 0;

    for (int left = blockDim.x; left > 1; left = (left + 1) / 2) {
        __syncthreads();  // each thread is about to read a slot that another has written
        int partner = t + (left + 1) / 2;
        if (partner < left) slots[t] += slots[partner];
    }
    if (t == 0) partial[blockIdx.x] = slots[0];
}
