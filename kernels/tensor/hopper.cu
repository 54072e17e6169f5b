// The three products of multiply.cu, with Hopper's wgmma and bulk copies. It runs on no other GPU,
// and not in the simulator. Build it with -gencode=arch=compute_90a,code=sm_90a.
// T and O are as in the ladder's top rung, with a Tiling of 128 x 128 and 256 threads.
// Launch hopper<T, O> after split, on those tiles, with 256 threads and sizeof(Ring) bytes of shared memory.
#include "bulk_copy.cuh"
#include "finish.cuh"
#include "warpgroup.cuh"

constexpr int SIDE = 128, STAGES = 6;

struct Stage { Piece a[SIDE], b[SIDE]; };  // one step's 32 values of p
struct Ring { Stage stages[STAGES]; Arrival arrivals[STAGES]; };

// Starts c += a * b, or c = a * b, for one step. That is two products, each of two chunks of 8 values of p.
__device__ inline void start_step(float (&c)[16][4], Piece* a, int a_part, Piece* b, int b_part, bool add) {
    start_product(c, descriptor(a, a_part), descriptor(b, b_part), add);
    start_product(c, descriptor(a, a_part + 2), descriptor(b, b_part + 2), true);
}

template <class T, class O> __global__ void __launch_bounds__(256, 1) hopper(Gemm g, Parts parts) {
    alignas(1024) extern __shared__ Piece memory[];
    Ring& ring = *(Ring*)memory;
    Corner tile = corner_in_bands(g.m, g.n, SIDE, SIDE);
    int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);  // this tells the compiler that its lanes agree
    int steps = (g.k + 31) / 32;

    auto fetch = [&](int step) {
        if (threadIdx.x > 0 || step >= steps) return;
        Stage& to = ring.stages[step % STAGES];
        Arrival& arrival = ring.arrivals[step % STAGES];
        arrival.expect(sizeof to);
        arrival.start_copy(to.a, parts.at(step, tile.top), sizeof to.a);
        arrival.start_copy(to.b, parts.at(step, parts.first_of_b + tile.left), sizeof to.b);
    };

    if (threadIdx.x < STAGES) ring.arrivals[threadIdx.x].set_up();
    __syncthreads();  // the barriers are ready
    for (int step = 0; step < STAGES - 2; step++) fetch(step);

    Sums<1, SIDE / 8> sums;
    float part[SIDE / 8][4] = {};
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        Stage& stage = ring.stages[step % STAGES];
        Piece* rows = stage.a + warp / 4 * 64;  // each four warps have half of the tile's rows
        ring.arrivals[step % STAGES].wait(step / STAGES);

        fence_products();
        start_step(part, rows, HIGH, stage.b, HIGH, false);
        commit_products();
        start_step(sums.correction[0], rows, LOW, stage.b, HIGH, true);
        start_step(sums.correction[0], rows, HIGH, stage.b, LOW, true);
        commit_products();

        __syncthreads();  // everyone's products from two steps ago have finished, so that stage is free
        fetch(step + STAGES - 2);

        wait_for_products<1>(part);  // the corrections keep the tensor core busy while this is added
#pragma unroll
        for (int j = 0; j < SIDE / 8; j++)
            for (int e = 0; e < 4; e++) sums.high[0][j][e] += part[j][e];
    }
    wait_for_products<0>(sums.correction[0]);
    // Within its group's 64 rows, wgmma gives each warp the next 16.
    finish<T, O>(g, parts, tile.top + 16 * warp, tile.left, sums, memory);
}
