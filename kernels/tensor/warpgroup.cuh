// Hopper's wgmma. Four warps start a 64 x 128 x 16 product together, which then runs in the
// background and reads both operands straight from shared memory. It needs the target sm_90a.
// The order is: fence, start products, commit them as a group, wait for it.
#pragma once
#include "parts.cuh"

// Where wgmma finds 16 values of p for each line: in this chunk of their pieces and the next.
// `first` must be a multiple of 1024 bytes.
__device__ inline unsigned long long descriptor(const Piece* first, int chunk) {
    unsigned long long address = __cvta_generic_to_shared(first) % (1 << 18) + chunk * sizeof(Eight);
    unsigned long long eight_lines = 8 * sizeof(Piece), as_in_piece = 1;  // NVIDIA's 128-byte swizzle
    // Its fields count in 16 bytes: 14 bits of address at bit 0, and the step between groups of eight
    // lines at bit 32. The order of the chunks is at bit 62.
    return address / 16 | eight_lines / 16 << 32 | as_in_piece << 62;
}

// c = a * b, or c += a * b. Warp w of the four has rows 16 * w onwards, as 16 fragments side by side.
__device__ inline void start_product(float (&c)[16][4], unsigned long long a, unsigned long long b, bool add) {
#define FOUR(j) "+f"(c[j][0]), "+f"(c[j][1]), "+f"(c[j][2]), "+f"(c[j][3])
    asm volatile("{ .reg .pred add; setp.ne.u32 add, %66, 0;"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15,"
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
                 "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                 "}, %64, %65, add, 1, 1, 0, 0; }"  // neither operand is negated or transposed
                 : FOUR(0), FOUR(1), FOUR(2), FOUR(3), FOUR(4), FOUR(5), FOUR(6), FOUR(7),
                   FOUR(8), FOUR(9), FOUR(10), FOUR(11), FOUR(12), FOUR(13), FOUR(14), FOUR(15)
                 : "l"(a), "l"(b), "r"(int(add)));
#undef FOUR
}

// Products that start after this see what ordinary instructions have done with their registers.
__device__ inline void fence_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits until no more than the newest PENDING groups are unfinished. `c` is a result of the others.
template <int PENDING> __device__ void wait_for_products(float (&c)[16][4]) {
    asm volatile("wgmma.wait_group.sync.aligned %0;" :: "n"(PENDING) : "memory");
#pragma unroll
    for (int e = 0; e < 64; e++) asm volatile("" : "+f"(c[e / 4][e % 4]));  // no use of c may move above this
}
