#include <cuda_fp16.h>

__device__ void mma(float* c, const unsigned* a, const unsigned* b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Rounds two floats to halves, and puts them in one register. `first` comes first along k.
__device__ unsigned pack(float first, float second) {
    return __half_as_ushort(__float2half(first)) | (unsigned)__half_as_ushort(__float2half(second)) << 16;
}

__device__ float at(const float* matrix, int rows, int cols, int row, int col) {
    return row < rows && col < cols ? matrix[row * cols + col] : 0.0f;
}

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    int top = blockIdx.y * 16, left = blockIdx.x * 8;
    int group = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;

    float sum[4] = {};
    for (int p = 0; p < k; p += 16) {
        unsigned x[4], y[2];
        for (int i = 0; i < 4; i++) {
            int row = top + group + i % 2 * 8, col = p + pair + i / 2 * 8;
            x[i] = pack(at(a, m, k, row, col), at(a, m, k, row, col + 1));
        }
        for (int i = 0; i < 2; i++) {
            int row = p + pair + i * 8, col = left + group;
            y[i] = pack(at(b, k, n, row, col), at(b, k, n, row + 1, col));
        }
        mma(sum, x, y);
    }
    for (int i = 0; i < 4; i++) {
        int row = top + group + i / 2 * 8, col = left + pair + i % 2;
        if (row < m && col < n) c[row * n + col] = sum[i];
    }
}
