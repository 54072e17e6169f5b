#include <mma.h>
using namespace nvcuda::wmma;

__global__ void long_tile(const half* a, const half* b, float* c, int k) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sum;

    fill_fragment(sum, 0.0f);
    for (int p = 0; p < k; p += 16) {
        load_matrix_sync(a_tile, a + p, k);
        load_matrix_sync(b_tile, b + p * 16, 16);
        mma_sync(sum, a_tile, b_tile, sum);
    }
    store_matrix_sync(c, sum, 16, mem_row_major);
}
