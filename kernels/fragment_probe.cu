// One warp loads its fragments, multiplies them, and shows what each lane's registers hold.
// `words` is 16 rows of A and then 8 columns of B, with 8 words of 32 bits in each.
#include "tensor/warp.cuh"

__global__ void fragment_probe(const unsigned* words, unsigned* a, unsigned* b, float* c) {
    __shared__ __align__(16) unsigned lines[24][8];
    int lane = threadIdx.x;
    for (int i = lane; i < 24 * 8; i += 32) lines[i / 8][i % 8] = words[i];
    __syncwarp();

    unsigned x[4], y[4];
    float sum[4] = {};
    load_matrices(x, &lines[lane % 16][lane / 16 * 4]);
    load_matrices(y, &lines[16 + lane % 8][lane / 8 % 2 * 4]);  // B has only two, so they come twice
    mma(sum, x, y);
    for (int i = 0; i < 4; i++) a[4 * lane + i] = x[i], c[4 * lane + i] = sum[i];
    for (int i = 0; i < 2; i++) b[2 * lane + i] = y[i];
}
