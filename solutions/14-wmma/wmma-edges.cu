#include <mma.h>
using namespace nvcuda::wmma;

__global__ void matmul(const half* a, const half* b, float* c, int m, int n, int k) {
    __shared__ __align__(32) half as[16][16];
    __shared__ __align__(32) half bs[16][16];
    __shared__ __align__(32) float cs[16][16];
    int top = blockIdx.y * 16, left = blockIdx.x * 16;
    const half zero = __float2half(0.0f);

    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sum;

    fill_fragment(sum, 0.0f);
    for (int p = 0; p < k; p += 16) {
        for (int i = threadIdx.x; i < 256; i += 32) {
            int row = i / 16, col = i % 16;
            as[row][col] = top + row < m && p + col < k ? a[(top + row) * k + p + col] : zero;
            bs[row][col] = p + row < k && left + col < n ? b[(p + row) * n + left + col] : zero;
        }
        __syncthreads();  // each lane is about to read what the others wrote
        load_matrix_sync(a_tile, &as[0][0], 16);
        load_matrix_sync(b_tile, &bs[0][0], 16);
        mma_sync(sum, a_tile, b_tile, sum);
        __syncthreads();  // nobody may write the next tiles while these are being read
    }

    store_matrix_sync(&cs[0][0], sum, 16, mem_row_major);
    __syncthreads();  // a lane copies sums that other lanes stored
    for (int i = threadIdx.x; i < 256; i += 32) {
        int row = i / 16, col = i % 16;
        if (top + row < m && left + col < n) c[(top + row) * n + left + col] = cs[row][col];
    }
}
