#include <mma.h>
using namespace nvcuda::wmma;

__global__ void one_tile(const half* a, const half* b, float* c, float bias) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sum;

    const int ld = 16;  // of all three matrices
    fill_fragment(sum, bias);
    load_matrix_sync(a_tile, a, ld);
    load_matrix_sync(b_tile, b, ld);
    mma_sync(sum, a_tile, b_tile, sum);
    store_matrix_sync(c, sum, ld, mem_row_major);
}
