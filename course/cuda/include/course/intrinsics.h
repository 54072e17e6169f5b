// Barriers, fences, bit tricks and conversions.
#pragma once

// A macro, because the optimiser would otherwise join the barriers of an if and its else.
#define __syncthreads() ({ [[clang::nomerge]] __nvvm_bar_sync(0); })
COURSE_DEVICE int __syncthreads_count(int p) { return __nvvm_bar0_popc(p); }
COURSE_DEVICE int __syncthreads_and(int p) { return __nvvm_bar0_and(p); }
COURSE_DEVICE int __syncthreads_or(int p) { return __nvvm_bar0_or(p); }
COURSE_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
COURSE_DEVICE void __threadfence() { __nvvm_membar_gl(); }
COURSE_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }
COURSE_DEVICE void __trap() { asm volatile("trap;"); }
COURSE_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
COURSE_DEVICE long clock() { return clock64(); }

// Hints change no result.
#define COURSE_LOAD(name) template <class T> COURSE_DEVICE T name(const T* p) { return *p; }
#define COURSE_STORE(name) template <class T, class Value> COURSE_DEVICE void name(T* p, Value value) { *p = value; }
COURSE_LOAD(__ldg) COURSE_LOAD(__ldca) COURSE_LOAD(__ldcg) COURSE_LOAD(__ldcs) COURSE_LOAD(__ldlu) COURSE_LOAD(__ldcv)
COURSE_STORE(__stwb) COURSE_STORE(__stcg) COURSE_STORE(__stcs) COURSE_STORE(__stwt)

#define COURSE_SPACE(word, number, test, builtin)                                        \
  COURSE_DEVICE unsigned test(const void* p) { return builtin(p); }                      \
  COURSE_DEVICE size_t __cvta_generic_to_##word(const void* p) {                         \
    return (size_t)(__attribute__((address_space(number))) const void*)p;                \
  }                                                                                      \
  COURSE_DEVICE void* __cvta_##word##_to_generic(size_t address) {                       \
    return (void*)(__attribute__((address_space(number))) void*)address;                 \
  }
COURSE_SPACE(global, 1, __isGlobal, __nvvm_isspacep_global)
COURSE_SPACE(shared, 3, __isShared, __nvvm_isspacep_shared)
COURSE_SPACE(constant, 4, __isConstant, __nvvm_isspacep_const)
COURSE_SPACE(local, 5, __isLocal, __nvvm_isspacep_local)

COURSE_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
COURSE_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
COURSE_DEVICE int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
COURSE_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
COURSE_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
COURSE_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
COURSE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
COURSE_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
COURSE_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned s) { return __nvvm_prmt(x, y, s & 0x7777); }
COURSE_DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
COURSE_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
COURSE_DEVICE long long __mul64hi(long long a, long long b) { return __nvvm_mulhi_ll(a, b); }
COURSE_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __nvvm_mulhi_ull(a, b); }
COURSE_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
COURSE_DEVICE int __mul24(int a, int b) { return (long long)(a << 8 >> 8) * (b << 8 >> 8); }
COURSE_DEVICE unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned n) { return __builtin_elementwise_fshl(hi, lo, n); }
COURSE_DEVICE unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned n) { return __builtin_elementwise_fshr(hi, lo, n); }
COURSE_DEVICE unsigned __funnelshift_lc(unsigned lo, unsigned hi, unsigned n) { return n < 32 ? __funnelshift_l(lo, hi, n) : lo; }
COURSE_DEVICE unsigned __funnelshift_rc(unsigned lo, unsigned hi, unsigned n) { return n < 32 ? __funnelshift_r(lo, hi, n) : hi; }
COURSE_DEVICE unsigned __sad(int a, int b, unsigned c) { return c + (a < b ? unsigned(b) - a : unsigned(a) - b); }
COURSE_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned c) { return c + (a < b ? b - a : a - b); }
// Averages. The first gives way to the __hadd of halves.
template <class First, class Second, int (*)[__is_integral(First) && __is_integral(Second) ? 1 : -1] = nullptr>
COURSE_DEVICE int __hadd(First a, Second b) { return ((long long)int(a) + int(b)) >> 1; }
COURSE_DEVICE int __rhadd(int a, int b) { return (1ll + a + b) >> 1; }
COURSE_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (0ull + a + b) >> 1; }
COURSE_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (1ull + a + b) >> 1; }
// The place of a set bit, counting that many of them up or down from `base`.
COURSE_DEVICE unsigned __fns(unsigned mask, unsigned base, int count) {
  if (count == 0) return mask >> base & 1 ? base : ~0u;
  const int step = count > 0 ? 1 : -1;
  for (unsigned place = base; place < 32; place += step)
    if (mask >> place & 1 && (count -= step) == 0) return place;
  return ~0u;
}

COURSE_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
COURSE_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
COURSE_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
COURSE_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
COURSE_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
COURSE_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
COURSE_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
COURSE_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
COURSE_DEVICE double __hiloint2double(int hi, int lo) {
  return __longlong_as_double((unsigned long long)hi << 32 | (unsigned)lo);
}

