#include <mma.h>
using namespace nvcuda::wmma;

__global__ void two_tiles(const half* a, int lda, const half* b, int ldb, float* c, int top, int left, int p) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, col_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sum;

    fill_fragment(sum, 0.0f);
    load_matrix_sync(a_tile, a + top * lda + p, lda);
    load_matrix_sync(b_tile, b + p + left * ldb, ldb);
    mma_sync(sum, a_tile, b_tile, sum);
    store_matrix_sync(c, sum, 16, mem_row_major);
}
