#include <cuda_fp16.h>
#include "harness.h"

#define LANE (TID % 32)
#define WARP (TID < 64 ? 0xffffffffu : 0xffffu)
#define WIDTH (TID < 64 ? 32 : 16)

KERNEL(shuffles, int, int) {
    int v = R(0);
    OUT(0) = __shfl_sync(WARP, v, R(1), WIDTH); OUT(1) = __shfl_up_sync(WARP, v, 3); OUT(2) = __shfl_down_sync(WARP, v, 5, WIDTH);
    OUT(3) = __shfl_xor_sync(WARP, v, 9); OUT(4) = __shfl_sync(WARP, v, 2, 8); OUT(5) = __shfl_up_sync(WARP, v, 2, 4);
    OUT(6) = __shfl_down_sync(WARP, v, 3, 8); OUT(7) = __shfl_xor_sync(WARP, v, 12, 8);
}
KERNEL(warp_sum_of_doubles, double, double) {
    double v = R(0);
    for (int d = 8; d; d /= 2) v += __shfl_xor_sync(WARP, v, d);
    OUT(0) = v;
}
KERNEL(warp_sum_reading_absent_lanes, float, float) {
    if (LANE >= 8) return;
    float v = R(0);
    for (int d = 4; d; d /= 2) v += __shfl_down_sync(0xff, v, d);
    if (LANE == 0) OUT(0) = v;
}
KERNEL(votes, int, unsigned) {
    OUT(0) = __ballot_sync(WARP, R(0) > 0); OUT(1) = __all_sync(WARP, ID != 40) != 0; OUT(2) = __any_sync(WARP, ID == 100) != 0;
    OUT(3) = __match_any_sync(WARP, R(0) & 3); OUT(4) = __uni_sync(WARP, ID > 100) != 0; OUT(5) = __activemask();
}
KERNEL(shuffle_in_a_branch, int, int) {
    unsigned chosen = __ballot_sync(WARP, R(0) & 1);
    if (R(0) & 1) OUT(0) = __shfl_sync(chosen, R(1), __ffs(chosen) - 1);
    else OUT(0) = __popc(__ballot_sync(WARP & ~chosen, R(1) > 0));
}
KERNEL(warp_reductions, int, int) {
    OUT(0) = __reduce_add_sync(WARP, R(0) >> 8); OUT(1) = __reduce_min_sync(WARP, R(0)); OUT(2) = __reduce_max_sync(WARP, (unsigned)R(0));
}
KERNEL(syncwarp_in_both_branches, int, int) {
    __shared__ int box[THREADS];
    int got;
    if (LANE % 2) { box[TID] = R(0); __syncwarp(WARP); got = box[TID - 1] / 3; }
    else { box[TID] = ~R(1); __syncwarp(WARP); got = box[TID + 1] % 1000; }
    OUT(0) = got;
}
KERNEL(integer_atomics, int, int) {
    int v = R(0);
    unsigned* u = (unsigned*)out;
    atomicAdd(out + (v & 7), v); atomicSub(out + 8, v); atomicMin(out + 9, v); atomicMax(out + 10, v);
    atomicMax(u + 11, v); atomicOr(out + 12, v & R(1) & R(2) & R(3) & R(4) & R(5) & R(6)); atomicXor(out + 13, v);
    atomicInc(u + 14, 100); atomicDec(u + 15, 70); atomicAdd((u64*)(out + 16), (u64)v << 9); atomicMin((i64*)(out + 18), (i64)v * 4096);
    OUT(1) = v; OUT(2) = atomicAnd(&OUT(1), 0xf0f0); OUT(3) = atomicExch(&OUT(2), 5); OUT(4) = atomicCAS(&OUT(2), 5 + ID % 2, v);
}
KERNEL(float_atomics, float, float) {
    __shared__ float own[THREADS];
    atomicAdd(out + ID % 4, (float)(ID % 13)); atomicAdd((double*)(out + 4), ID * 0.5); atomicAdd((half*)(out + 6) + ID % 2, __float2half(1));
    OUT(1) = A; atomicAdd(&OUT(1), B);  // subnormals are flushed in global memory only
    own[TID] = A; atomicAdd(own + TID, B); OUT(2) = own[TID];
}
KERNEL(shared_histogram, unsigned, unsigned) {
    __shared__ unsigned bins[16];
    if (TID < 16) bins[TID] = 0;
    __syncthreads();
    for (int i = ID; i < 5 * N; i += N) atomicAdd(bins + x[i] % 16, 1);
    __syncthreads();
    if (TID < 16) atomicAdd(out + TID, bins[TID]);
}
KERNEL(maximum_by_compare_and_swap, float, float) {
    int old = *(int*)out, seen;
    do {
        seen = old;
        old = atomicCAS((int*)out, seen, __float_as_int(fmaxf(R(0), __int_as_float(seen))));
    } while (old != seen);
}
KERNEL(spin_lock, unsigned, unsigned) {
    while (atomicCAS(out, 0, 1) != 0) {}
    __threadfence();
    *(volatile unsigned*)(out + 1) += R(0);
    __threadfence();
    atomicExch(out, 0);
}
KERNEL(last_block_adds_up, unsigned, unsigned) {
    __shared__ bool last;
    if (TID == 0) {
        out[2 + blockIdx.x] = R(0);
        __threadfence();
        last = atomicInc(out, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (last && TID < gridDim.x) atomicAdd(out + 1, ((volatile unsigned*)out)[2 + TID]);
}
