// Copies from global to shared memory that run while the thread does something else.
// The order is: start copies, commit them as a group, wait for it, then __syncthreads().
#pragma once

// Starts a copy of 4, 8 or 16 aligned bytes. If they do not exist, it writes zeros and reads nothing.
template <int BYTES> __device__ void copy_async(void* to, const void* from, bool exists = true) {
#if __CUDA_ARCH__ >= 800
    unsigned address = __cvta_generic_to_shared(to);
#define CP_ASYNC(cache)                                                     \
    asm volatile("{ .reg .pred skip; setp.eq.u32 skip, %2, 0;"              \
                 "cp.async." cache ".shared.global [%0], [%1], %3, skip; }" \
                 :: "r"(address), "l"(from), "r"((int)exists), "n"(BYTES) : "memory")
    if constexpr (BYTES == 16) CP_ASYNC("cg");  // only the widest copy can bypass the L1 cache
    else CP_ASYNC("ca");
#else  // older cards copy at once
    struct alignas(BYTES) Words { unsigned each[BYTES / 4]; };
    *(Words*)to = exists ? *(const Words*)from : Words{};
#endif
}

__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits until no more than the newest PENDING groups of this thread are unfinished.
template <int PENDING> __device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" :: "n"(PENDING) : "memory");
#endif
}
