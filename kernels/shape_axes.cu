// Two kernels for C = A * B that differ only in which axis runs along a row.
// All three matrices are row-major, with the same ld. There are no guards: the grid must fit C exactly.
__device__ void element(const float* a, const float* b, float* c, int k, int ld, int row, int col) {
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * ld + i] * b[i * ld + col];
    c[row * ld + col] = sum;
}

__global__ void x_is_col(const float* a, const float* b, float* c, int k, int ld) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    element(a, b, c, k, ld, /* row */ y, /* col */ x);
}

__global__ void x_is_row(const float* a, const float* b, float* c, int k, int ld) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    element(a, b, c, k, ld, /* row */ x, /* col */ y);
}
