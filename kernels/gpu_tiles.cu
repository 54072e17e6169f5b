// C = A * B for row-major matrices whose sizes are multiples of TILE.
// Launch it with TILE x TILE threads a block, and a block for each tile of C.
constexpr int TILE = 32;

__global__ void tiled(const float* a, const float* b, float* c, int n, int k) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        as[ty][tx] = a[row * k + start + tx];
        bs[ty][tx] = b[(start + ty) * n + col];
        __syncthreads();  // each thread is about to read what the others loaded
        for (int i = 0; i < TILE; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();  // nobody may load the next tiles while these are in use
    }
    c[row * n + col] = sum;
}
