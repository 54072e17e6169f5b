#include <mma.h>
using namespace nvcuda::wmma;

__global__ void matmul(const half* a, const half* b, float* c, int m, int n, int k) {
    int warp = threadIdx.x / 32;
    int top = blockIdx.y * 32 + warp / 2 * 16, left = blockIdx.x * 32 + warp % 2 * 16;
    if (top >= m || left >= n) return;  // the whole warp leaves together

    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sum;

    fill_fragment(sum, 0.0f);
    for (int p = 0; p < k; p += 16) {
        load_matrix_sync(a_tile, a + top * k + p, k);
        load_matrix_sync(b_tile, b + p * n + left, n);
        mma_sync(sum, a_tile, b_tile, sum);
    }
    store_matrix_sync(c + top * n + left, sum, n, mem_row_major);
}
