// Rung 6: each warp has a compact part of the tile, and the next tiles of A and B load while this
// step's are multiplied. T is a Tiling, and O gives the Orders of A and B.
// Tiling<128, 128, 8, 8, 8, 1> and Orders<false, false> suit large row-major matrices.
// Launch warp_tiles<T, O> on tiles of T::ROWS x T::COLS, with T::THREADS threads.
#include "feed.cuh"
#include "store.cuh"
#include "wide.cuh"

template <class T> struct Buffer {
    Tile<T::STEP, T::ROWS> a;
    Tile<T::STEP, T::COLS> b;
};

template <class T> union SharedMemory {
    Buffer<T> buffers[2];
    Band<T> band;  // for storing C, once the buffers are finished with
};

template <class T> __device__ void multiply_step(float (&sum)[T::TALL][T::WIDE], const Buffer<T>& from) {
    auto [layer, y, x] = place_of_thread<T>();
#pragma unroll
    for (int p = 0; p < T::STEP; p += T::LAYERS) {
        float from_a[T::TALL], from_b[T::WIDE];
        const float4* a = (const float4*)&from.a.at[p + layer][y];
        const float4* b = (const float4*)&from.b.at[p + layer][x];
        for (int square = 0; square < T::TALL / 4; square++) unpack(from_a + 4 * square, a[square * T::DOWN]);
        for (int square = 0; square < T::WIDE / 4; square++) unpack(from_b + 4 * square, b[square * T::ACROSS]);
        add_outer_product(sum, from_a, from_b);
    }
}

template <class T, class O> __device__ void multiply_tile(const Gemm& g, SharedMemory<T>& shared) {
    Corner corner = corner_in_bands(g.m, g.n, T::ROWS, T::COLS);
    // The short step comes first, and starts below p = 0, so that the others need not check k.
    int start = (g.k - 1) % T::STEP + 1 - T::STEP;
    Feed<T, T::ROWS, O::A_ALONG_K> a(g.a, g.lda, g.m, corner.top, start);
    Feed<T, T::COLS, O::B_ALONG_K> b(g.b, g.ldb, g.n, corner.left, start);
    auto fetch = [&](Buffer<T>& to, int missing) {
        a.fetch(to.a, missing);
        b.fetch(to.b, missing);
        commit_copies();
    };

    float sum[T::TALL][T::WIDE] = {};
    fetch(shared.buffers[0], -start);
#pragma unroll 1
    for (int now = 0; start < g.k; start += T::STEP, now ^= 1) {
        wait_for_copies<0>();
        __syncthreads();  // this buffer is complete, and everyone has finished with the other one
        if (start + T::STEP < g.k) fetch(shared.buffers[now ^ 1], 0);
        multiply_step(sum, shared.buffers[now]);
    }
    store_tile(g, corner, sum, shared.band);
}

template <class T, class O> __global__ void __launch_bounds__(T::THREADS, T::RESIDENT) warp_tiles(Gemm g) {
    __shared__ SharedMemory<T> shared;
    multiply_tile<T, O>(g, shared);
}
