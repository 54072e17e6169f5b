// Intrinsics and maths. The inputs are x[ID] and y[ID], which start with every pair of the edge cases.
#include <math_constants.h>
#include "harness.h"

#define DIRECTED(name, ...) name##_rz(__VA_ARGS__), name##_rd(__VA_ARGS__), name##_ru(__VA_ARGS__)
#define OPERANDS(T) Rows put{out + ID}; T a = ((const T*)xs)[ID], b = ((const T*)ys)[ID], c = ((const T*)zs)[ID]

KERNEL(directed, f32, f32) {
    OPERANDS(f32);
    put(DIRECTED(__fadd, a, b), DIRECTED(__fsub, a, b), DIRECTED(__fmul, a, b), DIRECTED(__fdiv, a, b));
    put(DIRECTED(__fmaf, a, c, b), DIRECTED(__fsqrt, c), DIRECTED(__frcp, c), __fmaf_ieee_rz(a, c, b), __fadd_rn(a, c));
    put(__float2ull_rn(c), DIRECTED(__float2ull, c));
}
KERNEL(directed, f64, f64) {
    OPERANDS(f64);
    put(DIRECTED(__dadd, a, b), DIRECTED(__dsub, a, b), DIRECTED(__dmul, a, b), DIRECTED(__ddiv, a, b));
    put(DIRECTED(__fma, a, c, b), DIRECTED(__dsqrt, c), DIRECTED(__drcp, c), DIRECTED(__double2float, c));
    put(__double2ull_rn(c), DIRECTED(__double2ull, c));
}
KERNEL(directed, s64, s64) {
    OPERANDS(s64);
    put(DIRECTED(__int2float, c), DIRECTED(__uint2float, c), DIRECTED(__ll2float, c), DIRECTED(__ull2float, c));
    put(DIRECTED(__ll2double, c), DIRECTED(__ull2double, c), __ull2float_rn(a), __ull2double_rn(b), __uint2double_rn(c));
}

KERNEL(integers, s32, s32) {
    OPERANDS(s32);
    u32 p = a, q = b, r = c;
    put(__dp4a(a, b, c), __dp4a(p, q, r), __dp2a_lo(a, b, c), __dp2a_hi(a, b, c), __dp2a_lo(p, q, r), __dp2a_hi(p, q, r));
    put(__dp4a(make_char4(a, b, c, -3), make_char4(c, 5, a, b), c), __dp4a(make_uchar4(a, b, c, 200), make_uchar4(c, 5, a, b), r));
    put(__dp2a_hi(make_short2(a, b), make_char4(c, 5, a, b), c), __dp2a_lo(make_ushort2(a, b), make_uchar4(c, 5, a, b), r));
    put(__hadd(a, b), __rhadd(a, b), __uhadd(p, q), __urhadd(p, q), __sad(a, b, r), __usad(p, q, r));
    put(__funnelshift_lc(p, q, r % 40), __funnelshift_rc(p, q, r % 40), __funnelshift_l(p, q, r), __funnelshift_r(p, q, r));
    put(__mul24(a, b), __umul24(p, q), __byte_perm(p, q, r), llmin(a, b), llmax(a, b), ullmin(a, b), ullmax(a, b));
    put(__fns(p, ID % 32, (int)(ID % 9) - 4));
    u32 mixed, table, highest;
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(mixed) : "r"(a), "r"(b), "r"(c));
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(table) : "r"(a), "r"(b), "r"(c));
    asm("bfind.u32 %0, %1;" : "=r"(highest) : "r"(c));
    put(mixed, table, highest);
}

