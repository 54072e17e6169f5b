// C = A * B for n x n row-major matrices, where n is a multiple of TILE.
// Launch it with TILE x TILE threads a block, and n / TILE blocks each way.
constexpr int TILE = 16;

__global__ void tiled_square(const float* a, const float* b, float* c, int n) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int t = 0; t < n / TILE; t++) {
        as[ty][tx] = a[row * n + t * TILE + tx];
        bs[ty][tx] = b[(t * TILE + ty) * n + col];
        __syncthreads();  // each thread is about to read what the others loaded
        for (int i = 0; i < TILE; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();  // nobody may load the next tiles while these are in use
    }
    c[row * n + col] = sum;
}
