// Conversions that half and bfloat16 share, on the host and the device.
#pragma once

enum __course_rounding { __course_rn, __course_rz, __course_rd, __course_ru };

// A float that rounds to 16 bits just as `x` would. If it is inexact its last bit is odd, so it is never a tie.
template <class CourseNumber> COURSE_BOTH float __course_to_odd(CourseNumber x) {
  if constexpr (__is_same(CourseNumber, float) || sizeof x <= 2) return x;
  if constexpr (__is_integral(CourseNumber) && sizeof x == 8) {
    const CourseNumber spare = 0x7FF;  // the bits that a double may lack
    if ((x > 0x1p52 || x < -0x1p52) && (x & spare)) x = (x & ~spare) | (spare + 1);
  }
  const double exact = x;
  const float nearest = exact;
  unsigned bits = __builtin_bit_cast(unsigned, nearest);
  if (bits % 2 == 0 && __builtin_islessgreater(nearest, exact)) bits += __builtin_fabs(nearest) < __builtin_fabs(exact) ? 1 : -1;
  return __builtin_bit_cast(float, bits);
}

// The nearest number, or its neighbour if that is on the wrong side.
template <class CourseNarrow, class CourseNumber> COURSE_BOTH CourseNarrow __course_round(CourseNumber x, __course_rounding mode) {
  const CourseNarrow nearest = x;
  if (mode == __course_rn) return nearest;
  const float exact = __course_to_odd(x), got = nearest;
  const bool goes_outwards = mode == (exact < 0 ? __course_rd : __course_ru);
  unsigned short bits = __builtin_bit_cast(unsigned short, nearest);
  if (goes_outwards && __builtin_fabsf(got) < __builtin_fabsf(exact)) bits++;
  if (!goes_outwards && __builtin_fabsf(got) > __builtin_fabsf(exact)) bits--;
  return __builtin_bit_cast(CourseNarrow, bits);
}

// As on a GPU, it stops at the ends of the range, and a NaN gives 0 or, in 64 bits, the top bit alone.
template <class CourseInteger> COURSE_BOTH CourseInteger __course_to_integer(float x, __course_rounding mode) {
  if constexpr (__is_same(CourseInteger, bool)) return x != 0;
  constexpr unsigned long long top_bit = 1ull << (8 * sizeof(CourseInteger) - 1);
  constexpr CourseInteger lowest = __is_signed(CourseInteger) ? top_bit : 0, highest = ~lowest;
  if (x != x) return sizeof(CourseInteger) == 8 ? top_bit : 0;
  const float whole = mode == __course_rn ? __builtin_rintf(x) : mode == __course_rd ? __builtin_floorf(x)
                      : mode == __course_ru ? __builtin_ceilf(x) : x;
  return whole <= lowest ? lowest : whole >= highest ? highest : (CourseInteger)whole;
}

// The compiler cannot see through this, so it cannot fuse what comes before with what comes after.
COURSE_BOTH float __course_unfused(float x) {
#ifdef __CUDA_ARCH__
  asm("" : "+f"(x));
#endif
  return x;
}

// The members that each 16-bit type has beyond its conversions from numbers and to float.
#define COURSE_NARROW_MEMBERS(Narrow)                                                                          \
  Narrow() = default;                                                                                          \
  COURSE_BOTH constexpr Narrow(Narrow##_raw raw) : value(__builtin_bit_cast(decltype(value), raw.x)) {}        \
  COURSE_BOTH operator Narrow##_raw() const { return {__builtin_bit_cast(unsigned short, value)}; }            \
  COURSE_BOTH operator Narrow##_raw() const volatile { return {__builtin_bit_cast(unsigned short, (decltype(value))value)}; } \
  template <class = void> COURSE_BOTH void operator=(Narrow##_raw raw) volatile { value = Narrow(raw).value; } \
  template <class CourseInteger, int (*)[__is_integral(CourseInteger) ? 1 : -1] = nullptr>                     \
  COURSE_BOTH explicit operator CourseInteger() const { return __course_to_integer<CourseInteger>(*this, __course_rz); }

#define COURSE_PAIR(Pair, Narrow)                                                                              \
  struct __align__(4) Pair##_raw { unsigned short x, y; };                                                     \
  struct __align__(4) Pair {                                                                                   \
    Narrow x, y;                                                                                               \
    Pair() = default;                                                                                          \
    COURSE_BOTH constexpr Pair(Narrow x, Narrow y) : x(x), y(y) {}                                             \
    COURSE_BOTH Pair(Pair##_raw raw) : x(Narrow##_raw{raw.x}), y(Narrow##_raw{raw.y}) {}                       \
    COURSE_BOTH operator Pair##_raw() const { return {Narrow##_raw(x).x, Narrow##_raw(y).x}; }                 \
  };
