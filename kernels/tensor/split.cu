// Splits every float of A and B into two halves, after scaling its line into the range of a half.
// Launch it with a block for every LINES lines, and THREADS threads.
#include "parts.cuh"

constexpr int LINES = 8, THREADS = 512, STRIDE = THREADS / LINES * 8;

__global__ void __launch_bounds__(THREADS) split(Gemm g, Parts parts) {
    __shared__ int largest[LINES], lost[LINES];
    // A warp has 8 lines and 32 values of p, so it uses whole sectors of either matrix.
    int t = threadIdx.x, own = t / 4 % LINES, line = blockIdx.x * LINES + own;
    int first = t / (4 * LINES) * 32 + t % 4 * 8;

    int col = line - parts.first_of_b, length = (col < 0 ? line < g.m : col < g.n) ? g.k : 0;
    const float* values = col < 0 ? g.a + line * g.lda : g.b + col;
    Index step = col < 0 ? 1 : g.ldb;
    auto at = [&](int p) { return p < length ? values[p * step] : 0.0f; };

    if (t < LINES) largest[t] = lost[t] = 0;
    __syncthreads();  // the totals start from zero
    float most = 0;
    int p = first;
    for (; p / 32 * 32 < g.k; p += STRIDE)
        for (int i = 0; i < 8; i++) most = fmaxf(most, fabsf(at(p + i)));
    atomicMax(&largest[own], __float_as_int(most));  // positive floats are ordered like their bits
    __syncthreads();  // every thread's share is in

    // The largest element becomes about 2^14, just under the top of a half's range.
    int exponent = max((largest[own] >> 23) - 127 - 14, -126), tiny = 0;
    while ((p -= STRIDE) >= 0) {  // backwards, since the end of the line is still in the cache
        Eight high, low;
        for (int i = 0; i < 8; i++) {
            float value = at(p + i), scaled = value * power_of_two(-exponent);
            high.each[i] = __float2half(scaled);
            low.each[i] = __float2half((scaled - __half2float(high.each[i])) * LOW_SCALE);
            tiny += value != 0 && fabsf(scaled) < 0x1p-13f;
        }
        Piece& piece = parts.pieces[Index(p / 32) * parts.count + line];
        piece.chunks[t % 4] = high;
        piece.chunks[t % 4 + 4] = low;
    }
    if (tiny) atomicAdd(&lost[own], tiny);
    __syncthreads();  // the counts are complete
    if (first == 0) parts.lines[line] = {exponent, lost[own]};
}