#define LANES(n)                                                                              \
    KERNEL(simd_##n, u32, u32) {                                                              \
        OPERANDS(u32);                                                                        \
        put(__vabs##n(c), __vabsss##n(c), __vneg##n(c), __vnegss##n(c), __vabsdiffs##n(a, b), __vabsdiffu##n(a, b)); \
        put(__vadd##n(a, b), __vaddss##n(a, b), __vaddus##n(a, b), __vsub##n(a, b), __vsubss##n(a, b), __vsubus##n(a, b)); \
        put(__vavgs##n(a, b), __vavgu##n(a, b), __vhaddu##n(a, b), __vsads##n(a, b), __vsadu##n(a, b)); \
        put(__vmaxs##n(a, b), __vmaxu##n(a, b), __vmins##n(a, b), __vminu##n(a, b));          \
        put(__vcmpeq##n(a, b), __vcmpne##n(a, b), __vcmplts##n(a, b), __vcmpleu##n(a, b), __vcmpgtu##n(a, b), __vcmpges##n(a, b)); \
        put(__vseteq##n(a, b), __vsetne##n(a, b), __vsetltu##n(a, b), __vsetles##n(a, b), __vsetgts##n(a, b), __vsetgeu##n(a, b)); \
    }
LANES(2)
LANES(4)

#define SCOPED(scope)                                                                         \
    put(atomicAdd##scope(p, b)), put(atomicSub##scope(p, c)), put(atomicMin##scope(p, b)), put(atomicMax##scope(p, c)); \
    put(atomicXor##scope(p, a)), put(atomicAnd##scope(p, b)), put(atomicOr##scope(p, c)), put(atomicInc##scope((u32*)p, b)); \
    put(atomicDec##scope((u32*)p, c)), put(atomicExch##scope(p, a)), put(atomicCAS##scope(p, b, c)); \
    put(atomicExch##scope((f32*)p, (f32)a)), put(atomicAdd##scope((f32*)p, 1.5f));
KERNEL(scoped_atomics, s32, s32) {
    OPERANDS(s32);
    s32* p = (s32*)put.next;
    put(a);
    SCOPED(_block) SCOPED(_system)
    *p = a;
    put(atomicCAS((unsigned short*)p, (unsigned short)b, (unsigned short)c));
}
KERNEL(spaces, s32, s32) {
    OPERANDS(s32);
    __shared__ s32 tile[256];
    const s32* either = c % 2 ? &tile[ID] : (const s32*)xs + ID;
    tile[ID] = b;
    put(__isShared(either), __isGlobal(either), __isLocal(either), __isConstant(either), *either);
    put(*(s32*)__cvta_shared_to_generic(__cvta_generic_to_shared(&tile[ID])), __ldlu((const s32*)xs + ID), __ldcv((const s32*)ys + ID));
    __stwb(put.next, (u64)a), __stwt(put.next + 256, (u64)b);
}

template <class T> __device__ void exact(const T* x, const T* y, const T* z, Rows put) {
    T a = x[ID], b = y[ID], c = z[ID], whole;
    put(fdim(a, b), nextafter(a, b), logb(c), remainder(a, b), modf(c, &whole)), put(whole);
    put(llrint(c), llround(isfinite(c) ? fmod(c, T(1e9)) : c), ldexp(c, (int)ID - 128), scalbn(c, 3), ilogb(c));
}
KERNEL(exact_maths, f32, f32) { exact(INPUTS(f32, f32)); }
KERNEL(exact_maths, f64, f64) { exact(INPUTS(f64, f64)); }

#define LIBRARY(T, f)                                                                         \
    KERNEL(close_library, T, T) {                                                             \
        OPERANDS(T);                                                                          \
        T sine, cosine, unit = ID < 16 ? c : fmod(c, T(1));                                   \
        sincospi##f(c, &sine, &cosine);                                                       \
        put(sine, cosine, sinpi##f(c), cospi##f(c), normcdf##f(c), rcbrt##f(c), erfcx##f(c)); \
        put(erfinv##f(unit), erfcinv##f(2 * fabs(unit)), normcdfinv##f(fabs(unit)), erfcinv##f(fabs(c) * T(1e-30))); \
        put(rhypot##f(a, b), norm3d##f(a, b, c), rnorm3d##f(a, b, c), norm4d##f(a, b, c, unit), rnorm4d##f(a, b, c, unit)); \
    }
LIBRARY(f32, f)
LIBRARY(f64, )
KERNEL(close_fast, f32, f32) {
    f32 a = fabsf(fmodf(((const f32*)zs)[ID + 256], 0.7f)) + 0.5f, sine, cosine;
    __sincosf(a, &sine, &cosine);
    Rows{out + ID}(sine, cosine, __tanf(a), __exp10f(a), __log10f(a + 2));
}

KERNEL(constants, f32, f64) {
    Rows put{out + ID};
#define BOTH(name) put(CUDART_##name##_F, CUDART_##name);
    BOTH(INF) BOTH(NAN) BOTH(MIN_DENORM) BOTH(NEG_ZERO) BOTH(ZERO) BOTH(ONE) BOTH(SQRT_HALF) BOTH(SQRT_TWO) BOTH(THIRD)
    BOTH(PIO4) BOTH(PIO2) BOTH(3PIO4) BOTH(2_OVER_PI) BOTH(PI) BOTH(L2E) BOTH(L2T) BOTH(LG2) BOTH(LGE) BOTH(LN2) BOTH(LNT) BOTH(LNPI)
    put(CUDART_MAX_NORMAL_F, CUDART_NORM_HUGE_F, CUDART_SQRT_2_OVER_PI_F, CUDART_SQRT_2OPI, CUDART_SQRT_2PI, CUDART_SQRT_PIO2, CUDART_TWOTHIRD);
}
