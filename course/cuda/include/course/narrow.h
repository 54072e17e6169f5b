// The functions that half and bfloat16 share. Each includes this file, having defined + - * / and __hfma, and:
//   COURSE_ONE and COURSE_TWO, its type and that of a pair;
//   COURSE_NAMED(before, after), which puts its word, such as half, inside a function's name.

// Bits and pairs
COURSE_BOTH unsigned short COURSE_NAMED(__, _as_ushort)(COURSE_ONE x) { return __builtin_bit_cast(unsigned short, x); }
COURSE_BOTH short COURSE_NAMED(__, _as_short)(COURSE_ONE x) { return __builtin_bit_cast(short, x); }
COURSE_BOTH COURSE_ONE COURSE_NAMED(__ushort_as_, )(unsigned short x) { return __builtin_bit_cast(COURSE_ONE, x); }
COURSE_BOTH COURSE_ONE COURSE_NAMED(__short_as_, )(short x) { return __builtin_bit_cast(COURSE_ONE, x); }
COURSE_BOTH COURSE_TWO COURSE_NAMED(make_, 2)(COURSE_ONE x, COURSE_ONE y) { return {x, y}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__halves2, 2)(COURSE_ONE x, COURSE_ONE y) { return {x, y}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__lows2, 2)(COURSE_TWO a, COURSE_TWO b) { return {a.x, b.x}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__highs2, 2)(COURSE_TWO a, COURSE_TWO b) { return {a.y, b.y}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__low2, 2)(COURSE_TWO a) { return {a.x, a.x}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__high2, 2)(COURSE_TWO a) { return {a.y, a.y}; }
COURSE_BOTH COURSE_ONE COURSE_NAMED(__low2, )(COURSE_TWO a) { return a.x; }
COURSE_BOTH COURSE_ONE COURSE_NAMED(__high2, )(COURSE_TWO a) { return a.y; }
COURSE_BOTH COURSE_TWO __lowhigh2highlow(COURSE_TWO a) { return {a.y, a.x}; }

