// Pass 1 of split-k. A slice is a product of its own, which the ladder's top rung computes.
// Launch it as that rung, with the slices along the grid's y.
// T is the shape of a tile and its threads, and O has the storage orders of A and B.
#include "../ladder/6_warp_tiles.cu"
#include "slices.cuh"

template <class T, class O>
__global__ void __launch_bounds__(T::THREADS, T::RESIDENT) partial_products(Gemm g, Slices slices) {
    __shared__ SharedMemory<T> shared;
    int slice = blockIdx.y, first = slice * slices.length;

    Gemm part = g;
    part.k = min(slices.length, g.k - first);
    // ALONG_K means that the values along k are neighbours: a row-major A, or a column-major B.
    part.a += O::A_ALONG_K ? first : first * g.lda;  // column `first` of A
    part.b += O::B_ALONG_K ? first : first * g.ldb;  // row `first` of B
    part.c = slices.partial + Index(slice) * g.m * g.n;
    part.ldc = g.n;
    part.alpha = 1, part.beta = 0;  // the second pass applies the real ones
    multiply_tile<T, O>(part, shared);
}
