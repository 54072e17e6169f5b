// half and bfloat16. The inputs are x[ID] and y[ID], which start with every pair of the edge cases.
#include "harness.h"

#define IN_EACH_MODE(name, x) name##_rn(x), name##_rz(x), name##_rd(x), name##_ru(x)
#define COMPARISONS(before, after, a, b)                                                      \
    before##eq##after(a, b), before##ne##after(a, b), before##lt##after(a, b), before##le##after(a, b), \
    before##gt##after(a, b), before##ge##after(a, b), before##equ##after(a, b), before##neu##after(a, b), \
    before##ltu##after(a, b), before##leu##after(a, b), before##gtu##after(a, b), before##geu##after(a, b)

template <class T> __device__ void arithmetic(const T* x, const T* y, const T* z, Rows put) {
    T a = x[ID], b = y[ID], c = z[ID], d = c;
    put(a + b, a - b, a * b, a / b, -a, +a, __hneg(a), __habs(a));
    put(__hadd_rn(a, b), __hsub_rn(a, b), __hadd(__hmul_rn(a, c), b), __hdiv(a, c));
    put(__hadd_sat(a, b), __hsub_sat(a, b), __hmul_sat(a, b));
    put(__hfma(a, b, c), __hfma(c, c, a), __hfma_sat(a, c, b), __hfma_relu(a, c, b));
    put(__hmax(a, b), __hmin(a, b), __hmax_nan(a, b), __hmin_nan(a, b));
    put(COMPARISONS(__h, , a, b), a == b, a != b, a < b, a >= b, __hisnan(a), __hisinf(a));
    put(htrunc(c), hceil(c), hfloor(c), hrint(c));
    put(d++), put(--d), put(d += a), put(d /= b);
}
KERNEL(arithmetic, f16, f16) { arithmetic(INPUTS(f16, f16)); }
KERNEL(arithmetic, bf16, bf16) { arithmetic(INPUTS(bf16, bf16)); }

template <class Pair, class T> __device__ void pairs(const T* x, const T* y, const T* z, Rows put) {
    Pair a(x[ID], z[ID]), b(y[ID], x[ID]), c(z[ID + 256], z[ID + 512]), d = c;
    put(a + b, a - b, a * b, a / b, -a, __habs2(a), __hneg2(a), __h2div(a, c), __hadd2(__hmul2_rn(a, c), b));
    put(__hadd2_sat(a, b), __hsub2_sat(a, b), __hmul2_sat(a, b), __hsub2_rn(a, b));
    put(__hfma2(a, b, c), __hfma2_sat(a, c, b), __hfma2_relu(a, c, b), __hcmadd(a, c, b));
    put(__hmax2(a, b), __hmin2(a, b), __hmax2_nan(a, b), __hmin2_nan(a, b), __hisnan2(a));
    put(COMPARISONS(__h, 2, a, b), COMPARISONS(__hb, 2, a, b), COMPARISONS(__h, 2_mask, a, b));
    put(a == b, a != b, a < b, a >= b, __lowhigh2highlow(a), __low2float(c), __high2float(c));
    put(h2trunc(c), h2ceil(c), h2floor(c), h2rint(c), __shfl_xor_sync(~0u, a, 5), __shfl_down_sync(~0u, a.x, 1));
    put(d++), put(--d), put(d -= a);
}
KERNEL(pairs, f16, f16) { pairs<half2>(INPUTS(f16, f16)); }
KERNEL(pairs, bf16, bf16) { pairs<nv_bfloat162>(INPUTS(bf16, bf16)); }

