// A float product from three products of halves: high * high + (low * high + high * low) / 2048.
// T and O are as in the ladder's top rung, with a Tiling of 128 threads and sides that are multiples of 32.
// Launch multiply<T, O> after split, on tiles of T::ROWS x T::COLS, with 128 threads and
// STAGES * sizeof(Stage<T>) bytes of shared memory, which cudaFuncSetAttribute must first allow.
#include "finish.cuh"
#include "fragments.cuh"

constexpr int STAGES = 3;

// One step's 32 values of p, for each of the tile's rows and columns
template <class T> struct Stage { Piece a[T::ROWS], b[T::COLS]; };

// Starts to copy LINES pieces. Each is 8 chunks of 16 bytes, and a thread takes a chunk at a time.
// It is a straight copy, since split has already put the chunks in their order for the banks.
template <int LINES> __device__ void fetch_pieces(Piece* to, const Piece* from, bool exists) {
#pragma unroll
    for (int start = 0; start < 8 * LINES; start += 128)
        copy_async<16>((Eight*)to + start + threadIdx.x, (Eight*)from + start + threadIdx.x, exists);
}

// c += a * b, with the whole sum inside the tensor core. Its rounding is good enough for the corrections,
// which are later divided by 2048. An mma takes half a step, and two of a fragment of B's four registers.
template <int DOWN, int ACROSS>
__device__ void add_inside(float (&c)[DOWN][ACROSS][4], FragmentsOfA<DOWN>& a, FragmentsOfB<ACROSS>& b) {
    for (int half = 0; half < 2; half++)
        zigzag<DOWN, ACROSS>([&](int i, int j) { mma(c[i][j], a.at[i][half], b.at[j] + 2 * half); });
}

// The same, with the long sum outside it. A tensor core rounds towards zero, which adds up.
template <int DOWN, int ACROSS>
__device__ void add_outside(float (&c)[DOWN][ACROSS][4], FragmentsOfA<DOWN>& a, FragmentsOfB<ACROSS>& b) {
#pragma unroll
    for (int i = 0; i < DOWN; i++)
        for (int j = 0; j < ACROSS; j++) {
            float part[4] = {};
            for (int half = 0; half < 2; half++) mma(part, a.at[i][half], b.at[j] + 2 * half);
            for (int e = 0; e < 4; e++) c[i][j][e] += part[e];
        }
}

template <class T, class O> __global__ void __launch_bounds__(128, 2) multiply(Gemm g, Parts parts) {
    constexpr int DOWN = T::ROWS / 2 / 16, ACROSS = T::COLS / 2 / 8;  // the fragments of each of 2 x 2 warps
    extern __shared__ Piece memory[];
    Stage<T>* stages = (Stage<T>*)memory;
    Corner tile = corner_in_bands(g.m, g.n, T::ROWS, T::COLS);
    int warp = threadIdx.x / 32, steps = (g.k + 31) / 32;
    int y = warp / 2 * T::ROWS / 2, x = warp % 2 * T::COLS / 2;  // this warp's corner in the tile

    auto fetch = [&](int step) {
        Stage<T>& to = stages[step % STAGES];
        fetch_pieces<T::ROWS>(to.a, parts.at(step, tile.top), step < steps);
        fetch_pieces<T::COLS>(to.b, parts.at(step, parts.first_of_b + tile.left), step < steps);
        commit_copies();
    };

    Sums<DOWN, ACROSS> sums;
    for (int step = 0; step < STAGES - 1; step++) fetch(step);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        wait_for_copies<STAGES - 2>();  // STAGES - 1 fetches are under way, and only the oldest is needed
        __syncthreads();  // this stage is complete, and everyone has finished with the one before
        Stage<T>& stage = stages[step % STAGES];

        // Reads and copies go between the products, so that the tensor core has work meanwhile.
        FragmentsOfB<ACROSS> b_high(stage.b + x, HIGH);
        FragmentsOfA<DOWN> a_low(stage.a + y, LOW), a_high(stage.a + y, HIGH);
        add_inside(sums.correction, a_low, b_high);
        FragmentsOfB<ACROSS> b_low(stage.b + x, LOW);
        fetch(step + STAGES - 1);
        add_outside(sums.high, a_high, b_high);
        add_inside(sums.correction, a_high, b_low);
    }
    wait_for_copies<0>();  // the last fetches write zeros, and `finish` may need this memory
    finish<T, O>(g, parts, tile.top + y, tile.left + x, sums, memory);
}
