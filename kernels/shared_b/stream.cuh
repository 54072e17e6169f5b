// Reads 16 rows of the tall A into a warp's registers, AHEAD steps before they are multiplied.
// A step is 8 values of p, and double_mma.cuh says which four elements of it a lane has.
#pragma once
#include "batch.cuh"

// A load that has the L2 cache fetch the whole 256 bytes around it, which later loads will want.
template <class T> __device__ T load_with_neighbours(const T* from) {
    T value;
    size_t address = __cvta_generic_to_global(from);
    if constexpr (sizeof(T) == 8)
        asm volatile("ld.global.L2::256B.f64 %0, [%1];" : "=d"(value) : "l"(address));
    else
        asm volatile("ld.global.L2::256B.f32 %0, [%1];" : "=f"(value) : "l"(address));
    return value;
}

template <class T, int AHEAD> struct Stream {
    const T* from[2];  // this lane's next element, in each of its two rows
    int left;          // from there to the end of the row
    T coming[AHEAD][2][2];  // [step][which 4 values of p][which row]

    __device__ void move_to(const Batch<T>& g, unsigned top) {
        unsigned y = threadIdx.x % 32 / 4, x = threadIdx.x % 4, rows = g.count * g.m;
        left = top < rows ? g.k - int(x) : 0;  // this lane starts at p = x
        for (int i = 0; i < 2; i++) {
            unsigned row = min(top + 8 * i + y, rows - 1);  // past the end, repeat the last row
            from[i] = &g.a.at(row / g.m, row % g.m, x);
        }
    }

    // Asks for the next steps.
    __device__ void fetch(const Batch<T>& g) {
#pragma unroll
        for (int step = 0; step < AHEAD; step++)
            for (int h = 0; h < 2; h++) {
                for (int i = 0; i < 2; i++) {
                    coming[step][h][i] = left > 0 ? load_with_neighbours(from[i]) : 0;
                    from[i] += 4 * g.a.across;  // four lanes share a row
                }
                left -= 4;
            }
    }

    // Hands over the steps that have come, as doubles.
    __device__ void take(double (&a)[AHEAD][2][2]) {
#pragma unroll
        for (int step = 0; step < AHEAD; step++)
            for (int e = 0; e < 4; e++) a[step][e / 2][e % 2] = coming[step][e / 2][e % 2];
    }
};
