#include "harness.h"

template <class T> __device__ void ring(const T* x, T* out) {
    T a = A, b = B, c = C;
    OUT(0) = a + b; OUT(1) = a - b; OUT(2) = a * b; OUT(3) = a * b + c; OUT(4) = (a & b) ^ (~c | a);
    OUT(5) = a < b ? c : a; OUT(6) = (a <= b) + 2 * (a > c) + 4 * (a >= b) + 8 * (a == b) + 16 * (a != c);
}
KERNEL(ring_u32, unsigned, unsigned) { ring(x, out); }
KERNEL(ring_u64, u64, u64) { ring(x, out); }
KERNEL(ring_s16, short, short) { ring(x, out); }
KERNEL(ring_u8, unsigned char, unsigned char) { ring(x, out); }

template <class T> __device__ void divide(const T* x, T* out) {
    T a = A, b = B == 0 || B == T(-1) ? 3 : B, small = (C & 255) + 1;
    OUT(0) = a / b; OUT(1) = a % b; OUT(2) = a / 7; OUT(3) = a % 10; OUT(4) = a / 16; OUT(5) = R(0) / small;
    OUT(6) = R(0) % small; OUT(7) = a < b ? a : b; OUT(8) = a > b ? a : b;
}
KERNEL(divide_s32, int, int) { divide(x, out); }
KERNEL(divide_u32, unsigned, unsigned) { divide(x, out); }
KERNEL(divide_s64, i64, i64) { divide(x, out); }
KERNEL(divide_u64, u64, u64) { divide(x, out); }
KERNEL(divide_s16, short, short) { divide(x, out); }

KERNEL(shifts_32, int, int) {
    int a = A, n = B & 31;
    OUT(0) = (unsigned)a << n; OUT(1) = a >> n; OUT(2) = (unsigned)a >> n;
    OUT(3) = __funnelshift_l(a, C, B); OUT(4) = __funnelshift_r(a, C, B);
    OUT(5) = (R(0) >> 7) & 0x3ff; OUT(6) = (int)((unsigned)R(0) << 5) >> 20; OUT(7) = (a & ~0xff00) | (C & 255) << 8;
}
KERNEL(shifts_64, i64, i64) {
    i64 a = A; int n = B & 63;
    OUT(0) = (u64)a << n; OUT(1) = a >> n; OUT(2) = (u64)a >> n; OUT(3) = (u64)a << 13 | (u64)a >> 51;
    OUT(4) = (R(0) >> 27) & 0xfffff; OUT(5) = (int)R(0); OUT(6) = (signed char)R(0);
}
KERNEL(bit_counts, u64, int) {
    u64 a = A ^ (B & 0xff00);
    OUT(0) = __popc(a); OUT(1) = __popcll(a); OUT(2) = __clz(a); OUT(3) = __clzll(a); OUT(4) = __ffs(a);
    OUT(5) = __ffsll(a); OUT(6) = __brev(a); OUT(7) = __brevll(a) >> 9; OUT(8) = __byte_perm(R(0), R(1), R(2));
}
KERNEL(high_products, i64, i64) {
    i64 a = A, b = B;
    OUT(0) = __mul64hi(a, b); OUT(1) = __umul64hi(a, b); OUT(2) = __mulhi(a, b); OUT(3) = __umulhi(a, b);
    OUT(4) = (i64)(int)a * (int)b; OUT(5) = (u64)(unsigned)a * (unsigned)b + C;
    OUT(6) = __mul24(R(0), R(1)); OUT(7) = __umul24(R(0), R(1)); OUT(8) = __mul64hi(R(0), R(1));
}
KERNEL(narrow_loads, signed char, int) {
    OUT(0) = A; OUT(1) = (unsigned char)B; OUT(2) = ((const short*)x)[ID]; OUT(3) = ((const unsigned short*)x)[ID];
    char4 v = ((const char4*)x)[ID];
    OUT(4) = v.x * v.y + v.z - v.w; OUT(5) = abs(A) + min(A, B) + max(1u, (unsigned)C);
}
KERNEL(wide_integers, u64, u64) {
    unsigned __int128 p = (unsigned __int128)A * B + ((unsigned __int128)C << 40);
    OUT(0) = p; OUT(1) = p >> 64;
}
KERNEL(indices, int, unsigned) {
    dim3 size = blockDim;
    uint3 me = threadIdx;
    OUT(0) = me.x + 100 * me.y + 10000 * me.z; OUT(1) = size.x * size.y * size.z;
    OUT(2) = gridDim.x * gridDim.y * gridDim.z + blockIdx.y + blockIdx.z; OUT(3) = warpSize;
    unsigned lane, below;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    OUT(4) = lane; OUT(5) = below;
}
