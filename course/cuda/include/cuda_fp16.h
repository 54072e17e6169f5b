// 16-bit floating point: half, and half2 which holds two.
#pragma once

struct __half_raw { unsigned short x; };

struct __half {
  _Float16 value;
  __half() = default;
  template <class CourseNumber, int (*)[__is_arithmetic(CourseNumber) ? 1 : -1] = nullptr>
  COURSE_BOTH __half(CourseNumber x) : value((_Float16)x) {}
  COURSE_BOTH __half(__half_raw raw) : value(__builtin_bit_cast(_Float16, raw.x)) {}
  COURSE_BOTH operator __half_raw() const { return {__builtin_bit_cast(unsigned short, value)}; }
  COURSE_BOTH operator float() const { return value; }
};
struct __align__(4) __half2 {
  __half x, y;
  __half2() = default;
  COURSE_BOTH __half2(__half x, __half y) : x(x), y(y) {}
};
typedef __half half;
typedef __half2 half2;

COURSE_BOTH half __float2half(float x) { return x; }
COURSE_BOTH half __float2half_rn(float x) { return x; }
COURSE_BOTH half __double2half(double x) { return x; }
COURSE_BOTH half __int2half_rn(int x) { return x; }
COURSE_BOTH float __half2float(half x) { return x; }
COURSE_DEVICE int __half2int_rn(half x) { return __float2int_rn(x); }
COURSE_DEVICE int __half2int_rz(half x) { return __float2int_rz(x); }
COURSE_BOTH unsigned short __half_as_ushort(half x) { return __half_raw(x).x; }
COURSE_BOTH short __half_as_short(half x) { return __half_raw(x).x; }
COURSE_BOTH half __ushort_as_half(unsigned short x) { return __half_raw{x}; }
COURSE_BOTH half __short_as_half(short x) { return __ushort_as_half(x); }
COURSE_BOTH half2 make_half2(half x, half y) { return {x, y}; }
COURSE_BOTH half2 __halves2half2(half x, half y) { return {x, y}; }
COURSE_BOTH half2 __half2half2(half x) { return {x, x}; }
COURSE_BOTH half2 __floats2half2_rn(float x, float y) { return {x, y}; }
COURSE_BOTH half2 __float2half2_rn(float x) { return {x, x}; }
COURSE_BOTH half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
COURSE_BOTH float2 __half22float2(half2 v) { return {v.x, v.y}; }
COURSE_BOTH half __low2half(half2 v) { return v.x; }
COURSE_BOTH half __high2half(half2 v) { return v.y; }
COURSE_BOTH float __low2float(half2 v) { return v.x; }
COURSE_BOTH float __high2float(half2 v) { return v.y; }

#define COURSE_HALF_ARITHMETIC(name, op)                                                  \
  COURSE_BOTH half operator op(half a, half b) { return _Float16(a.value op b.value); }   \
  COURSE_BOTH half2 operator op(half2 a, half2 b) { return {a.x op b.x, a.y op b.y}; }    \
  COURSE_BOTH half& operator op##=(half& a, half b) { return a = a op b; }                \
  COURSE_BOTH half2& operator op##=(half2& a, half2 b) { return a = a op b; }             \
  COURSE_BOTH half name(half a, half b) { return a op b; }                                \
  COURSE_BOTH half2 name##2(half2 a, half2 b) { return a op b; }
COURSE_HALF_ARITHMETIC(__hadd, +)
COURSE_HALF_ARITHMETIC(__hsub, -)
COURSE_HALF_ARITHMETIC(__hmul, *)
COURSE_HALF_ARITHMETIC(__hdiv, /)

#define COURSE_HALF_COMPARISON(name, op)                                        \
  COURSE_BOTH bool operator op(half a, half b) { return a.value op b.value; }   \
  COURSE_BOTH bool name(half a, half b) { return a op b; }
COURSE_HALF_COMPARISON(__heq, ==)
COURSE_HALF_COMPARISON(__hlt, <)
COURSE_HALF_COMPARISON(__hle, <=)
COURSE_HALF_COMPARISON(__hgt, >)
COURSE_HALF_COMPARISON(__hge, >=)
COURSE_BOTH bool operator!=(half a, half b) { return a.value != b.value; }
COURSE_BOTH bool __hne(half a, half b) { return a < b || a > b; }

COURSE_BOTH half operator-(half a) { return _Float16(-a.value); }
COURSE_BOTH half __hneg(half a) { return -a; }
COURSE_BOTH bool __hisnan(half a) { return a != a; }
COURSE_DEVICE half __habs(half a) { return __builtin_elementwise_abs(a.value); }
COURSE_DEVICE half __hmax(half a, half b) { return fmaxf(a, b); }
COURSE_DEVICE half __hmin(half a, half b) { return fminf(a, b); }
COURSE_DEVICE half hsqrt(half a) { return sqrtf(a); }
COURSE_DEVICE half hexp(half a) { return expf(a); }
COURSE_DEVICE half hlog(half a) { return logf(a); }
COURSE_DEVICE half __hfma(half a, half b, half c) { return __builtin_elementwise_fma(a.value, b.value, c.value); }
COURSE_DEVICE half2 __hfma2(half2 a, half2 b, half2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
COURSE_DEVICE half atomicAdd(half* p, half value) {
  return __atomic_fetch_add(&p->value, value.value, __ATOMIC_RELAXED);
}
