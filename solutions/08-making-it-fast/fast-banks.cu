__global__ void transpose(const float* b, float* bt, int k, int n) {
    __shared__ float tile[32][33];  // the spare column moves each row on by one bank
    int tx = threadIdx.x, ty = threadIdx.y;
    int top = blockIdx.y * 32, left = blockIdx.x * 32;

    if (top + ty < k && left + tx < n) tile[ty][tx] = b[(top + ty) * n + left + tx];
    __syncthreads();
    if (left + ty < n && top + tx < k) bt[(left + ty) * k + top + tx] = tile[tx][ty];
}
