// C += A * B, with k split among the blocks along z. All are row-major, and C must start as zeros.
// To keep it short there are no guards: m, n and length are multiples of TILE, and k of length.
// Launch it with TILE x TILE threads a block, on a grid of (n / TILE, m / TILE, k / length).
constexpr int TILE = 16;

__global__ void split_atomic(const float* a, const float* b, float* c, int n, int k, int length) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    int first = blockIdx.z * length;  // new: where this block's slice begins

    float sum = 0;
    for (int start = first; start < first + length; start += TILE) {  // new: only that slice
        as[ty][tx] = a[row * k + start + tx];
        bs[ty][tx] = b[(start + ty) * n + col];
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();
    }
    atomicAdd(&c[row * n + col], sum);  // new: other blocks add to this element too
}
