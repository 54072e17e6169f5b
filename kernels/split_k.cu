// C = A * B by split-k in two passes, with the same bits in every run.
// A is m x k, B is k x n and C is m x n. All are row-major, and of any size.
constexpr int TILE = 16;

// Pass 1. k is cut into slices of `length` terms, and matrix s of `partial` gets slice s's product.
// Launch it with TILE x TILE threads a block. The grid covers C with x and y, and the slices with z.
// With a single slice it is the ordinary tiled kernel, and `partial` can be C itself.
__global__ void partial_products(const float* a, const float* b, float* partial,
                                 int m, int n, int k, int length) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y, slice = blockIdx.z;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    int first = slice * length, stop = min(first + length, k);

    float sum = 0;
    for (int start = first; start < stop; start += TILE) {
        as[ty][tx] = row < m && start + tx < stop ? a[row * k + start + tx] : 0;
        bs[ty][tx] = start + ty < stop && col < n ? b[(start + ty) * n + col] : 0;
        __syncthreads();  // each thread is about to read what the others loaded
        for (int i = 0; i < TILE; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();  // nobody may load the next tiles while these are in use
    }
    if (row < m && col < n) partial[(slice * m + row) * n + col] = sum;
}

// Pass 2. Launch it after pass 1, with a thread for each of C's `size` elements.
__global__ void add_partials(const float* partial, float* c, int size, int slices) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= size) return;

    float sum = 0;
    for (int s = 0; s < slices; s++) sum += partial[s * size + i];  // always in this order
    c[i] = sum;
}
