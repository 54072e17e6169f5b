// Stores a tile of C by way of shared memory. There the layers' sums meet, and the threads change
// places, so that a warp writes neighbours in a row however C is aligned.
#pragma once
#include "gemm.cuh"
#include "tiling.cuh"

// The 4 * DOWN rows of the tile that hold one row of each thread's squares
template <class T> struct Band {
    float values[T::LAYERS][4][T::DOWN][T::COLS + 1];
    // A warp writes rows and columns that are 4 apart. This order gives each lane its own bank.
    __device__ float* row(int layer, unsigned y) { return values[layer][y % 4][y / 4]; }
};

// From here on a thread keeps to one column, and has every APART-th row of it.
template <class T> __device__ void store_band(const Gemm& g, int top, int left, Band<T>& band) {
    constexpr int APART = T::THREADS / T::COLS, COUNT = 4 * T::DOWN / APART;
    constexpr int AT_ONCE = COUNT < 8 ? COUNT : 8;
    int x = threadIdx.x % T::COLS, rows = min(4 * T::DOWN, g.m - top);
    if (left + x >= g.n) return;

#pragma unroll 1
    for (int y = threadIdx.x / T::COLS; y < rows; y += AT_ONCE * APART) {
        float* out = g.c + (top + y) * g.ldc + left + x;
        float old[AT_ONCE] = {};
        if (g.beta != 0)  // several loads come before the stores, so that their waits overlap
            for (int i = 0; i < AT_ONCE; i++)
                if (y + i * APART < rows) old[i] = g.beta * out[i * APART * g.ldc];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++, out += APART * g.ldc) {
            float total = band.row(0, y + i * APART)[x];
            for (int layer = 1; layer < T::LAYERS; layer++) total += band.row(layer, y + i * APART)[x];
            if (y + i * APART < rows) *out = g.alpha * total + old[i];
        }
    }
}

template <class T>
__device__ void store_tile(const Gemm& g, Corner corner, float (&sum)[T::TALL][T::WIDE], Band<T>& band) {
    auto [layer, y, x] = place_of_thread<T>();
#pragma unroll
    for (int i = 0; i < T::TALL; i += 4) {
        __syncthreads();  // everyone has finished with what this memory held
#pragma unroll
        for (int down = 0; down < 4; down++) {
            // Column j of the sums is column j % 4 of square j / 4. The squares are 4 * ACROSS apart.
            float* to = band.row(layer, y + down) + x;
            for (int j = 0; j < T::WIDE; j++) to[j / 4 * 4 * T::ACROSS + j % 4] = sum[i + down][j];
        }
        __syncthreads();  // the band is complete
        store_band(g, corner.top + i * T::DOWN, corner.left, band);  // band i / 4 has 4 * DOWN rows
    }
}
