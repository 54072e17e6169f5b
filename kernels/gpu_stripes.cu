// Half the elements of C come from A * B, and half from B * A. All are n x n and row-major.
// Launch it with 32 x 8 threads a block, so that a warp lies along one row.

__device__ float element(const float* left, const float* right, int row, int col, int n) {
    float sum = 0;
    for (int p = 0; p < n; p++) sum += left[row * n + p] * right[p * n + col];
    return sum;
}

__global__ void by_row(const float* a, const float* b, float* c, int n) {
    int row = blockIdx.y * 8 + threadIdx.y, col = blockIdx.x * 32 + threadIdx.x;
    if (row % 2 == 0) c[row * n + col] = element(a, b, row, col, n);
    else c[row * n + col] = element(b, a, row, col, n);
}

__global__ void by_column(const float* a, const float* b, float* c, int n) {
    int row = blockIdx.y * 8 + threadIdx.y, col = blockIdx.x * 32 + threadIdx.x;
    if (col % 2 == 0) c[row * n + col] = element(a, b, row, col, n);
    else c[row * n + col] = element(b, a, row, col, n);
}