#define CONVERSIONS(T, name, name2)                                                           \
    KERNEL(from_floats, f32, T) {                                                             \
        Rows put{out + ID};                                                                   \
        f32 a = ((const f32*)ys)[ID], b = ((const f32*)xs)[ID + 256];                         \
        f32 tie = __uint_as_float(__float_as_uint(b) & ~0u << (ID % 2 ? 12 : 15));            \
        put(IN_EACH_MODE(__float2##name, a), IN_EACH_MODE(__float2##name, tie), IN_EACH_MODE(__float2##name, b * 1e-6f)); \
        put(__double2##name(tie * (1 + 1e-12)), __double2##name(tie * (1 - 1e-12)), T(b * 1e-39), T(a * 1e10)); \
        put(__floats2##name2##_rn(a, b), __float2##name2##_rn(a), __float22##name2##_rn(make_float2(a, b))); \
    }                                                                                         \
    KERNEL(from_integers, s64, T) {                                                           \
        Rows put{out + ID};                                                                   \
        s64 n = ((const s64*)ys)[ID] >> ID / 4, tie = (257ll << ID % 54) + (int)(ID % 3) - 1; \
        put(IN_EACH_MODE(__short2##name, n), IN_EACH_MODE(__ushort2##name, n), IN_EACH_MODE(__int2##name, n)); \
        put(IN_EACH_MODE(__uint2##name, n), IN_EACH_MODE(__ll2##name, n), IN_EACH_MODE(__ull2##name, n)); \
        put(T(tie), T((s32)tie), T((u64)-tie), IN_EACH_MODE(__ll2##name, -tie));              \
    }                                                                                         \
    KERNEL(to_others, T, T) {                                                                 \
        Rows put{out + ID};                                                                   \
        T a = ((const T*)zs)[ID], b = ((const T*)zs)[ID + 256];                               \
        put(IN_EACH_MODE(__##name##2short, a), IN_EACH_MODE(__##name##2ushort, a), IN_EACH_MODE(__##name##2int, a)); \
        put(IN_EACH_MODE(__##name##2uint, a), IN_EACH_MODE(__##name##2ll, a), IN_EACH_MODE(__##name##2ull, a)); \
        put(__##name##2char_rz(a), __##name##2uchar_rz(a), __##name##2float(a), __##name##_as_short(a)); \
        put((int)a, (unsigned)a, (short)a, (s8)a, (s64)a, (bool)a, f16(bf16(b)), bf16(f16(b))); \
        auto p = make_##name2(a, b), q = __halves2##name2(b, -b);                             \
        put(__lows2##name2(p, q), __highs2##name2(p, q), __low2##name2(p), __high2##name2(p), __##name##2##name2(a)); \
        put(__low2##name(p), __high2##name(p), __##name2##2float2(q));                        \
    }
CONVERSIONS(f16, half, half2)
CONVERSIONS(bf16, bfloat16, bfloat162)

#define CONSTANTS(T) CUDART_INF_##T, CUDART_NAN_##T, CUDART_MIN_DENORM_##T, CUDART_MAX_NORMAL_##T, \
    CUDART_NEG_ZERO_##T, CUDART_ZERO_##T, CUDART_ONE_##T
KERNEL(constants, f16, bf16) { Rows{out + ID}(CONSTANTS(FP16), CONSTANTS(BF16)); }

template <class Pair, class T> __device__ void atomics(const T* x, const T* y, const T* z, Rows put) {
    __shared__ Pair shared[256];
    Pair *global = (Pair*)put.next, *own = &shared[threadIdx.x];
    put(*own = Pair(x[ID], z[ID]));
    put(atomicAdd(global, Pair(y[ID], z[ID + 256]))), put(atomicAdd(&global->y, y[ID]));
    put(atomicAdd(own, Pair(y[ID], z[ID + 256]))), put(atomicAdd(&own->y, y[ID])), put(*own);
}
KERNEL(atomics, f16, f16) { atomics<half2>(INPUTS(f16, f16)); }
KERNEL(atomics, bf16, bf16) { atomics<nv_bfloat162>(INPUTS(bf16, bf16)); }

template <class Pair, class T> __device__ void maths(const T*, const T*, const T* z, Rows put) {
    T a = z[ID];
    put(hsqrt(a), hrsqrt(a), hrcp(a), hlog(a), hlog2(a), hlog10(a), hexp(a), hexp2(a), hexp10(a), hsin(a), hcos(a), htanh(a));
    Pair p(a, -a);
    put(h2sqrt(p).x, h2rsqrt(p).y, h2rcp(p).x, h2log(p).y, h2exp(p).y, h2sin(p).y, h2tanh(p).y);
}
KERNEL(close_maths, f16, f16) { maths<half2>(INPUTS(f16, f16)); }
KERNEL(close_maths, bf16, bf16) { maths<nv_bfloat162>(INPUTS(bf16, bf16)); }

KERNEL(inline_ptx, bf16, f32) {
    u32 a = ((const u32*)xs)[ID], b = ((const u32*)ys)[ID], c = ((const u32*)zs)[ID + 512], r[5];
    f32 low = ((const f32*)zs)[ID], high = ((const f32*)zs)[ID + 256];
    unsigned short h[4];
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(r[0]) : "f"(high), "f"(low));
    asm("cvt.rz.f16x2.f32 %0, %1, %2;" : "=r"(r[1]) : "f"(high), "f"(low));
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(r[2]) : "r"(a), "r"(b), "r"(c));
    asm("max.bf16x2 %0, %1, %2;" : "=r"(r[3]) : "r"(a), "r"(b));
    asm("neg.bf16x2 %0, %1;" : "=r"(r[4]) : "r"(c));
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(h[0]) : "f"(low));
    asm("cvt.rz.bf16.f32 %0, %1;" : "=h"(h[1]) : "f"(low));
    asm("cvt.rm.f16.f32 %0, %1;" : "=h"(h[2]) : "f"(low));
    asm("cvt.rp.f16.f32 %0, %1;" : "=h"(h[3]) : "f"(low));
    Rows{out + ID}(r[0], r[1], r[2], r[3], r[4], h[0], h[1], h[2], h[3]);
}
