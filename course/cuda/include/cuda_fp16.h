// 16-bit floating point: half, and half2 which holds two.
#pragma once
#include "course/rounding.h"

struct __half_raw { unsigned short x; };

struct __half {
  _Float16 value;
  template <class CourseNumber, int (*)[__is_arithmetic(CourseNumber) ? 1 : -1] = nullptr>
  COURSE_BOTH __half(CourseNumber x) : value((_Float16)x) {}
  COURSE_BOTH operator float() const { return value; }
  COURSE_NARROW_MEMBERS(__half)
};
COURSE_PAIR(__half2, __half)
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

COURSE_BOTH half operator+(half a, half b) { return _Float16(a.value + b.value); }
COURSE_BOTH half operator-(half a, half b) { return _Float16(a.value - b.value); }
COURSE_BOTH half operator*(half a, half b) { return _Float16(a.value * b.value); }
COURSE_BOTH half operator/(half a, half b) { return _Float16(a.value / b.value); }
COURSE_BOTH half operator-(half a) {
#ifdef __CUDA_ARCH__
  unsigned short bits;  // the compiler would only flip a bit, which differs for a NaN
  asm("neg.f16 %0, %1;" : "=h"(bits) : "h"(__half_raw(a).x));
  return __half_raw{bits};
#else
  return _Float16(-a.value);
#endif
}
COURSE_DEVICE half __hfma(half a, half b, half c) { return __builtin_elementwise_fma(a.value, b.value, c.value); }
COURSE_BOTH half2 __half2half2(half x) { return {x, x}; }

#define COURSE_ONE __half
#define COURSE_TWO __half2
#define COURSE_NAMED(before, after) before##half##after
#include "course/narrow.h"

COURSE_DEVICE half atomicAdd(half* p, half value) {
  return __atomic_fetch_add(&p->value, value.value, __ATOMIC_RELAXED);
}
COURSE_DEVICE half2 atomicAdd(half2* p, half2 value) {
  unsigned old;
  asm volatile("atom.add.noftz.f16x2 %0, [%1], %2;" : "=r"(old) : "l"(p), "r"(__builtin_bit_cast(unsigned, value)) : "memory");
  return __builtin_bit_cast(half2, old);
}

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
