// A shared B at the speed of a copy, for sizes up to 32. So little arithmetic is needed that only
// memory matters: a block reads GROUP matrices as one run of bytes, and writes its results as another.
// Launch it with a block for each GROUP, and THREADS threads.
#include "../async_copy.cuh"
#include "batch.cuh"

template <class T> constexpr int WIDTH = 16 / sizeof(T);  // the elements of one 16-byte access
template <class T> struct alignas(16) Chunk { T each[WIDTH<T>]; };

// GROUP column-major matrices in shared memory.
template <class T, int GROUP, int ROWS, int COLS> struct Staged {
    static constexpr int SIZE = ROWS * COLS;
    // Without a gap, some sizes would start every matrix in the same few banks.
    static constexpr int GAP = SIZE % (4 * WIDTH<T>) ? 0 : WIDTH<T>;
    static_assert(GROUP * SIZE % WIDTH<T> == 0, "a group must be whole chunks");
    alignas(16) T values[GROUP * (SIZE + GAP)];

    __device__ T& at(unsigned matrix, unsigned row, unsigned col) {
        return values[matrix * (SIZE + GAP) + row + col * ROWS];
    }

    // Pairs this memory with the block's part of x.
    // It goes by chunks if that part is one aligned run, and otherwise by elements.
    template <int THREADS, class X, class OnChunk, class OnElement>
    __device__ void pair_with(Matrices<X> x, int count, OnChunk on_chunk, OnElement on_element) {
        int first = blockIdx.x * GROUP, existing = min(GROUP, count - first);
        bool packed = x.next == SIZE && (x.down == 1 || ROWS == 1) && (x.across == ROWS || COLS == 1);
        if (packed && existing == GROUP && (size_t)x.first % 16 == 0) {
#pragma unroll
            for (unsigned start = 0; start < GROUP * SIZE; start += THREADS * WIDTH<T>)
                if (unsigned e = start + threadIdx.x * WIDTH<T>; e < GROUP * SIZE)
                    on_chunk((Chunk<T>&)values[e + e / SIZE * GAP],
                             (Chunk<T>&)x.first[Index(first) * SIZE + e]);
        } else {
            for (unsigned e = threadIdx.x; e < existing * SIZE; e += THREADS)
                on_element(values[e + e / SIZE * GAP],
                           x.at(first + e / SIZE, e % ROWS, e % SIZE / ROWS));
        }
    }
};

// With the sizes known to the compiler, the divisions are cheap and the sums stay in registers.
template <class T, int M, int N, int K, int GROUP, int THREADS>
__global__ void __launch_bounds__(THREADS) shared_b_small(Batch<T> g) {
    __shared__ union { Staged<T, GROUP, M, K> a; Staged<T, GROUP, M, N> c; } tile;
    constexpr int CHUNKS = ((N - 1) / WIDTH<T> + 1) | 1;  // in a row of B: odd, to spread the banks
    alignas(16) __shared__ T bs[K][CHUNKS * WIDTH<T>];

    auto fetch = [](auto& to, const auto& from) { copy_async<sizeof to>(&to, &from); };
    tile.a.template pair_with<THREADS>(g.a, g.count, fetch, fetch);
    for (unsigned e = threadIdx.x; e < K * N; e += THREADS)
        fetch(bs[e % K][e / K], g.b.at(0, e % K, e / K));
    commit_copies();
    wait_for_copies<0>();
    __syncthreads();  // A and B have arrived

    // A thread has TALL rows, so each read of B serves several. One that runs out repeats the last row.
    constexpr int TALL = (GROUP * M - 1) / THREADS + 1;
    unsigned rows = min(GROUP, g.count - int(blockIdx.x * GROUP)) * M;
    T sum[TALL][N] = {};
#pragma unroll 2  // any more, and the compiler reads so far ahead that it runs out of registers
    for (int p = 0; p < K; p++) {
        T from_a[TALL];
#pragma unroll
        for (int i = 0; i < TALL; i++) {
            unsigned row = min(threadIdx.x + i * THREADS, rows - 1);
            from_a[i] = tile.a.at(row / M, row % M, p);
        }
        add_outer_product(sum, from_a, bs[p]);
    }
    __syncthreads();  // C is about to take A's place

#pragma unroll
    for (int i = 0; i < TALL; i++)
        if (unsigned row = threadIdx.x + i * THREADS; row < rows)
#pragma unroll
            for (int j = 0; j < N; j++) tile.c.at(row / M, row % M, j) = sum[i][j];
    __syncthreads();  // C is complete

    auto store = [&](T sum, T& out) { update(out, g.alpha, sum, g.beta); };
    auto store_chunk = [&](Chunk<T> sums, Chunk<T>& out) {
        Chunk<T> result = g.beta == 0 ? Chunk<T>{} : out;
        for (int i = 0; i < WIDTH<T>; i++) store(sums.each[i], result.each[i]);
        out = result;
    };
    tile.c.template pair_with<THREADS>(g.c, g.count, store_chunk, store);
}
