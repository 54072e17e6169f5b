// What split.cu hands to multiply.cu or hopper.cu.
// A line is a row of A or a column of B, and each of its elements is (high + low / 2048) * 2^exponent.
#pragma once
#include <cuda_fp16.h>

#include "../ladder/gemm.cuh"

constexpr float LOW_SCALE = 2048;  // keeps the low part as far from underflow as the high one

struct alignas(16) Eight { __half each[8]; };

constexpr int HIGH = 0, LOW = 4;  // the chunk of a piece at which each part starts

// 32 elements of one line: four chunks of their high parts, and four of their low parts.
struct Piece {
    Eight stored[8];
    // Pieces are 128 bytes apart, so in shared memory the same chunk of eight lines would share four
    // banks. The exclusive-or gives each its own. Hopper's wgmma expects just this order.
    __device__ Eight& chunk(unsigned line, unsigned number) { return stored[number ^ line % 8]; }
};

struct alignas(8) Line {
    int exponent;
    // How many elements are too far below the line's largest to keep all their bits.
    // Minus infinity for a line of zeros, which makes any other line's losses harmless.
    float lost;
};

// A's lines come first. Both A and B are padded with zeros to whole tiles, and k to whole pieces.
struct Parts {
    Piece* pieces;  // [k / 32][count]
    Line* lines;
    int first_of_b, count;

    __device__ Piece* at(int step, int line) const { return pieces + Index(step) * count + line; }
};

__device__ inline float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }
