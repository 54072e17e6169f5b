#include <cuda_fp16.h>
#include "harness.h"

template <class T> __device__ void basic(const T* x, T* out) {
    T a = A, b = B;
    OUT(0) = a + b; OUT(1) = a - b; OUT(2) = a * b; OUT(3) = a / b; OUT(4) = sqrt(a); OUT(5) = 1 / a;
    OUT(6) = R(0) + R(1); OUT(7) = R(0) * R(1); OUT(8) = R(0) / R(1); OUT(9) = sqrt(fabs(R(0))); OUT(10) = R(0) / 3;
}
KERNEL(basic_float, float, float) { basic(x, out); }
KERNEL(basic_double, double, double) { basic(x, out); }

template <class T> __device__ void fused(const T* x, T* out) {
    OUT(0) = fma(A, B, C);
    OUT(1) = R(0) * R(1) + R(2);
    OUT(2) = R(3) - R(4) * R(5);
    T sum = 0;
    for (int i = 0; i < 37; i++) sum += x[N + ID + i] * x[3 * N + ID + 2 * i];
    OUT(3) = sum;
}
KERNEL(fused_float, float, float) { fused(x, out); }
KERNEL(fused_double, double, double) { fused(x, out); }

KERNEL(rounding_error_of_a_product, float, float) {
    float a = R(0), b = R(1), p = __fmul_rn(a, b);
    OUT(0) = fmaf(a, b, -p); OUT(1) = __fadd_rn(p, R(2)); OUT(2) = __fsub_rn(__fdiv_rn(a, b), __frcp_rn(b));
    OUT(3) = fmaf(1 + ldexpf(ID, -23), 1 - ldexpf(ID, -23), 16777216.f + 2 * ID);  // wrong if rounded twice
}
KERNEL(kahan_sum, float, float) {
    float sum = 0, lost = 0;
    for (int i = 0; i < ID % 50; i++) { float y = x[N + i] - lost, t = sum + y; lost = (t - sum) - y; sum = t; }
    OUT(0) = sum; OUT(1) = lost;
}

