// Integer intrinsics that treat a word as two numbers of 16 bits, or four of 8.
#pragma once

#define COURSE_DOTS(T, ptx, Bytes, Shorts)                                                  \
  COURSE_PTX3(T, __dp4a, "dp4a." ptx "." ptx, "r")                                          \
  COURSE_DEVICE T __dp4a(Bytes a, Bytes b, T c) { return __dp4a(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), c); } \
  COURSE_DEVICE T __dp2a_lo(Shorts a, Bytes b, T c) { return unsigned(c) + a.x * b.x + a.y * b.y; } \
  COURSE_DEVICE T __dp2a_hi(Shorts a, Bytes b, T c) { return unsigned(c) + a.x * b.z + a.y * b.w; } \
  COURSE_DEVICE T __dp2a_lo(T a, T b, T c) { return __dp2a_lo(__builtin_bit_cast(Shorts, a), __builtin_bit_cast(Bytes, b), c); } \
  COURSE_DEVICE T __dp2a_hi(T a, T b, T c) { return __dp2a_hi(__builtin_bit_cast(Shorts, a), __builtin_bit_cast(Bytes, b), c); }
COURSE_DOTS(int, "s32", char4, short2)
COURSE_DOTS(unsigned, "u32", uchar4, ushort2)

enum class __course_packed {
  add, sub, add_saturated, sub_saturated, distance, distance_saturated, total_distance, average, average_down, max, min,
  eq, ne, lt, le, gt, ge
};

// A comparison gives `yes` where it holds.
template <class Part> COURSE_DEVICE unsigned __course_each(__course_packed what, unsigned first, unsigned second, int yes) {
  constexpr int bits = 8 * sizeof(Part), mask = (1 << bits) - 1;
  constexpr int lowest = __is_signed(Part) ? -(1 << (bits - 1)) : 0, highest = lowest + mask;
  unsigned result = 0;
#pragma unroll
  for (int shift = 0; shift < 32; shift += bits) {
    const int a = Part(first >> shift), b = Part(second >> shift), distance = a < b ? b - a : a - b;
    int part = 0;
    switch (what) {
      case __course_packed::add: part = a + b; break;
      case __course_packed::sub: part = a - b; break;
      case __course_packed::add_saturated: part = max(lowest, min(a + b, highest)); break;
      case __course_packed::sub_saturated: part = max(lowest, min(a - b, highest)); break;
      case __course_packed::distance: part = distance; break;
      case __course_packed::distance_saturated: part = min(distance, highest); break;
      case __course_packed::total_distance: result += distance; break;
      case __course_packed::average: part = (a + b + (a + b >= 0)) >> 1; break;  // ties go away from zero
      case __course_packed::average_down: part = (a + b) >> 1; break;
      case __course_packed::max: part = max(a, b); break;
      case __course_packed::min: part = min(a, b); break;
      case __course_packed::eq: part = a == b ? yes : 0; break;
      case __course_packed::ne: part = a != b ? yes : 0; break;
      case __course_packed::lt: part = a < b ? yes : 0; break;
      case __course_packed::le: part = a <= b ? yes : 0; break;
      case __course_packed::gt: part = a > b ? yes : 0; break;
      case __course_packed::ge: part = a >= b ? yes : 0; break;
    }
    result |= unsigned(part & mask) << shift;
  }
  return result;
}

#define COURSE_PACKED(name, Part, what, yes) \
  COURSE_DEVICE unsigned __v##name(unsigned a, unsigned b) { return __course_each<Part>(__course_packed::what, a, b, yes); }
#define COURSE_PACKED_TEST(name, Part, what) COURSE_PACKED(cmp##name, Part, what, -1) COURSE_PACKED(set##name, Part, what, 1)
#define COURSE_PACKED_WITH_SIGN(sign, n, Part)                                                                \
  COURSE_PACKED(add##sign##s##n, Part, add_saturated, 0) COURSE_PACKED(sub##sign##s##n, Part, sub_saturated, 0) \
  COURSE_PACKED(absdiff##sign##n, Part, distance, 0) COURSE_PACKED(sad##sign##n, Part, total_distance, 0)     \
  COURSE_PACKED(max##sign##n, Part, max, 0) COURSE_PACKED(min##sign##n, Part, min, 0)                         \
  COURSE_PACKED(avg##sign##n, Part, average, 0)                                                               \
  COURSE_PACKED_TEST(lt##sign##n, Part, lt) COURSE_PACKED_TEST(le##sign##n, Part, le)                         \
  COURSE_PACKED_TEST(gt##sign##n, Part, gt) COURSE_PACKED_TEST(ge##sign##n, Part, ge)
#define COURSE_PACKED_ALL(n, Signed, Unsigned)                                                                \
  COURSE_PACKED_WITH_SIGN(s, n, Signed) COURSE_PACKED_WITH_SIGN(u, n, Unsigned)                               \
  COURSE_PACKED(add##n, Signed, add, 0) COURSE_PACKED(sub##n, Signed, sub, 0)                                 \
  COURSE_PACKED(haddu##n, Unsigned, average_down, 0)                                                          \
  COURSE_PACKED_TEST(eq##n, Signed, eq) COURSE_PACKED_TEST(ne##n, Signed, ne)                                 \
  COURSE_DEVICE unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                                    \
  COURSE_DEVICE unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                                \
  COURSE_DEVICE unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(0, a); }                               \
  COURSE_DEVICE unsigned __vabsss##n(unsigned a) { return __course_each<Signed>(__course_packed::distance_saturated, 0, a, 0); }
COURSE_PACKED_ALL(2, short, unsigned short)
COURSE_PACKED_ALL(4, signed char, unsigned char)