// Conversions
COURSE_BOTH COURSE_ONE COURSE_NAMED(__float2, )(float x) { return x; }
COURSE_BOTH COURSE_ONE COURSE_NAMED(__double2, )(double x) { return x; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__floats2, 2_rn)(float x, float y) { return {x, y}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__float2, 2_rn)(float x) { return {x, x}; }
COURSE_BOTH COURSE_TWO COURSE_NAMED(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
COURSE_BOTH float COURSE_NAMED(__, 2float)(COURSE_ONE x) { return x; }
COURSE_BOTH float2 COURSE_NAMED(__, 22float2)(COURSE_TWO a) { return {a.x, a.y}; }
COURSE_BOTH float __low2float(COURSE_TWO a) { return a.x; }
COURSE_BOTH float __high2float(COURSE_TWO a) { return a.y; }
#define COURSE_FROM(word, Number, mode) \
  COURSE_BOTH COURSE_ONE COURSE_NAMED(__##word##2, _##mode)(Number x) { return __course_round<COURSE_ONE>(x, __course_##mode); }
#define COURSE_TO(word, Integer, mode) \
  COURSE_BOTH Integer COURSE_NAMED(__, 2##word##_##mode)(COURSE_ONE x) { return __course_to_integer<Integer>(x, __course_##mode); }
#define COURSE_CONVERSIONS(mode)                                                           \
  COURSE_FROM(float, float, mode)                                                          \
  COURSE_FROM(short, short, mode) COURSE_FROM(ushort, unsigned short, mode)                \
  COURSE_FROM(int, int, mode) COURSE_FROM(uint, unsigned, mode)                            \
  COURSE_FROM(ll, long long, mode) COURSE_FROM(ull, unsigned long long, mode)              \
  COURSE_TO(short, short, mode) COURSE_TO(ushort, unsigned short, mode)                    \
  COURSE_TO(int, int, mode) COURSE_TO(uint, unsigned, mode)                                \
  COURSE_TO(ll, long long, mode) COURSE_TO(ull, unsigned long long, mode)
COURSE_CONVERSIONS(rn) COURSE_CONVERSIONS(rz) COURSE_CONVERSIONS(rd) COURSE_CONVERSIONS(ru)
COURSE_TO(char, signed char, rz) COURSE_TO(uchar, unsigned char, rz)

// A function of one, two or three numbers, and the same for each half of a pair.
#define COURSE_UNARY(where, name, pair_name, formula)                                      \
  where COURSE_ONE name(COURSE_ONE a) { return formula; }                                  \
  where COURSE_TWO pair_name(COURSE_TWO a) { return {name(a.x), name(a.y)}; }
#define COURSE_BINARY(name, pair_name, formula)                                            \
  COURSE_BOTH COURSE_ONE name(COURSE_ONE a, COURSE_ONE b) { return formula; }              \
  COURSE_BOTH COURSE_TWO pair_name(COURSE_TWO a, COURSE_TWO b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define COURSE_TERNARY(name, pair_name)                                                    \
  COURSE_DEVICE COURSE_TWO pair_name(COURSE_TWO a, COURSE_TWO b, COURSE_TWO c) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }

// Arithmetic
COURSE_BOTH COURSE_ONE __course_saturate(COURSE_ONE a) { return float(a) > 0 ? __builtin_fminf(a, 1) : 0; }
#define COURSE_OPERATOR(name, pair_name, op)                                               \
  COURSE_BINARY(name, pair_name, a op b)                                                   \
  COURSE_BOTH COURSE_TWO operator op(COURSE_TWO a, COURSE_TWO b) { return pair_name(a, b); } \
  COURSE_BOTH COURSE_ONE& operator op##=(COURSE_ONE& a, COURSE_ONE b) { return a = a op b; } \
  COURSE_BOTH COURSE_TWO& operator op##=(COURSE_TWO& a, COURSE_TWO b) { return a = a op b; }
#define COURSE_ARITHMETIC(name, op)                                                        \
  COURSE_OPERATOR(name, name##2, op)                                                       \
  COURSE_BINARY(name##_rn, name##2_rn, __course_unfused(float(a) op float(b)))             \
  COURSE_BINARY(name##_sat, name##2_sat, __course_saturate(a op b))
COURSE_ARITHMETIC(__hadd, +) COURSE_ARITHMETIC(__hsub, -) COURSE_ARITHMETIC(__hmul, *)
COURSE_OPERATOR(__hdiv, __h2div, /)
COURSE_UNARY(COURSE_BOTH, __hneg, __hneg2, -a)
COURSE_UNARY(COURSE_BOTH, __habs, __habs2, __builtin_fabsf(a))
COURSE_BOTH COURSE_TWO operator-(COURSE_TWO a) { return __hneg2(a); }
#define COURSE_STEPS(Number, ...)                                                          \
  COURSE_BOTH Number operator+(Number a) { return a; }                                     \
  COURSE_BOTH Number& operator++(Number& a) { return a += Number(__VA_ARGS__); }           \
  COURSE_BOTH Number& operator--(Number& a) { return a -= Number(__VA_ARGS__); }           \
  COURSE_BOTH Number operator++(Number& a, int) { Number old = a; ++a; return old; }       \
  COURSE_BOTH Number operator--(Number& a, int) { Number old = a; --a; return old; }
COURSE_STEPS(COURSE_ONE, 1.0f) COURSE_STEPS(COURSE_TWO, 1.0f, 1.0f)
COURSE_BINARY(__hmax, __hmax2, __builtin_fmaxf(a, b))
COURSE_BINARY(__hmin, __hmin2, __builtin_fminf(a, b))
COURSE_BINARY(__hmax_nan, __hmax2_nan, __builtin_isunordered(float(a), float(b)) ? a + b : __hmax(a, b))
COURSE_BINARY(__hmin_nan, __hmin2_nan, __builtin_isunordered(float(a), float(b)) ? a + b : __hmin(a, b))
COURSE_DEVICE COURSE_ONE __hfma_sat(COURSE_ONE a, COURSE_ONE b, COURSE_ONE c) { return __course_saturate(__hfma(a, b, c)); }
COURSE_DEVICE COURSE_ONE __hfma_relu(COURSE_ONE a, COURSE_ONE b, COURSE_ONE c) { return __hmax_nan(__hfma(a, b, c), 0.0f); }
COURSE_TERNARY(__hfma, __hfma2) COURSE_TERNARY(__hfma_sat, __hfma2_sat) COURSE_TERNARY(__hfma_relu, __hfma2_relu)
COURSE_DEVICE COURSE_TWO __hcmadd(COURSE_TWO a, COURSE_TWO b, COURSE_TWO c) {  // of complex numbers
  return {__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

// Comparisons. Those that end in u are true where an operand is NaN.
#define COURSE_COMPARISON(test, formula)                                                   \
  COURSE_BOTH bool __h##test(COURSE_ONE first, COURSE_ONE second) { const float a = first, b = second; return formula; } \
  COURSE_BOTH bool __hb##test##2(COURSE_TWO a, COURSE_TWO b) { return __h##test(a.x, b.x) && __h##test(a.y, b.y); }    \
  COURSE_BOTH COURSE_TWO __h##test##2(COURSE_TWO a, COURSE_TWO b) { return {__h##test(a.x, b.x), __h##test(a.y, b.y)}; } \
  COURSE_BOTH unsigned __h##test##2_mask(COURSE_TWO a, COURSE_TWO b) {                     \
    return (__h##test(a.x, b.x) ? 0xFFFF : 0) | (__h##test(a.y, b.y) ? 0xFFFF0000 : 0);    \
  }
#define COURSE_RELATION(test, op)                                                          \
  COURSE_COMPARISON(test, a op b)                                                          \
  COURSE_BOTH bool operator op(COURSE_ONE a, COURSE_ONE b) { return __h##test(a, b); }     \
  COURSE_BOTH bool operator op(COURSE_TWO a, COURSE_TWO b) { return __hb##test##2(a, b); }
COURSE_RELATION(eq, ==) COURSE_RELATION(neu, !=)
COURSE_RELATION(lt, <) COURSE_RELATION(le, <=) COURSE_RELATION(gt, >) COURSE_RELATION(ge, >=)
COURSE_COMPARISON(ne, a < b || a > b) COURSE_COMPARISON(equ, !(a < b || a > b))
COURSE_COMPARISON(ltu, !(a >= b)) COURSE_COMPARISON(leu, !(a > b))
COURSE_COMPARISON(gtu, !(a <= b)) COURSE_COMPARISON(geu, !(a < b))
COURSE_BOTH bool __hisnan(COURSE_ONE a) { return a != a; }
COURSE_BOTH COURSE_TWO __hisnan2(COURSE_TWO a) { return __hneu2(a, a); }
COURSE_BOTH int __hisinf(COURSE_ONE a) { return __builtin_isinf_sign(float(a)); }

// Maths, by way of float
#define COURSE_MATHS(name, formula) COURSE_UNARY(COURSE_DEVICE, h##name, h2##name, formula)
COURSE_MATHS(trunc, truncf(a)) COURSE_MATHS(ceil, ceilf(a)) COURSE_MATHS(floor, floorf(a)) COURSE_MATHS(rint, rintf(a))
COURSE_MATHS(sqrt, sqrtf(a)) COURSE_MATHS(rsqrt, rsqrtf(a)) COURSE_MATHS(rcp, 1 / float(a))
COURSE_MATHS(exp, expf(a)) COURSE_MATHS(exp2, exp2f(a)) COURSE_MATHS(exp10, exp10f(a))
COURSE_MATHS(log, logf(a)) COURSE_MATHS(log2, log2f(a)) COURSE_MATHS(log10, log10f(a))
COURSE_MATHS(sin, sinf(a)) COURSE_MATHS(cos, cosf(a)) COURSE_MATHS(tanh, tanhf(a)) COURSE_MATHS(tanh_approx, tanhf(a))

#undef COURSE_ONE
#undef COURSE_TWO
#undef COURSE_NAMED