template <class T> __device__ void choices(const T* x, T* out) {
    T a = A, b = B;
    OUT(0) = fmin(a, b); OUT(1) = fmax(a, b); OUT(2) = copysign(R(0), b);
    OUT(3) = (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * !(a > b) + 32 * !(a >= b);
    OUT(4) = (bool)isnan(a) + 2 * (bool)isinf(a) + 4 * (bool)isfinite(a) + 8 * (bool)signbit(a);
    OUT(5) = floor(a); OUT(6) = ceil(a); OUT(7) = trunc(a); OUT(8) = rint(a); OUT(9) = round(a);
    OUT(10) = round(R(0)) + rint(R(1)); OUT(11) = -R(0); OUT(12) = fabs(R(1));
}
KERNEL(choices_float, float, float) { choices(x, out); }
KERNEL(choices_double, double, double) { choices(x, out); }

KERNEL(float_to_integer, float, i64) {
    float a = ID < 15 ? x[ID] : R(0);
    OUT(0) = __float2int_rn(a); OUT(1) = __float2int_rz(a); OUT(2) = __float2int_rd(a); OUT(3) = __float2int_ru(a);
    OUT(4) = __float2uint_rz(a); OUT(5) = __float2ll_rn(a); OUT(6) = __float2int_rz(a * 1e9f); OUT(7) = (int)R(1);
    OUT(8) = __float_as_int(__saturatef(a));
}
KERNEL(double_to_integer, double, i64) {
    double a = ID < 15 ? x[ID] : R(0);
    OUT(0) = __double2int_rn(a); OUT(1) = __double2uint_rd(a); OUT(2) = __double2ll_rz(a * 1e17);
    OUT(3) = __double2hiint(R(0)); OUT(4) = __double2loint(R(0)); OUT(5) = (u64)fabs(R(1) * 1e12);
}
KERNEL(integer_to_float, i64, double) {
    i64 a = ID < 15 ? x[ID] : R(0);
    OUT(0) = (float)a; OUT(1) = (float)(u64)a; OUT(2) = (double)a; OUT(3) = (double)(u64)a;
    OUT(4) = (float)(int)a; OUT(5) = (float)(unsigned)a; OUT(6) = (float)(short)a;
}
KERNEL(double_to_float, double, float) { OUT(0) = A; OUT(1) = R(0); OUT(2) = R(0) * 1e-42; OUT(3) = (float)R(1) * 0.1; }
KERNEL(float_to_double, float, double) { OUT(0) = A; OUT(1) = (double)R(0) * R(1); }

KERNEL(half_arithmetic, half, half) {
    half a = A, b = B;
    OUT(0) = a + b; OUT(1) = a - b; OUT(2) = __hmul(a, b); OUT(3) = __hfma(a, b, C); OUT(4) = __hfma(R(0), R(1), R(2));
    OUT(5) = R(3) * R(4) + R(5); OUT(6) = __hneg(R(0)); OUT(7) = __habs(R(0)); OUT(8) = __hmax(a, b);
    OUT(9) = __hlt(a, b) ? a : C; OUT(10) = R(0) / R(1); OUT(11) = __int2half_rn(__hne(a, b) + 2 * (a != b) + 4 * (a >= b));
}
KERNEL(half_pairs, half, half) {
    const half2* pairs = (const half2*)x;
    half2 a = pairs[ID], b = pairs[N + ID], c = pairs[2 * N + ID], *to = (half2*)out;
    to[ID] = __hadd2(a, b); to[N + ID] = __hfma2(a, b, c); to[2 * N + ID] = __hmul2(b, c);
    to[3 * N + ID] = __floats2half2_rn(__high2float(b) * 3, __low2float(c) / 7);
}
KERNEL(float_to_half, float, half) {
    OUT(0) = __float2half(A); OUT(1) = __float2half(R(0)); OUT(2) = __float2half(R(0) * 1e-6f);
    OUT(3) = __float2half(2048.f + ID); OUT(4) = __float2half(65400.f + ID); OUT(5) = __double2half(R(1) * 0.1);
}
KERNEL(half_to_float, half, float) { OUT(0) = __half2float(A); OUT(1) = __half2float(__ushort_as_half(ID * 131)); }

// Kernels whose names start with "close" may differ from the GPU in the last few bits.
template <class T> __device__ void library(const T* x, T* out) {
    T a = fmod(R(0), T(4)), p = fabs(R(1)) + T(1.5);
    OUT(0) = exp(a); OUT(1) = log(p); OUT(2) = sin(a); OUT(3) = cos(a); OUT(4) = tanh(a); OUT(5) = pow(p, a);
    OUT(6) = atan2(a, p); OUT(7) = erf(a); OUT(8) = cbrt(a); OUT(9) = rsqrt(p); OUT(10) = exp2(a);
    OUT(11) = log1p(p); OUT(12) = hypot(a, p); OUT(13) = tan(a); OUT(14) = log10(p); OUT(15) = asinh(a);
}
KERNEL(close_float_library, float, float) { library(x, out); }
KERNEL(close_double_library, double, double) { library(x, out); }
KERNEL(close_fast_maths, float, float) {
    float a = fabsf(fmodf(R(0), 0.7f)) + 0.5f;
    OUT(0) = __expf(a); OUT(1) = __logf(a + 2); OUT(2) = __sinf(a); OUT(3) = __cosf(a); OUT(4) = __fdividef(a, 3 + a);
}

KERNEL(exponents, float, float) {
    int e, f;
    float a = isfinite(A) ? A : 3;
    OUT(0) = frexpf(a, &e), OUT(1) = e, OUT(2) = frexp(a * 1e-280, &f), OUT(3) = f;
    OUT(4) = ilogbf(A), OUT(5) = scalbnf(a, (int)ID - 120), OUT(6) = ldexpf(a, 120 - (int)ID);
}
