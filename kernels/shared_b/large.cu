// A shared B of any size. The batch is taken as one tall matrix of count * m rows. A thread has TALL
// of them and WIDE columns, and reads A directly, since long columns coalesce by themselves.
// Launch it with 128 threads, on tiles of 128 * TALL rows and WIDE columns.
#include "batch.cuh"

template <class T, int TALL, int WIDE>
__global__ void __launch_bounds__(128) shared_b_large(Batch<T> g) {
    constexpr int STEP = 64;
    alignas(16) __shared__ T bs[STEP][WIDE];
    auto [top, left] = corner(g.n, 128 * TALL, WIDE);
    int rows = g.count * g.m;

    const T* a[TALL];
    for (int i = 0; i < TALL; i++) {
        int row = min(top + 128 * i + int(threadIdx.x), rows - 1);  // past the end, repeat the last row
        a[i] = &g.a.at(row / g.m, row % g.m, 0);
    }

    T sum[TALL][WIDE] = {};
    for (int start = 0; start < g.k; start += STEP) {
        int steps = min(STEP, g.k - start);
        for (int e = threadIdx.x; e < steps * WIDE; e += 128)
            bs[e / WIDE][e % WIDE] =
                left + e % WIDE < g.n ? g.b.at(0, start + e / WIDE, left + e % WIDE) : 0;
        __syncthreads();  // this part of B is complete
#pragma unroll 4
        for (int p = 0; p < steps; p++) {
            T from_a[TALL];
            for (int i = 0; i < TALL; i++) from_a[i] = *a[i], a[i] += g.a.across;
            add_outer_product(sum, from_a, bs[p]);
        }
        __syncthreads();  // everyone has finished with it
    }

#pragma unroll
    for (int i = 0; i < TALL; i++)
        if (int row = top + 128 * i + threadIdx.x; row < rows)
#pragma unroll
            for (int j = 0; j < WIDE; j++)
                if (left + j < g.n)
                    update(g.c.at(row / g.m, row % g.m, left + j), g.alpha, sum[i][j], g.beta);
}
