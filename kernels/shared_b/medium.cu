// A shared B of up to 128 x 128, on the tensor cores for doubles. All of B stays in shared memory.
// The batch is taken as one tall matrix, and each warp multiplies 16 of its rows at a time, which it
// holds in registers. Floats become doubles, since those tensor cores outrun a kernel of floats.
// STEPS is k / 8, rounded up. Launch just enough blocks to fill the GPU, with THREADS threads and
// shared memory for B as doubles, with k and n rounded up to multiples of 8.
#include "batch.cuh"
#include "double_mma.cuh"

struct alignas(16) Pair { double each[2]; };

template <class T, int STEPS, int THREADS, int RESIDENT>
__global__ void __launch_bounds__(THREADS, RESIDENT) shared_b_medium(Batch<T> g) {
    extern __shared__ Pair bs[];  // [8 columns][step][lane], as mma wants them
    int lane = threadIdx.x % 32, y = lane / 4, x = lane % 4;
    int strips = (g.n + 7) / 8, rows = g.count * g.m;

    for (int e = threadIdx.x; e < strips * STEPS * 32; e += THREADS) {
        // B's columns go in the order 0 4 1 5 2 6 3 7. A lane then gets columns x and x + 4 of C,
        // and so neighbouring lanes store neighbours.
        int col = e / 32 / STEPS * 8 + y / 2 + y % 2 * 4;
        for (int h = 0; h < 2; h++) {
            int p = e / 32 % STEPS * 8 + 4 * h + x;
            bs[e].each[h] = p < g.k && col < g.n ? g.b.at(0, p, col) : 0;
        }
    }
    __syncthreads();  // B is complete

    int warp = (blockIdx.x * THREADS + threadIdx.x) / 32, warps = gridDim.x * THREADS / 32;
    for (unsigned top = 16 * warp; top < rows; top += 16 * warps) {
        double a[STEPS][2][2];
        T* out[2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            unsigned row = min(top + 8 * i + y, rows - 1u);  // past the end, repeat the last row
            const T* in = &g.a.at(row / g.m, row % g.m, x);
            out[i] = &g.c.at(row / g.m, row % g.m, x);
#pragma unroll
            for (int p = 0; p < 8 * STEPS; p += 4, in += 4 * g.a.across)
                a[p / 8][p / 4 % 2][i] = p < 8 * (STEPS - 1) || p + x < g.k ? *in : 0;
        }
#pragma unroll 1
        for (int strip = 0; strip < strips; strip++) {
            double sum[2][2] = {};
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                Pair b = bs[(strip * STEPS + step) * 32 + lane];
                mma(sum, a[step], b.each);
            }
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++, out[i] += 4 * g.c.across)
                    if (top + 8 * i + y < rows && 8 * strip + 4 * j + x < g.n)
                        update(*out[i], g.alpha, T(sum[i][j]), g.beta);
        }
    }
}
