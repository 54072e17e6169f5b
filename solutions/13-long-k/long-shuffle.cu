__global__ void row_shares(const float* a, float* out, int m, int n) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= m) return;  // a whole warp leaves together

    float mine = lane < n ? a[row * n + lane] : 0;
    float sum = mine;
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(0xffffffff, sum, gap);
    if (lane < n) out[row * n + lane] = mine / sum;
}
