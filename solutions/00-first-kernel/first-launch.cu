__global__ void negate(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = -x[i];
}

void negate_on_gpu(float* d_x, int n) {
    if (n == 0) return;
    int threads = 256, blocks = (n + threads - 1) / threads;
    negate<<<blocks, threads>>>(d_x, n);
}
