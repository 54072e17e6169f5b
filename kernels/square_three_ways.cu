// Three tries at squaring n numbers with several blocks. Only the last is right for every n.

__global__ void thread_only(float* x, int n) {
    int i = threadIdx.x;
    x[i] *= x[i];
}

__global__ void block_and_thread(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] *= x[i];
}

__global__ void guarded(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= x[i];
}
