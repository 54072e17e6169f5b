// Pass 2 of split-k. It adds the slices in a fixed order, so every run gives the same bits.
// Where there are many slices, several threads share each element of C.
// Launch it with 256 threads, and a block for every 256 / SHARERS elements.
#include "slices.cuh"

template <int SHARERS> __global__ void __launch_bounds__(256) add_partials(Gemm g, Slices slices) {
    constexpr int ELEMENTS = 256 / SHARERS;
    __shared__ float shares[SHARERS][ELEMENTS];
    // Neighbouring threads take neighbouring elements, so that their loads are coalesced.
    int sharer = threadIdx.x / ELEMENTS, x = threadIdx.x % ELEMENTS;
    int element = blockIdx.x * ELEMENTS + x, size = g.m * g.n;

    float sum = 0;
    if (element < size)
#pragma unroll 8  // so that eight loads are on their way at once
        for (int slice = sharer; slice < slices.count; slice += SHARERS)
            sum += slices.partial[Index(slice) * size + element];
    shares[sharer][x] = sum;
    __syncthreads();  // every share is in

    if (sharer == 0) {
        for (int other = 1; other < SHARERS; other++) sum += shares[other][x];
        g.store(element / g.n, element % g.n, sum);  // it tests the edge, and applies alpha and beta
    }
}
