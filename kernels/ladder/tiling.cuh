// How the top rung shares a ROWS x COLS tile of C among a block's threads.
#pragma once

// A thread has TALL x WIDE sums, and the block takes STEP values of p at a time.
// A small tile would have too few threads to keep a multiprocessor busy. So it has several LAYERS of
// threads, which each cover the whole tile and take turns at the values of p.
template <int ROWS_, int COLS_, int TALL_, int WIDE_, int STEP_, int LAYERS_> struct Tiling {
    static constexpr int ROWS = ROWS_, COLS = COLS_, TALL = TALL_, WIDE = WIDE_;
    static constexpr int STEP = STEP_, LAYERS = LAYERS_;
    static constexpr int DOWN = ROWS / TALL, ACROSS = COLS / WIDE;  // the threads of one layer
    static constexpr int THREADS = DOWN * ACROSS * LAYERS;
    // The blocks that should fit on a multiprocessor at once. More sums need more registers.
    static constexpr int RESIDENT = (TALL * WIDE > 32 ? 512 : 768) / THREADS;
};

// A thread's sums are squares of 4 x 4. The first is at (y, x) in the tile, and the others are
// 4 * DOWN rows or 4 * ACROSS columns further on.
struct Place { int layer, y, x; };

// Threads are numbered down strips that are 8 threads wide, so a warp is a compact patch of 4 x 8.
// Each of its reads is then one short run of shared memory, or a few if it spans several layers.
template <class T> __device__ Place place_of_thread() {
    constexpr int STRIP = T::ACROSS < 8 ? T::ACROSS : 8;
    unsigned layer = threadIdx.x / (T::DOWN * T::ACROSS) % T::LAYERS;  // % lets one layer be a constant
    unsigned t = threadIdx.x % (T::DOWN * T::ACROSS);
    int strip = t / (STRIP * T::DOWN), down = t / STRIP % T::DOWN, across = t % STRIP;
    return {int(layer), 4 * down, 4 * (strip * STRIP + across)};
}
