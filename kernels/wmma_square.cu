// C = A * B on tensor cores, for n x n row-major matrices, where n is a multiple of 16.
// A block is one warp, and computes one 16 x 16 tile. Launch it with n / 16 blocks each way.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void wmma_square(const half* a, const half* b, float* c, int n) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sum;
    a += blockIdx.y * 16 * n;
    b += blockIdx.x * 16;
    c += blockIdx.y * 16 * n + blockIdx.x * 16;

    fill_fragment(sum, 0.0f);
    for (int step = 0; step < n / 16; step++) {
        load_matrix_sync(a_tile, a, n);
        load_matrix_sync(b_tile, b, n);
        mma_sync(sum, a_tile, b_tile, sum);
        a += 16;      // one tile to the right
        b += 16 * n;  // one tile down
    }
    store_matrix_sync(c, sum, n, mem_row_major);
}
