// Splits every float of A and B into two halves, after scaling its line into the range of a half.
// O gives the Orders of A and B. Launch split<O> with a block for every LINES lines, and THREADS threads.
#include "../ladder/feed.cuh"
#include "../ladder/wide.cuh"
#include "parts.cuh"

constexpr int LINES = 8, THREADS = 512, STRIDE = THREADS / LINES * 8;

template <class O> __global__ void __launch_bounds__(THREADS, 2) split(Gemm g, Parts parts) {
    __shared__ int largest[LINES], lost[LINES];
    // A warp has 8 lines and 32 values of p, so it uses whole sectors of either matrix.
    int t = threadIdx.x, own = t / 4 % LINES, line = blockIdx.x * LINES + own;
    int first = t / (4 * LINES) * 32 + t % 4 * 8;  // of this thread's eight values of p

    bool is_of_a = line < parts.first_of_b, along_k = is_of_a ? O::A_ALONG_K : O::B_ALONG_K;
    int number = is_of_a ? line : line - parts.first_of_b;  // the row of A, or the column of B
    int length = number < (is_of_a ? g.m : g.n) ? g.k : 0;  // a line of padding reads as zeros
    const float* matrix = is_of_a ? g.a : g.b;
    Index ld = is_of_a ? g.lda : g.ldb;
    auto read_eight = [&](float* to, int p) {
        if (along_k) {
            for (int i = 0; i < 8; i += 4)
                unpack(to + i, load_four(matrix + number * ld + p + i, length - p - i));
        } else {
            const float* from = matrix + p * ld + number;
            for (int i = 0; i < 8; i++, from += ld) to[i] = p + i < length ? *from : 0;
        }
    };

    if (t < LINES) largest[t] = lost[t] = 0;
    __syncthreads();  // the totals start from zero
    float most = 0, values[16];
    for (int p = first; p < g.k; p += 2 * STRIDE) {
        read_eight(values, p), read_eight(values + 8, p + STRIDE);  // more loads in flight at once
        for (float value : values) most = fmaxf(most, fabsf(value));
    }
    atomicMax(&largest[own], __float_as_int(most));  // positive floats are ordered like their bits
    __syncthreads();  // every thread's share is in

    // The largest element becomes about 2^14, just under the top of a half's range.
    // A float's bits from 23 up are its exponent plus 127.
    int exponent = max((largest[own] >> 23) - 127 - 14, -126), tiny = 0;
    // Backwards, since the end of the line is still in the cache.
    for (int p = first + g.k / STRIDE * STRIDE; p >= 0; p -= STRIDE) {
        if (p / 32 * 32 >= g.k) continue;
        read_eight(values, p);
        Eight high, low;
        for (int i = 0; i < 8; i++) {
            float scaled = values[i] * power_of_two(-exponent);
            high.each[i] = __float2half(scaled);
            low.each[i] = __float2half((scaled - __half2float(high.each[i])) * LOW_SCALE);
            tiny += values[i] != 0 && fabsf(scaled) < 0x1p-13f;
        }
        parts.at(p / 32, line)->chunk(line, HIGH + t % 4) = high;
        parts.at(p / 32, line)->chunk(line, LOW + t % 4) = low;
    }
    if (tiny) atomicAdd(&lost[own], tiny);
    __syncthreads();  // the counts are complete
    if (first == 0) parts.lines[line] = {exponent, largest[own] ? float(lost[own]) : -INFINITY};
}
