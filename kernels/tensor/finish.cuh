// Turns the tensor cores' sums into a tile of C, or computes it again where halves were not enough.
#pragma once
#include "../ladder/6_warp_tiles.cu"
#include "parts.cuh"

// A warp's DOWN x ACROSS fragments of 16 x 8. warp.cuh says which four elements of each a lane has.
template <int DOWN, int ACROSS> struct Sums {
    float high[DOWN][ACROSS][4] = {};        // of high * high
    float correction[DOWN][ACROSS][4] = {};  // of low * high + high * low
};

// One element of A * B. Sets `is_doubtful` if it may be less accurate than a product of floats.
__device__ inline float join(float high, float correction, Line of_a, Line of_b, bool& is_doubtful) {
    float value = high + correction / LOW_SCALE;
    // Each lost element adds an error under 2^-19. That must be below the last bit of the sum of
    // |a * b|, which is 2^-24 of it. So that sum must be 2^5 = 32 for each lost element.
    // It is at least |value|, and at least |correction| / 2.
    // An infinity in A or B has become NaN, and fails this test too.
    is_doubtful |= !(fabsf(value) + fabsf(correction) / 2 >= 32 * (of_a.lost + of_b.lost));
    int exponent = of_a.exponent + of_b.exponent;  // may be too large for one float
    return value * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

// (top, left) is where this warp's fragments start in C. T is a Tiling of the ladder's top rung with
// the same tile and threads as this block, and `memory` is shared memory for it.
template <class T, class O, int DOWN, int ACROSS>
__device__ void finish(const Gemm& g, const Parts& parts, int top, int left,
                       Sums<DOWN, ACROSS>& sums, void* memory) {
    int lane = threadIdx.x % 32;
    top += lane / 4, left += lane % 4 * 2;  // a lane has a pair of neighbours in every 8 x 8

    float results[2 * DOWN][ACROSS][2];
    bool is_doubtful = false;
#pragma unroll
    for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
            for (int side = 0; side < 2; side++) {
                int e = i % 2 * 2 + side;  // elements 2 and 3 are in a fragment's lower eight rows
                Line of_a = parts.lines[top + 8 * i];
                Line of_b = parts.lines[parts.first_of_b + left + 8 * j + side];
                results[i][j][side] = join(sums.high[i / 2][j][e], sums.correction[i / 2][j][e],
                                           of_a, of_b, is_doubtful);
            }

    if (__syncthreads_or(is_doubtful)) return multiply_tile<T, O>(g, *(SharedMemory<T>*)memory);
#pragma unroll
    for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
        for (int j = 0; j < ACROSS; j++) store_wide<2>(g, top + 8 * i, left + 8 * j, results[i][j]);
}
