// Complex numbers, as cuBLAS takes them.
#pragma once
#define CU_COMPLEX_H_

#define COURSE_COMPLEX(Z, Pair, T, f)                                                                     \
  typedef Pair Z;                                                                                         \
  COURSE_BOTH Z make_##Z(T re, T im) { return {re, im}; }                                                 \
  COURSE_BOTH T cuCreal##f(Z z) { return z.x; }                                                           \
  COURSE_BOTH T cuCimag##f(Z z) { return z.y; }                                                           \
  COURSE_BOTH Z cuConj##f(Z z) { return {z.x, -z.y}; }                                                    \
  COURSE_BOTH Z cuCadd##f(Z a, Z b) { return {a.x + b.x, a.y + b.y}; }                                    \
  COURSE_BOTH Z cuCsub##f(Z a, Z b) { return {a.x - b.x, a.y - b.y}; }                                    \
  COURSE_BOTH Z cuCmul##f(Z a, Z b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }            \
  COURSE_BOTH Z cuCfma##f(Z a, Z b, Z c) { return cuCadd##f(cuCmul##f(a, b), c); }                        \
  COURSE_BOTH T course_size(Z z) { return __builtin_fabs##f(z.x) + __builtin_fabs##f(z.y); }              \
  COURSE_BOTH T cuCabs##f(Z z) { /* scaled first, so that the squares cannot overflow */                  \
    T s = course_size(z);                                                                                 \
    return s ? s * __builtin_elementwise_sqrt(z.x / s * (z.x / s) + z.y / s * (z.y / s)) : s;             \
  }                                                                                                       \
  COURSE_BOTH Z cuCdiv##f(Z a, Z b) {                                                                     \
    T s = course_size(b);                                                                                 \
    Z unit = {b.x / s, -b.y / s}, top = cuCmul##f({a.x / s, a.y / s}, unit);                              \
    T norm = unit.x * unit.x + unit.y * unit.y;                                                           \
    return {top.x / norm, top.y / norm};                                                                  \
  }
COURSE_COMPLEX(cuFloatComplex, float2, float, f)
COURSE_COMPLEX(cuDoubleComplex, double2, double, )
typedef cuFloatComplex cuComplex;
COURSE_BOTH cuComplex make_cuComplex(float re, float im) { return {re, im}; }
COURSE_BOTH cuDoubleComplex cuComplexFloatToDouble(cuComplex z) { return {z.x, z.y}; }
COURSE_BOTH cuComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {(float)z.x, (float)z.y}; }
