#include <mma.h>
using namespace nvcuda::wmma;

__global__ void matmul(const half* a, const half* b, float* c, int m, int n, int k) {
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    fragment<matrix_a, 16, 16, 16, half, row_major> a_tiles[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> b_tiles[2];
    fragment<accumulator, 16, 16, 16, float> sums[2][2];

    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) fill_fragment(sums[i][j], 0.0f);

    for (int p = 0; p < k; p += 16) {
        for (int i = 0; i < 2; i++) load_matrix_sync(a_tiles[i], a + (top + 16 * i) * k + p, k);
        for (int j = 0; j < 2; j++) load_matrix_sync(b_tiles[j], b + p * n + left + 16 * j, n);
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++) mma_sync(sums[i][j], a_tiles[i], b_tiles[j], sums[i][j]);
    }

    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            store_matrix_sync(c + (top + 16 * i) * n + left + 16 * j, sums[i][j], n, mem_row_major);
}
