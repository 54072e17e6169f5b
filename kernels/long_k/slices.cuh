// Split-k, for a product whose C has too few tiles to fill the GPU. k is cut into slices.
// The first pass multiplies each slice by itself, and the second adds up the results.
#pragma once
#include "../ladder/gemm.cuh"

struct Slices {
    float* partial;     // an m x n matrix for each slice, one after another
    int count, length;  // the last slice may be shorter
};
