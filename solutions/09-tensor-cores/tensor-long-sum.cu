#include <cuda_fp16.h>

__device__ void mma(float* c, const unsigned* a, const unsigned* b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// One fragment of the piece that starts at `corner`, in a matrix whose rows are `ld` apart.
__device__ void load_a(unsigned* x, const half* corner, int ld) {
    const half* own = corner + threadIdx.x % 32 / 4 * ld + threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++) x[i] = *(const unsigned*)(own + i % 2 * 8 * ld + i / 2 * 8);
}

__device__ void load_b(unsigned* y, const half* corner, int ld) {
    const half* own = corner + threadIdx.x % 32 / 4 * ld + threadIdx.x % 4 * 2;
    for (int i = 0; i < 2; i++) y[i] = *(const unsigned*)(own + i * 8);
}

__device__ void store(float* corner, int ld, const float* sum) {
    float* own = corner + threadIdx.x % 32 / 4 * ld + threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++) own[i / 2 * 8 * ld + i % 2] = sum[i];
}

__global__ void matmul(const half* a_high, const half* a_low, const half* bt_high, const half* bt_low,
                       float* c, int m, int n, int k) {
    int top = blockIdx.y * 16, left = blockIdx.x * 8;
    float sum[4] = {}, correction[4] = {};
    for (int p = 0; p < k; p += 16) {
        unsigned x_high[4], y_high[2], x_low[4], y_low[2];
        load_a(x_high, a_high + top * k + p, k);
        load_b(y_high, bt_high + left * k + p, k);
        float part[4] = {};
        mma(part, x_high, y_high);
        for (int i = 0; i < 4; i++) sum[i] += part[i];
        load_a(x_low, a_low + top * k + p, k);
        load_b(y_low, bt_low + left * k + p, k);
        mma(correction, x_low, y_high);
        mma(correction, x_high, y_low);
    }
    for (int i = 0; i < 4; i++) sum[i] += correction[i] / 2048;
    store(c + top * n + left, n, sum);
}
