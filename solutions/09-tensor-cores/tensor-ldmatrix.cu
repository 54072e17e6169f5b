#include <cuda_fp16.h>

__device__ void mma(float* c, const unsigned* a, const unsigned* b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ void load_matrices(unsigned* x, const half* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
        : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
        : "r"((unsigned)__cvta_generic_to_shared(row)) : "memory");
}

__device__ void load_b(unsigned* y, const half* corner, int ld) {
    const half* own = corner + threadIdx.x % 32 / 4 * ld + threadIdx.x % 4 * 2;
    for (int i = 0; i < 2; i++) y[i] = *(const unsigned*)(own + i * 8);
}

__device__ void store(float* corner, int ld, const float* sum) {
    float* own = corner + threadIdx.x % 32 / 4 * ld + threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++) own[i / 2 * 8 * ld + i % 2] = sum[i];
}

__global__ void matmul(const half* a, const half* bt, float* c, int m, int n, int k) {
    __shared__ __align__(16) half tile[16][72];
    int top = blockIdx.y * 16, left = blockIdx.x * 8, lane = threadIdx.x;

    float sum[4] = {};
    for (int start = 0; start < k; start += 64) {
        for (int row = lane / 8, col = lane % 8 * 8; row < 16; row += 4)  // a uint4 is 8 halves
            *(uint4*)&tile[row][col] = *(const uint4*)&a[(top + row) * k + start + col];
        __syncthreads();
        for (int p = 0; p < 64; p += 16) {
            unsigned x[4], y[2];
            load_matrices(x, &tile[lane % 16][p + lane / 16 * 8]);
            load_b(y, bt + left * k + start + p, k);
            mma(sum, x, y);
        }
        __syncthreads();
    }
    store(c + top * n + left, n, sum);
}
