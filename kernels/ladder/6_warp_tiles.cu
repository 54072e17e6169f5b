// Rung 6: each warp has a compact part of the tile, and the next tiles of A and B load while this
// step's are multiplied. Launch warp_tiles<T> on tiles of T::ROWS x T::COLS, with T::THREADS threads.
#include "../async_copy.cuh"
#include "wide.cuh"

// A block has DOWN x ACROSS warps. A warp has 4 x 8 threads, each with TALL x WIDE sums.
template <int DOWN, int WARPS_ACROSS, int THREAD_ROWS, int THREAD_COLS> struct Tiling {
    static constexpr int ACROSS = WARPS_ACROSS, TALL = THREAD_ROWS, WIDE = THREAD_COLS, STEP = 16;
    static constexpr int ROWS = DOWN * 4 * TALL, COLS = ACROSS * 8 * WIDE, THREADS = 32 * DOWN * ACROSS;
    struct alignas(16) Buffer { float a[STEP][ROWS + 4], b[STEP][COLS]; };  // a is transposed
};

template <class T> __device__ void multiply_tile(const Gemm& g, typename T::Buffer* buffers) {
    auto [top, left] = corner(g.n, T::ROWS, T::COLS);
    int t = threadIdx.x, warp = t / 32, lane = t % 32;

    // The short step comes first, so that the others need not check k.
    int start = (g.k - 1) % T::STEP + 1 - T::STEP;
    const float* a = g.a + (top + t / 8) * g.lda + start + t % 8;
    const float* b = g.b + (start + warp) * g.ldb + left + lane;
    // Single floats need no alignment, and can be transposed on the way.
    auto fetch = [&, top = top, left = left](typename T::Buffer& to, int missing) {
#pragma unroll
        for (int i = 0; i < T::ROWS; i += T::THREADS / 8)
            for (int p = 0; p < T::STEP; p += 8)
                copy_async<4>(&to.a[p + t % 8][i + t / 8], a + i * g.lda + p,
                              top + i + t / 8 < g.m && p + t % 8 >= missing);
#pragma unroll
        for (int p = 0; p < T::STEP; p += T::THREADS / 32)
            for (int j = 0; j < T::COLS; j += 32)
                copy_async<4>(&to.b[p + warp][j + lane], b + p * g.ldb + j,
                              left + j + lane < g.n && p + warp >= missing);
    };

    // A thread's sums are squares of 4 x 4. The warp's 32 squares lie side by side, so each of its
    // reads is one run of shared memory, without bank conflicts.
    int y = warp / T::ACROSS * 4 * T::TALL + lane / 8 * 4;
    int x = warp % T::ACROSS * 8 * T::WIDE + lane % 8 * 4;
    float sum[T::TALL][T::WIDE] = {};

    fetch(buffers[0], -start);
    commit_copies();
#pragma unroll 1
    for (int now = 0; start < g.k; start += T::STEP, now ^= 1) {
        wait_for_copies<0>();
        __syncthreads();  // this buffer is complete, and everyone has finished with the other one
        a += T::STEP, b += T::STEP * g.ldb;
        if (start + T::STEP < g.k) fetch(buffers[now ^ 1], 0);
        commit_copies();
#pragma unroll
        for (int p = 0; p < T::STEP; p++) {
            float from_a[T::TALL], from_b[T::WIDE];
            for (int i = 0; i < T::TALL; i += 4)
                unpack(from_a + i, *(float4*)&buffers[now].a[p][y + 4 * i]);
            for (int j = 0; j < T::WIDE; j += 4)
                unpack(from_b + j, *(float4*)&buffers[now].b[p][x + 8 * j]);
            add_outer_product(sum, from_a, from_b);
        }
    }
#pragma unroll
    for (int i = 0; i < T::TALL; i++)
#pragma unroll
        for (int j = 0; j < T::WIDE; j += 4)
            store_wide<4>(g, top + y + i / 4 * 16 + i % 4, left + x + 8 * j, &sum[i][j]);
}

template <class T> __global__ void __launch_bounds__(T::THREADS, 512 / T::THREADS) warp_tiles(Gemm g) {
    __shared__ typename T::Buffer buffers[2];
    multiply_tile<T>(g, buffers);
}
