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

// The rarer functions are templates, which give way to a program's own of the same name.
#define COURSE_RARE template <class = void> COURSE_DEVICE
#define COURSE_RARE1(name)                                                   \
  COURSE_LIBRARY(float, name##f, float) COURSE_LIBRARY(double, name, double) \
  COURSE_RARE float name##f(float x) { return __library_##name##f(x); }      \
  template <class T> COURSE_DEVICE auto name(T x) {                          \
    if constexpr (__is_same(T, float)) return __library_##name##f(x);        \
    else return __library_##name(x);                                         \
  }
#define COURSE_RARE2(name)                                                                  \
  COURSE_LIBRARY(float, name##f, float, float) COURSE_LIBRARY(double, name, double, double) \
  COURSE_RARE float name##f(float x, float y) { return __library_##name##f(x, y); }         \
  template <class T, class U> COURSE_DEVICE auto name(T x, U y) {                           \
    if constexpr (__is_same(T, float) && __is_same(U, float)) return __library_##name##f(x, y); \
    else return __library_##name(x, y);                                                     \
  }
COURSE_RARE1(sinpi) COURSE_RARE1(cospi) COURSE_RARE1(rcbrt) COURSE_RARE1(normcdf) COURSE_RARE1(normcdfinv)
COURSE_RARE1(erfcx) COURSE_RARE1(erfinv) COURSE_RARE1(erfcinv)
COURSE_RARE2(rhypot) COURSE_RARE2(remainder)
#define COURSE_RARE_FOR(T, f, Bits)                                                                       \
  COURSE_RARE void sincospi##f(T x, T* s, T* c) { *s = __library_sinpi##f(x); *c = __library_cospi##f(x); } \
  COURSE_RARE T norm3d##f(T a, T b, T c) { return hypot(hypot(double(a), b), c); }                        \
  COURSE_RARE T norm4d##f(T a, T b, T c, T d) { return hypot(hypot(double(a), b), hypot(double(c), d)); } \
  COURSE_RARE T rnorm4d##f(T a, T b, T c, T d) {                                                          \
    const double scale = fabs(a) + fabs(b) + fabs(c) + fabs(d) > 1 ? 0.5 : 1;  /* against overflow */     \
    return scale * __library_rhypot(hypot(scale * a, scale * b), hypot(scale * c, scale * d));            \
  }                                                                                                       \
  COURSE_RARE T rnorm3d##f(T a, T b, T c) { return rnorm4d##f(a, b, c, T(0)); }                           \
  COURSE_RARE T fdim##f(T x, T y) { return x <= y ? 0 : x - y; }                                          \
  COURSE_RARE T logb##f(T x) { return x == 0 ? -__builtin_inf() : __builtin_isfinite(x) ? ilogb(x) : x * x; } \
  COURSE_RARE T modf##f(T x, T* whole) { *whole = trunc(x); return copysign(__builtin_isinf(x) ? 0 : x - *whole, x); } \
  COURSE_RARE long long llround##f(T x) { return round(x); }                                              \
  COURSE_RARE T nextafter##f(T x, T y) {                                                                  \
    if (!__builtin_islessgreater(x, y)) return x == y ? y : x + y;                                        \
    if (x == 0) return copysign(__builtin_bit_cast(T, (Bits)1), y);                                       \
    return __builtin_bit_cast(T, __builtin_bit_cast(Bits, x) + ((x < y) == (x > 0) ? 1 : -1));            \
  }
COURSE_RARE_FOR(float, f, int)
COURSE_RARE_FOR(float, , int)
COURSE_RARE_FOR(double, , long long)
COURSE_RARE long long llrintf(float x) { return __float2ll_rn(x); }
COURSE_RARE long long llrint(double x) { return __double2ll_rn(x); }
COURSE_RARE float nanf(const char*) { return __builtin_nanf(""); }
COURSE_RARE float ldexp(float x, int n) { return ldexpf(x, n); }
COURSE_RARE float scalbn(float x, int n) { return ldexpf(x, n); }
COURSE_RARE void sincos(float x, float* s, float* c) { sincosf(x, s, c); }

// The fast, less accurate forms.
COURSE_DEVICE float __expf(float x) { return __nvvm_ex2_approx_f(x * 1.442695041f); }
COURSE_DEVICE float __log2f(float x) { return __nvvm_lg2_approx_f(x); }
COURSE_DEVICE float __logf(float x) { return __log2f(x) * 0.6931471806f; }
COURSE_DEVICE float __powf(float x, float y) { return __nvvm_ex2_approx_f(y * __log2f(x)); }
COURSE_DEVICE float __sinf(float x) { return __nvvm_sin_approx_f(x); }
COURSE_DEVICE float __cosf(float x) { return __nvvm_cos_approx_f(x); }
COURSE_DEVICE void __sincosf(float x, float* s, float* c) { *s = __sinf(x); *c = __cosf(x); }
COURSE_DEVICE float __tanf(float x) { return __nvvm_div_approx_f(__sinf(x), __cosf(x)); }
COURSE_DEVICE float __tanhf(float x) { return tanhf(x); }
COURSE_DEVICE float __exp10f(float x) { return __nvvm_ex2_approx_f(x * 3.321928095f); }
COURSE_DEVICE float __log10f(float x) { return __log2f(x) * 0.3010299957f; }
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
#define COURSE_NAMED_MIN_MAX(prefix, T)                                                \
  template <class = void> COURSE_BOTH T prefix##min(T a, T b) { return min(a, b); }    \
  template <class = void> COURSE_BOTH T prefix##max(T a, T b) { return max(a, b); }
COURSE_NAMED_MIN_MAX(ll, long long)
COURSE_NAMED_MIN_MAX(ull, unsigned long long)

// nvcc includes math.h by itself, so kernels use these without asking for them.
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define M_PI 3.14159265358979323846
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (__INT_MAX__ * 2U + 1U)
