// __nv_bfloat16, which is the first half of a float, and __nv_bfloat162 which holds two.
#pragma once
#include <cuda_fp16.h>

// To nearest, with ties to even.
COURSE_BOTH unsigned short __course_bfloat16_bits(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned short rounded;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(x));
  return rounded;
#else
  const unsigned bits = __builtin_bit_cast(unsigned, x), is_odd = bits >> 16 & 1;
  return x != x ? 0x7FFF : (bits + 0x7FFF + is_odd) >> 16;
#endif
}

struct __nv_bfloat16_raw { unsigned short x; };

struct __nv_bfloat16 {
  unsigned short value;
  template <class CourseNumber, int (*)[__is_arithmetic(CourseNumber) ? 1 : -1] = nullptr>
  COURSE_BOTH __nv_bfloat16(CourseNumber x) : value(__course_bfloat16_bits(__course_to_odd(x))) {}
  template <class CourseHalf, int (*)[__is_same(CourseHalf, __half) ? 1 : -1] = nullptr, class = void>
  COURSE_BOTH explicit __nv_bfloat16(CourseHalf x) : __nv_bfloat16(float(x)) {}
  COURSE_BOTH operator float() const { return __builtin_bit_cast(float, (unsigned)value << 16); }
  COURSE_BOTH explicit operator __half() const { return float(*this); }
  COURSE_NARROW_MEMBERS(__nv_bfloat16)
};
COURSE_PAIR(__nv_bfloat162, __nv_bfloat16)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

// A float has so many more bits that rounding first to it changes none of these.
COURSE_BOTH nv_bfloat16 operator+(nv_bfloat16 a, nv_bfloat16 b) { return float(a) + float(b); }
COURSE_BOTH nv_bfloat16 operator-(nv_bfloat16 a, nv_bfloat16 b) { return float(a) - float(b); }
COURSE_BOTH nv_bfloat16 operator*(nv_bfloat16 a, nv_bfloat16 b) { return float(a) * float(b); }
COURSE_BOTH nv_bfloat16 operator/(nv_bfloat16 a, nv_bfloat16 b) { return float(a) / float(b); }
COURSE_BOTH nv_bfloat16 operator-(nv_bfloat16 a) { return -float(a); }
COURSE_DEVICE nv_bfloat16 __hfma(nv_bfloat16 a, nv_bfloat16 b, nv_bfloat16 c) {
#if __CUDA_ARCH__ >= 800
  asm("fma.rn.bf16 %0, %1, %2, %0;" : "+h"(c.value) : "h"(a.value), "h"(b.value));
  return c;
#else
  return fmaf(a, b, c);
#endif
}
COURSE_BOTH nv_bfloat162 __bfloat162bfloat162(nv_bfloat16 x) { return {x, x}; }

#define COURSE_ONE __nv_bfloat16
#define COURSE_TWO __nv_bfloat162
#define COURSE_NAMED(before, after) before##bfloat16##after
#include "course/narrow.h"

// Compute capability 8.0 has no instruction for this.
template <class CourseBits, class CourseNumber> COURSE_DEVICE CourseNumber __course_add_by_swapping(CourseNumber* p, CourseNumber value) {
  CourseBits seen = 0, expected;
  do {
    expected = seen;
    const CourseNumber sum = __builtin_bit_cast(CourseNumber, expected) + value;
    seen = atomicCAS((CourseBits*)p, expected, __builtin_bit_cast(CourseBits, sum));
  } while (seen != expected);
  return __builtin_bit_cast(CourseNumber, seen);
}
COURSE_DEVICE nv_bfloat16 atomicAdd(nv_bfloat16* p, nv_bfloat16 value) { return __course_add_by_swapping<unsigned short>(p, value); }
COURSE_DEVICE nv_bfloat162 atomicAdd(nv_bfloat162* p, nv_bfloat162 value) { return __course_add_by_swapping<unsigned>(p, value); }

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
