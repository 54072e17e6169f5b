#include <mma.h>
using namespace nvcuda::wmma;

__global__ void gemm(const half* a, const half* b, float* c, int m, int n, int k, float alpha, float beta) {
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

    float* corner = c + top * n + left;
    fragment<accumulator, 16, 16, 16, float> old;  // of the same type, so its x[i] is in the same place
    load_matrix_sync(old, corner, n, mem_row_major);
    for (int i = 0; i < sum.num_elements; i++) sum.x[i] = alpha * sum.x[i] + beta * old.x[i];
    store_matrix_sync(corner, sum, n, mem_row_major);
}
