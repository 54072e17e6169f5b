// Device maths. The C library's headers, when included, add the host overloads.
#pragma once

// Exact functions, which are one or a few PTX instructions.
#define COURSE_EXACT1(name)                                                  \
  COURSE_DEVICE float name##f(float x) { return __builtin_##name##f(x); }    \
  COURSE_DEVICE float name(float x) { return __builtin_##name##f(x); }       \
  COURSE_DEVICE double name(double x) { return __builtin_##name(x); }        \
  COURSE_INTEGER_OVERLOAD(name)
#define COURSE_INTEGER_OVERLOAD(name) COURSE_DEVICE double name(int x) { return name((double)x); }
#define COURSE_EXACT2(name)                                                               \
  COURSE_DEVICE float name##f(float x, float y) { return __builtin_##name##f(x, y); }     \
  COURSE_MIXED_OVERLOADS(name, __builtin_##name)
#define COURSE_MIXED_OVERLOADS(name, in_double)                                           \
  COURSE_DEVICE float name(float x, float y) { return name##f(x, y); }                    \
  COURSE_DEVICE double name(double x, double y) { return in_double(x, y); }               \
  COURSE_DEVICE double name(float x, double y) { return in_double(x, y); }                \
  COURSE_DEVICE double name(double x, float y) { return in_double(x, y); }                \
  COURSE_DEVICE double name(double x, int y) { return in_double(x, y); }                  \
  COURSE_DEVICE double name(int x, double y) { return in_double(x, y); }                  \
  COURSE_DEVICE double name(int x, int y) { return in_double(x, y); }                     \
  COURSE_DEVICE float name(float x, int y) { return name##f(x, y); }                      \
  COURSE_DEVICE double name(int x, float y) { return in_double(x, y); }
COURSE_EXACT1(fabs) COURSE_EXACT1(floor) COURSE_EXACT1(ceil) COURSE_EXACT1(trunc)
COURSE_EXACT1(rint) COURSE_EXACT1(nearbyint) COURSE_EXACT1(round)
COURSE_EXACT2(fmin) COURSE_EXACT2(fmax) COURSE_EXACT2(copysign)
COURSE_DEVICE float sqrtf(float x) { return __fsqrt_rn(x); }
COURSE_DEVICE float sqrt(float x) { return __fsqrt_rn(x); }
COURSE_DEVICE double sqrt(double x) { return __dsqrt_rn(x); }
COURSE_INTEGER_OVERLOAD(sqrt)
COURSE_DEVICE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
COURSE_DEVICE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
COURSE_DEVICE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
COURSE_DEVICE long lrintf(float x) { return __float2ll_rn(x); }
COURSE_DEVICE long lrint(double x) { return __double2ll_rn(x); }
COURSE_DEVICE long lroundf(float x) { return roundf(x); }
COURSE_DEVICE long lround(double x) { return round(x); }

// Library functions: the simulator computes them in double, and a GPU links NVIDIA's own.
#define COURSE_LIBRARY(T, name, ...) extern "C" __device__ __attribute__((const)) T __library_##name(__VA_ARGS__);
#define COURSE_LIBRARY1(name)                                                \
  COURSE_LIBRARY(float, name##f, float) COURSE_LIBRARY(double, name, double) \
  COURSE_DEVICE float name##f(float x) { return __library_##name##f(x); }    \
  COURSE_DEVICE float name(float x) { return __library_##name##f(x); }       \
  COURSE_DEVICE double name(double x) { return __library_##name(x); }        \
  COURSE_INTEGER_OVERLOAD(name)
#define COURSE_LIBRARY2(name)                                                               \
  COURSE_LIBRARY(float, name##f, float, float) COURSE_LIBRARY(double, name, double, double) \
  COURSE_DEVICE float name##f(float x, float y) { return __library_##name##f(x, y); }       \
  COURSE_MIXED_OVERLOADS(name, __library_##name)
COURSE_LIBRARY1(exp) COURSE_LIBRARY1(exp2) COURSE_LIBRARY1(exp10) COURSE_LIBRARY1(expm1)
COURSE_LIBRARY1(log) COURSE_LIBRARY1(log2) COURSE_LIBRARY1(log10) COURSE_LIBRARY1(log1p)
COURSE_LIBRARY1(sin) COURSE_LIBRARY1(cos) COURSE_LIBRARY1(tan)
COURSE_LIBRARY1(asin) COURSE_LIBRARY1(acos) COURSE_LIBRARY1(atan)
COURSE_LIBRARY1(sinh) COURSE_LIBRARY1(cosh) COURSE_LIBRARY1(tanh)
COURSE_LIBRARY1(asinh) COURSE_LIBRARY1(acosh) COURSE_LIBRARY1(atanh)
COURSE_LIBRARY1(erf) COURSE_LIBRARY1(erfc) COURSE_LIBRARY1(tgamma) COURSE_LIBRARY1(lgamma)
COURSE_LIBRARY1(cbrt) COURSE_LIBRARY1(rsqrt)
COURSE_LIBRARY2(pow) COURSE_LIBRARY2(atan2) COURSE_LIBRARY2(hypot) COURSE_LIBRARY2(fmod)
COURSE_DEVICE void sincosf(float x, float* s, float* c) { *s = sinf(x); *c = cosf(x); }
COURSE_DEVICE void sincos(double x, double* s, double* c) { *s = sin(x); *c = cos(x); }
COURSE_DEVICE double ldexp(double x, int n) { return x * exp2(n / 2) * exp2(n - n / 2); }
COURSE_DEVICE float ldexpf(float x, int n) { return ldexp(x, n); }
COURSE_DEVICE double scalbn(double x, int n) { return ldexp(x, n); }
COURSE_DEVICE float scalbnf(float x, int n) { return ldexp(x, n); }
COURSE_DEVICE double frexp(double x, int* n) { return __builtin_frexp(x, n); }
COURSE_DEVICE float frexpf(float x, int* n) { return __builtin_frexpf(x, n); }
COURSE_DEVICE float frexp(float x, int* n) { return frexpf(x, n); }
COURSE_DEVICE int ilogb(double x) {
  int n;
  frexp(x, &n);
  return x == 0 || x != x ? -__INT_MAX__ - 1 : __builtin_isinf(x) ? __INT_MAX__ : n - 1;
}
COURSE_DEVICE int ilogbf(float x) { return ilogb(x); }

// The fast, less accurate forms.
COURSE_DEVICE float __expf(float x) { return __nvvm_ex2_approx_f(x * 1.442695041f); }
COURSE_DEVICE float __log2f(float x) { return __nvvm_lg2_approx_f(x); }
COURSE_DEVICE float __logf(float x) { return __log2f(x) * 0.6931471806f; }
COURSE_DEVICE float __powf(float x, float y) { return __nvvm_ex2_approx_f(y * __log2f(x)); }
COURSE_DEVICE float __sinf(float x) { return __nvvm_sin_approx_f(x); }
COURSE_DEVICE float __cosf(float x) { return __nvvm_cos_approx_f(x); }
COURSE_DEVICE float __fdividef(float x, float y) { return __nvvm_div_approx_f(x, y); }
COURSE_DEVICE float fdividef(float x, float y) { return x / y; }
COURSE_DEVICE float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }

#define COURSE_CLASSIFY(T)                                              \
  COURSE_DEVICE bool isnan(T x) { return __builtin_isnan(x); }          \
  COURSE_DEVICE bool isinf(T x) { return __builtin_isinf(x); }          \
  COURSE_DEVICE bool isfinite(T x) { return __builtin_isfinite(x); }    \
  COURSE_DEVICE bool signbit(T x) { return __builtin_signbit(x); }      \
  COURSE_DEVICE T abs(T x) { return fabs(x); }
COURSE_CLASSIFY(float) COURSE_CLASSIFY(double)
COURSE_DEVICE int abs(int x) { return __builtin_elementwise_abs(x); }
COURSE_DEVICE long abs(long x) { return __builtin_elementwise_abs(x); }
COURSE_DEVICE long long abs(long long x) { return __builtin_elementwise_abs(x); }
COURSE_DEVICE long labs(long x) { return abs(x); }
COURSE_DEVICE long long llabs(long long x) { return abs(x); }

// CUDA has min and max on both sides, also for mixed signs and widths. As templates they give way to a program's own.
#define COURSE_MIN_MAX(R, A, B)                                                        \
  template <class = void> COURSE_BOTH R min(A a, B b) { return __builtin_elementwise_min((R)a, (R)b); } \
  template <class = void> COURSE_BOTH R max(A a, B b) { return __builtin_elementwise_max((R)a, (R)b); }
#define COURSE_MIN_MAX_PAIR(Narrow, Wide)                                              \
  COURSE_MIN_MAX(Narrow, Narrow, Narrow) COURSE_MIN_MAX(Wide, Wide, Wide)              \
  COURSE_MIN_MAX(Wide, Narrow, Wide) COURSE_MIN_MAX(Wide, Wide, Narrow)
COURSE_MIN_MAX_PAIR(int, unsigned)
COURSE_MIN_MAX_PAIR(long, unsigned long)
COURSE_MIN_MAX_PAIR(long long, unsigned long long)
COURSE_MIN_MAX_PAIR(float, double)
COURSE_BOTH unsigned umin(unsigned a, unsigned b) { return min(a, b); }
COURSE_BOTH unsigned umax(unsigned a, unsigned b) { return max(a, b); }

// nvcc includes math.h by itself, so kernels use these without asking for them.
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define M_PI 3.14159265358979323846
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (__INT_MAX__ * 2U + 1U)
