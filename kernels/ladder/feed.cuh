// Copies the tiles of A or B into shared memory, from either storage order.
// A line is a row of A or a column of B, so every line has k elements.
#pragma once
#include "../async_copy.cuh"
#include "../common.cuh"

// How A and B are stored. C is always row-major.
template <bool A_IS_COLUMN_MAJOR, bool B_IS_COLUMN_MAJOR> struct Orders {
    // Whether the elements of a line are neighbours in memory
    static constexpr bool A_ALONG_K = !A_IS_COLUMN_MAJOR, B_ALONG_K = B_IS_COLUMN_MAJOR;
};

// Whatever the order, a tile is [p][line]. The padding keeps a warp's writes in different banks.
template <int STEP, int LINES> struct alignas(16) Tile { float at[STEP][LINES + 4]; };

template <class T, int LINES, bool ALONG_K> struct Feed {
    // The block copies a patch at a time, with a float for each thread. Neighbouring threads take
    // neighbours in memory, in runs of at least a sector.
    static constexpr int RUN_ALONG_K = T::THREADS / LINES > 8 ? T::THREADS / LINES : 8;
    static constexpr int RUN_ACROSS = LINES % 32 == 0 ? 32 : LINES % 16 == 0 ? 16 : 8;
    static constexpr int PATCH_PS = ALONG_K ? RUN_ALONG_K : T::THREADS / RUN_ACROSS;
    static constexpr int PATCH_LINES = T::THREADS / PATCH_PS;
    static_assert(T::STEP % PATCH_PS == 0 && LINES % PATCH_LINES == 0, "patches must cover the tile");

    int p = ALONG_K ? threadIdx.x % PATCH_PS : threadIdx.x / PATCH_LINES;  // within a patch
    int line = ALONG_K ? threadIdx.x / PATCH_PS : threadIdx.x % PATCH_LINES;
    Index ld;
    const float* from;  // this thread's element of the next tile's first patch
    int lines_left;     // from its line to the edge of the matrix

    __device__ Index offset(int lines, int ps) const {
        return ALONG_K ? lines * ld + ps : ps * ld + lines;
    }

    __device__ Feed(const float* matrix, Index ld, int lines, int first_line, int first_p) : ld(ld) {
        from = matrix + offset(first_line + line, first_p + p);
        lines_left = lines - first_line - line;
    }

    // Starts to copy the next tile, with zeros for its first `missing` values of p.
    // Single floats need no alignment, and can be transposed on the way.
    __device__ void fetch(Tile<T::STEP, LINES>& tile, int missing) {
#pragma unroll
        for (int i = 0; i < LINES; i += PATCH_LINES)
#pragma unroll
            for (int j = 0; j < T::STEP; j += PATCH_PS)
                copy_async<4>(&tile.at[p + j][line] + i, from + offset(i, j),
                              i < lines_left && p + j >= missing);
        from += offset(0, T::STEP);
    }
};
