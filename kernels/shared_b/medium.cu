// A shared B of up to 128 x 128, on the tensor cores for doubles. All of B stays in shared memory.
// The batch is taken as one tall matrix. A warp keeps 16 whole rows of C in its registers, and their
// rows of A stream past. Floats become doubles, since those tensor cores outrun a kernel of floats.
// STRIPS is n / 8, rounded up. Launch just enough blocks to fill the GPU, with 256 threads and shared
// memory for B as doubles, with k and n rounded up to multiples of 8. Over 48 KiB of it must
// first be allowed with cudaFuncSetAttribute.
#include "batch.cuh"
#include "double_mma.cuh"
#include "stream.cuh"

struct alignas(16) Pair { double each[2]; };  // a lane's part of an 8 x 8 square of B

// `bs` is [step][strip][lane]. A step is 8 values of p, and a strip is 8 columns.
template <int STRIPS, class T> __device__ void load_b(const Batch<T>& g, int steps, Pair* bs) {
    int y = threadIdx.x % 32 / 4, x = threadIdx.x % 4;  // the lane's place, as in double_mma.cuh
#pragma unroll 8
    for (int e = threadIdx.x; e < steps * STRIPS * 32; e += 256) {
        int step = e / 32 / STRIPS, strip = e / 32 % STRIPS;
        // A strip's columns go in the order 0 4 1 5 2 6 3 7. A lane then gets columns x and x + 4 of
        // C, and so neighbouring lanes store neighbours.
        int col = 8 * strip + y / 2 + y % 2 * 4;
        for (int h = 0; h < 2; h++) {
            int p = 8 * step + 4 * h + x;
            bs[e].each[h] = p < g.k && col < g.n ? g.b.at(0, p, col) : 0;
        }
    }
}

template <int STRIPS, class T>
__device__ void store_rows(const Batch<T>& g, unsigned top, double (&sum)[STRIPS][2][2], T beta) {
    unsigned y = threadIdx.x % 32 / 4, x = threadIdx.x % 4, rows = g.count * g.m;
    T* out[2];  // row r of the tall matrix is row r % m of matrix r / m
    for (int i = 0; i < 2; i++) out[i] = &g.c.at((top + 8 * i + y) / g.m, (top + 8 * i + y) % g.m, x);
#pragma unroll
    for (int col = 0; col < 8 * STRIPS; col += 4)
#pragma unroll
        for (int i = 0; i < 2; i++) {
            bool has_column = col < 8 * (STRIPS - 1) || col + x < g.n;  // only the last strip is cut
            // By load_b's order, a lane's two sums in a strip are its columns x and x + 4.
            if (has_column && top + 8 * i + y < rows)
                update(*out[i], g.alpha, T(sum[col / 8][i][col / 4 % 2]), beta);
            out[i] += 4 * g.c.across;
        }
}

template <class T, int STRIPS> __global__ void __launch_bounds__(256, 1) shared_b_medium(Batch<T> g) {
    constexpr int AHEAD = STRIPS <= 13 ? 4 : 3;  // more sums leave fewer registers for A
    // Doubles wait on memory, so the next rows are asked for during the last steps of these ones.
    // Floats wait on arithmetic, and are quicker if that is left until the stores.
    constexpr bool EARLY = sizeof(T) == 8;
    extern __shared__ Pair bs[];
    int steps = (g.k + 7) / 8, lane = threadIdx.x % 32;
    // Each of a block's 8 warps starts at row `top`. Its next 16 rows follow those of the whole grid.
    unsigned top = 16 * (blockIdx.x * 8 + threadIdx.x / 32), apart = 16 * 8 * gridDim.x;

    Stream<T, AHEAD> stream;
    stream.move_to(g, top);
    stream.fetch(g);  // A is on its way while B is loaded
    load_b<STRIPS>(g, steps, bs);
    __syncthreads();  // B is complete

    for (; top < g.count * g.m; top += apart) {
        double sum[STRIPS][2][2] = {};
#pragma unroll 1
        for (int first = 0; first < steps; first += AHEAD) {
            double a[AHEAD][2][2];
            stream.take(a);
            if (EARLY && first + AHEAD >= steps) stream.move_to(g, top + apart);
            stream.fetch(g);  // past the end of the rows, it loads nothing
#pragma unroll
            for (int step = 0; step < AHEAD; step++)
                if (first + step < steps)
#pragma unroll
                    for (int strip = 0; strip < STRIPS; strip++) {
                        Pair b = bs[((first + step) * STRIPS + strip) * 32 + lane];
                        mma(sum[strip], a[step], b.each);
                    }
        }
        if (!EARLY) {
            stream.move_to(g, top + apart);
            stream.fetch(g);
        }
        if (g.beta == 0) store_rows(g, top, sum, T(0));  // a constant saves a test for each element
        else store_rows(g, top, sum, g.beta);
    }
}
