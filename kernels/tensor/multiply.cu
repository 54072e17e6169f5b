// A float product from three products of halves: high * high + (low * high + high * low) / 2048.
// Launch it after split, on tiles of T::ROWS x T::COLS, with 128 threads and
// STAGES * sizeof(Stage) bytes of shared memory.
#include "../ladder/6_warp_tiles.cu"
#include "parts.cuh"
#include "warp.cuh"

constexpr int STAGES = 3;

template <int LINES> struct Stage {
    Piece pieces[LINES];  // the tile's rows of A, then its columns of B
    // Pieces are 128 bytes apart, so the same chunk of eight of them would share four banks.
    // The exclusive-or gives each its own.
    __device__ Eight* at(unsigned line, unsigned chunk) {
        return &pieces[line].chunks[chunk ^ line % 8];
    }
};

// T is a Tiling of the ladder's top rung, which takes over where halves will not do.
template <class T> __global__ void __launch_bounds__(128, 2) multiply(Gemm g, Parts parts) {
    constexpr int ROWS = T::ROWS, COLS = T::COLS, THREADS = T::THREADS;
    constexpr int DOWN = ROWS / 2 / 16, ACROSS = COLS / 2 / 8;  // the fragments of each of 2 x 2 warps
    static_assert(THREADS == 128);
    extern __shared__ Piece memory[];
    auto* stages = (Stage<ROWS + COLS>*)memory;
    auto [top, left] = corner(g.n, ROWS, COLS);
    int t = threadIdx.x, lane = t % 32, steps = (g.k + 31) / 32;
    int y = t / 64 * 16 * DOWN, x = t / 32 % 2 * 8 * ACROSS;  // this warp's corner in the tile

    const Eight* a = &parts.pieces[top + t / 8].chunks[t % 8];
    const Eight* b = &parts.pieces[parts.first_of_b + left + t / 8].chunks[t % 8];
    auto fetch = [&](auto& to, bool exists) {
#pragma unroll
        for (int i = 0; i < ROWS; i += THREADS / 8)
            copy_async<16>(to.at(i + t / 8, t % 8), a + 8 * i, exists);
#pragma unroll
        for (int j = 0; j < COLS; j += THREADS / 8)
            copy_async<16>(to.at(ROWS + j + t / 8, t % 8), b + 8 * j, exists);
        commit_copies();
        a += 8 * Index(parts.count), b += 8 * Index(parts.count);
    };

    float sum[DOWN][ACROSS][4] = {}, correction[DOWN][ACROSS][4] = {};
    for (int step = 0; step < STAGES - 1; step++) fetch(stages[step], step < steps);
#pragma unroll 1
    for (int step = 0, now = 0, spare = STAGES - 1; step < steps; step++) {
        wait_for_copies<STAGES - 2>();
        __syncthreads();  // this stage is complete, and everyone has finished with the spare one

        // The 32 values of p make two fragments, one after the other in each array's last index.
        unsigned a_high[DOWN][8], a_low[DOWN][8], b_high[ACROSS][4], b_low[ACROSS][4];
        auto read_a = [&](auto& to, int chunk) {
            for (int h = 0; h < 2; h++)
                for (int i = 0; i < DOWN; i++)
                    load_matrices(to[i] + 4 * h,
                                  stages[now].at(y + 16 * i + lane % 16, chunk + 2 * h + lane / 16));
        };
        auto read_b = [&](auto& to, int chunk) {
            for (int j = 0; j < ACROSS; j++)
                load_matrices(to[j], stages[now].at(ROWS + x + 8 * j + lane % 8, chunk + lane / 8));
        };
        auto correct = [&](auto& from_a, auto& from_b) {
            for (int h = 0; h < 2; h++)
                zigzag<DOWN, ACROSS>(
                    [&](int i, int j) { mma(correction[i][j], from_a[i] + 4 * h, from_b[j] + 2 * h); });
        };

        // Reads and copies go between the products, so that the tensor core has work meanwhile.
        read_b(b_high, 0), read_a(a_low, 4), read_a(a_high, 0);
        correct(a_low, b_high);
        read_b(b_low, 4);
        fetch(stages[spare], step + STAGES - 1 < steps);
#pragma unroll
        for (int i = 0; i < DOWN; i++)
            for (int j = 0; j < ACROSS; j++) {
                // A tensor core rounds towards zero, which adds up. So the long sum is kept outside it.
                float part[4] = {};
                for (int h = 0; h < 2; h++) mma(part, a_high[i] + 4 * h, b_high[j] + 2 * h);
                for (int e = 0; e < 4; e++) sum[i][j][e] += part[e];
            }
        correct(a_high, b_low);
        spare = now, now = now == STAGES - 1 ? 0 : now + 1;
    }
    wait_for_copies<0>();

    // A lane has pairs of neighbours: two in each fragment, eight rows apart.
    auto each_pair = [&, top = top, left = left](auto use) {
#pragma unroll
        for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                use(top + y + 8 * i + lane / 4, left + x + 8 * j + lane % 4 * 2,
                    &sum[i / 2][j][i % 2 * 2], &correction[i / 2][j][i % 2 * 2]);
    };
    bool doubtful = false;
    each_pair([&](int row, int col, float* values, float* lows) {
        for (int e = 0; e < 2; e++) {
            Line of_a = parts.lines[row], of_b = parts.lines[parts.first_of_b + col + e];
            float value = values[e] + lows[e] / LOW_SCALE;
            // Each lost element adds an error under 2^-19. That must be below the last bit of the sum
            // of |a * b|, which is at least |value|, and at least |low| / 2.
            // An infinity in A or B has become NaN, and fails this test too.
            doubtful |= !(fabsf(value) + fabsf(lows[e]) / 2 >= 32 * (of_a.lost + of_b.lost));
            int exponent = of_a.exponent + of_b.exponent;  // may be too large for one float
            values[e] = value * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
        }
    });
    auto store = [&](int row, int col, float* values, float*) { store_wide<2>(g, row, col, values); };
    if (__syncthreads_or(doubtful)) multiply_tile<T>(g, (typename T::Buffer*)memory);
    else each_pair(store);
}