// One PTX instruction with its own rounding, which the compiler may not fuse with another.
#define COURSE_PTX1(R, name, T, ptx, out, in) \
  COURSE_DEVICE R name(T a) { R r; asm(ptx " %0, %1;" : "=" out(r) : in(a)); return r; }
#define COURSE_PTX2(T, name, ptx, reg) \
  COURSE_DEVICE T name(T a, T b) { T r; asm(ptx " %0, %1, %2;" : "=" reg(r) : reg(a), reg(b)); return r; }
#define COURSE_PTX3(T, name, ptx, reg) \
  COURSE_DEVICE T name(T a, T b, T c) { T r; asm(ptx " %0, %1, %2, %3;" : "=" reg(r) : reg(a), reg(b), reg(c)); return r; }
#define COURSE_ROUNDED(mode, ptx)                                                        \
  COURSE_PTX2(float, __fadd_##mode, "add." ptx ".f32", "f")                              \
  COURSE_PTX2(float, __fsub_##mode, "sub." ptx ".f32", "f")                              \
  COURSE_PTX2(float, __fmul_##mode, "mul." ptx ".f32", "f")                              \
  COURSE_PTX2(float, __fdiv_##mode, "div." ptx ".f32", "f")                              \
  COURSE_PTX3(float, __fmaf_##mode, "fma." ptx ".f32", "f")                              \
  COURSE_PTX3(float, __fmaf_ieee_##mode, "fma." ptx ".f32", "f")                         \
  COURSE_PTX2(double, __dadd_##mode, "add." ptx ".f64", "d")                             \
  COURSE_PTX2(double, __dsub_##mode, "sub." ptx ".f64", "d")                             \
  COURSE_PTX2(double, __dmul_##mode, "mul." ptx ".f64", "d")                             \
  COURSE_PTX2(double, __ddiv_##mode, "div." ptx ".f64", "d")                             \
  COURSE_PTX3(double, __fma_##mode, "fma." ptx ".f64", "d")                              \
  COURSE_PTX1(float, __fsqrt_##mode, float, "sqrt." ptx ".f32", "f", "f")                \
  COURSE_PTX1(float, __frcp_##mode, float, "rcp." ptx ".f32", "f", "f")                  \
  COURSE_PTX1(double, __dsqrt_##mode, double, "sqrt." ptx ".f64", "d", "d")              \
  COURSE_PTX1(double, __drcp_##mode, double, "rcp." ptx ".f64", "d", "d")                \
  COURSE_PTX1(float, __double2float_##mode, double, "cvt." ptx ".f32.f64", "f", "d")     \
  COURSE_PTX1(float, __int2float_##mode, int, "cvt." ptx ".f32.s32", "f", "r")           \
  COURSE_PTX1(float, __uint2float_##mode, unsigned, "cvt." ptx ".f32.u32", "f", "r")     \
  COURSE_PTX1(float, __ll2float_##mode, long long, "cvt." ptx ".f32.s64", "f", "l")      \
  COURSE_PTX1(double, __ll2double_##mode, long long, "cvt." ptx ".f64.s64", "d", "l")    \
  COURSE_PTX1(float, __ull2float_##mode, unsigned long long, "cvt." ptx ".f32.u64", "f", "l")    \
  COURSE_PTX1(double, __ull2double_##mode, unsigned long long, "cvt." ptx ".f64.u64", "d", "l")  \
  COURSE_PTX1(unsigned long long, __float2ull_##mode, float, "cvt." ptx "i.u64.f32", "l", "f")   \
  COURSE_PTX1(unsigned long long, __double2ull_##mode, double, "cvt." ptx "i.u64.f64", "l", "d") \
  COURSE_PTX1(int, __float2int_##mode, float, "cvt." ptx "i.s32.f32", "r", "f")          \
  COURSE_PTX1(unsigned, __float2uint_##mode, float, "cvt." ptx "i.u32.f32", "r", "f")    \
  COURSE_PTX1(long long, __float2ll_##mode, float, "cvt." ptx "i.s64.f32", "l", "f")     \
  COURSE_PTX1(int, __double2int_##mode, double, "cvt." ptx "i.s32.f64", "r", "d")        \
  COURSE_PTX1(unsigned, __double2uint_##mode, double, "cvt." ptx "i.u32.f64", "r", "d")  \
  COURSE_PTX1(long long, __double2ll_##mode, double, "cvt." ptx "i.s64.f64", "l", "d")
COURSE_ROUNDED(rn, "rn")
COURSE_ROUNDED(rz, "rz")
COURSE_ROUNDED(rd, "rm")
COURSE_ROUNDED(ru, "rp")
COURSE_PTX1(float, __saturatef, float, "cvt.sat.f32.f32", "f", "f")
COURSE_DEVICE double __int2double_rn(int x) { return x; }
COURSE_DEVICE double __uint2double_rn(unsigned x) { return x; }
