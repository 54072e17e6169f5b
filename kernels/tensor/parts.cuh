// What split.cu hands to multiply.cu. A line is a row of A or a column of B, and each of its
// elements is (high + low / 2048) * 2^exponent.
#pragma once
#include <cuda_fp16.h>

#include "../ladder/gemm.cuh"

constexpr float LOW_SCALE = 2048;  // keeps the low part as far from underflow as the high one

struct alignas(16) Eight { __half each[8]; };
struct Piece { Eight chunks[8]; };  // 32 elements of one line: four chunks of high, then four of low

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
};

__device__ inline float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }
