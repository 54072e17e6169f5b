// A warp's fragments of A and of B for one step: their high parts, or their low parts.
// A step has 32 values of p and an mma takes 16, so a step has two halves.
#pragma once
#include "parts.cuh"
#include "warp.cuh"

template <int DOWN> struct FragmentsOfA {
    unsigned at[DOWN][2][4];  // [fragment][half][register]

    // `rows` are the pieces of this warp's rows. Lanes 0 to 15 point to the first 8 values of p in a
    // fragment's 16 rows, and the other lanes to the next 8.
    __device__ FragmentsOfA(Piece* rows, int part) {
        int lane = threadIdx.x % 32;
        for (int half = 0; half < 2; half++)
            for (int i = 0; i < DOWN; i++) {
                int row = 16 * i + lane % 16;
                load_matrices(at[i][half], &rows[row].chunk(row, part + 2 * half + lane / 16));
            }
    }
};

template <int ACROSS> struct FragmentsOfB {
    unsigned at[ACROSS][4];  // [fragment][2 * half + register]

    // A fragment of B has only 8 columns, so one instruction loads both halves: each 8 lanes point
    // to the next 8 values of p.
    __device__ FragmentsOfB(Piece* columns, int part) {
        int lane = threadIdx.x % 32;
        for (int j = 0; j < ACROSS; j++) {
            int col = 8 * j + lane % 8;
            load_matrices(at[j], &columns[col].chunk(col, part + lane / 8));
        }
    }
};
