#include <cuda_fp16.h>
#include <cuda_pipeline.h>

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

struct __align__(16) Stage { half a[64][24], bt[8][24]; };  // a row is 16 halves, and padding

__global__ void matmul(const half* a, const half* bt, float* c, int m, int n, int k) {
    __shared__ Stage stages[2];
    int top = blockIdx.y * 64, left = blockIdx.x * 8, warp = threadIdx.x / 32, steps = k / 16;
    float sum[4] = {};

    auto fetch = [&](Stage& to, int step) {  // starts the copies of one step, as one group
        int row = threadIdx.x / 2, col = threadIdx.x % 2 * 8;
        __pipeline_memcpy_async(&to.a[row][col], &a[(top + row) * k + 16 * step + col], 16);
        if (row < 8) __pipeline_memcpy_async(&to.bt[row][col], &bt[(left + row) * k + 16 * step + col], 16);
        __pipeline_commit();
    };
    auto multiply = [&](const Stage& from) {
        unsigned x[4], y[2];
        load_a(x, from.a[16 * warp], 24);
        load_b(y, from.bt[0], 24);
        mma(sum, x, y);
    };

    fetch(stages[0], 0);
    for (int step = 0; step < steps; step++) {
        __pipeline_wait_prior(0);
        __syncthreads();  // this stage is complete, and everyone has finished with the other
        if (step + 1 < steps) fetch(stages[(step + 1) % 2], step + 1);
        multiply(stages[step % 2]);
    }
    store(c + (top + 16 * warp) * n + left, n, sum);
}
