// As wmma_square.cu, but a warp computes four tiles side by side, which share each tile of A.
// n is a multiple of 64. Launch it with one warp a block, n / 64 blocks across and n / 16 down.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void wmma_strip(const half* a, const half* b, float* c, int n) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_tile;
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tile;
    fragment<accumulator, 16, 16, 16, float> sums[4];
    a += blockIdx.y * 16 * n;
    b += blockIdx.x * 64;
    c += blockIdx.y * 16 * n + blockIdx.x * 64;

    for (int j = 0; j < 4; j++) fill_fragment(sums[j], 0.0f);
    for (int step = 0; step < n / 16; step++) {
        load_matrix_sync(a_tile, a, n);  // once, for four products
        for (int j = 0; j < 4; j++) {
            load_matrix_sync(b_tile, b + 16 * j, n);
            mma_sync(sums[j], a_tile, b_tile, sums[j]);
        }
        a += 16;      // one tile to the right
        b += 16 * n;  // one tile down
    }
    for (int j = 0; j < 4; j++) store_matrix_sync(c + 16 * j, sums[j], n, mem_row_major);
}
