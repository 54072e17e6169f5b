// WMMA: a whole warp loads, multiplies and stores small matrices. Each function is one PTX instruction.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };

// Each type of element: its name in PTX, the type that holds it, and the type of its sums.
template <class Element> struct __course_element { typedef Element held; };
#define COURSE_ELEMENT(Element, name, Held, Added)         \
  template <> struct __course_element<Element> {           \
    static constexpr const char* ptx = name;               \
    typedef Held held;                                     \
    typedef Added added;                                   \
  };
COURSE_ELEMENT(__half, ".f16", __half, float)
COURSE_ELEMENT(__nv_bfloat16, ".bf16", __nv_bfloat16, float)
COURSE_ELEMENT(precision::tf32, ".tf32", float, float)
COURSE_ELEMENT(signed char, ".s8", signed char, int)
COURSE_ELEMENT(unsigned char, ".u8", unsigned char, int)
COURSE_ELEMENT(double, ".f64", double, double)
COURSE_ELEMENT(float, ".f32", float, void)
COURSE_ELEMENT(int, ".s32", int, void)

template <class Use, int m, int n, int k, class Element, class Layout = void>
class __align__(8) fragment {
  template <class Other> static constexpr bool is = __is_same(Element, Other);
  static constexpr bool is_sums = __is_same(Use, accumulator);
  static constexpr bool is_usual = k == 16 && m * n == 256 && m >= 8 && n >= 8;
  static constexpr bool is_for_tf32 = m == 16 && n == 16 && k == 8, is_for_double = m == 8 && n == 8 && k == 4;
  static_assert(is_usual || is_for_tf32 || is_for_double,
                "the shape of a fragment is 16, 16, 16 or 32, 8, 16 or 8, 32, 16; for tf32 16, 16, 8; for double 8, 8, 4");
  static_assert(is_sums || (is_for_double ? is<double> : is_for_tf32 ? is<precision::tf32>
                            : is<__half> || is<__nv_bfloat16> || is<signed char> || is<unsigned char>),
                "matrix_a and matrix_b hold half, __nv_bfloat16, signed char or unsigned char; "
                "precision::tf32 in the shape 16, 16, 8; or double in the shape 8, 8, 4");
  static_assert(!is_sums || (is_for_double ? is<double> : is<float> || (is_usual && (is<__half> || is<int>))),
                "an accumulator holds float, half or int; float in the shape 16, 16, 8; or double in the shape 8, 8, 4");
  static_assert(is_sums ? __is_same(Layout, void) : __is_same(Layout, row_major) || __is_same(Layout, col_major),
                "matrix_a and matrix_b need row_major or col_major, and an accumulator takes neither");
  static constexpr int in_matrix = is_sums ? m * n : __is_same(Use, matrix_a) ? m * k : k * n;

 public:
  // A factor of halves always has 16 elements, of which some may be repeats.
  enum { num_elements = is<__half> && !is_sums ? 16 : in_matrix / warpSize };
  enum { num_storage_elements = num_elements };
  typedef Element element_type;
  typedef typename __course_element<Element>::held storage_element_type;
  storage_element_type x[num_elements];
};

// The text of an instruction, which is put together while compiling.
struct __course_ptx {
  char letters[400] = {};
  size_t length = 0;
  constexpr const char* data() const { return letters; }
  constexpr size_t size() const { return length; }
  constexpr __course_ptx operator+(const char* more) const {
    __course_ptx longer = *this;
    while (*more) longer.letters[longer.length++] = *more++;
    return longer;
  }
  constexpr __course_ptx operator+(int number) const {
    const char digits[] = {char('0' + number / 10), char('0' + number % 10), 0};
    return *this + (number < 10 ? digits + 1 : digits);
  }
  constexpr __course_ptx shape(int m, int n, int k) const { return *this + ".m" + m + "n" + n + "k" + k; }
  constexpr __course_ptx list(int first, int count) const {
    __course_ptx longer = *this + " {%" + first;
    for (int next = first + 1; next < first + count; next++) longer = longer + ", %" + next;
    return longer + "}";
  }
};
template <class Layout> constexpr const char* __course_layout = __is_same(Layout, row_major) ? ".row" : ".col";

template <bool is_wide> struct __course_word { typedef unsigned type; };
template <> struct __course_word<true> { typedef unsigned long long type; };

// A fragment's bytes as registers. An instruction is given eight, and names those that it needs.
template <class Fragment> struct __course_registers {
  typedef typename Fragment::storage_element_type Held;
  static constexpr bool are_wide = sizeof(Held) == 8;
  static constexpr __course_ptx in = __course_ptx() + (are_wide ? "l" : "r"), out = __course_ptx() + (are_wide ? "=l" : "=r");
  typename __course_word<are_wide>::type words[8] = {};
  static constexpr int bytes = Fragment::num_elements * sizeof(Held), count = bytes / sizeof words[0];
  __course_registers() = default;
  COURSE_DEVICE __course_registers(const Fragment& from) { __builtin_memcpy(words, from.x, bytes); }
  COURSE_DEVICE void copy_to(Fragment& to) const { __builtin_memcpy(to.x, words, bytes); }
};
#define COURSE_EIGHT(way, registers)                                                              \
  (registers.way)(registers.words[0]), (registers.way)(registers.words[1]), (registers.way)(registers.words[2]), \
  (registers.way)(registers.words[3]), (registers.way)(registers.words[4]), (registers.way)(registers.words[5]), \
  (registers.way)(registers.words[6]), (registers.way)(registers.words[7])

// A load that is known to be from shared memory is faster, and needs more alignment. nvcc says so for these.
template <class Element> constexpr bool __course_names_space = __is_same(Element, __half) || sizeof(typename __course_element<Element>::held) == 1;

template <class Order, bool is_shared, class Use, int m, int n, int k, class Element, class Layout>
COURSE_DEVICE void __course_load(fragment<Use, m, n, k, Element, Layout>& to, const void* from, unsigned ldm) {
  __course_registers<fragment<Use, m, n, k, Element, Layout>> loaded;
  constexpr const char* matrix = __is_same(Use, matrix_a) ? "a" : __is_same(Use, matrix_b) ? "b" : "c";
  constexpr auto name = (__course_ptx() + "wmma.load." + matrix + ".sync.aligned" + __course_layout<Order>).shape(m, n, k);
  const size_t address = is_shared ? __cvta_generic_to_shared(from) : (size_t)from;
  asm volatile(((name + (is_shared ? ".shared" : "") + __course_element<Element>::ptx).list(0, loaded.count) + ", [%8], %9;")
               : COURSE_EIGHT(out, loaded) : "l"(address), "r"(ldm) : "memory");
  loaded.copy_to(to);
}

template <class Order, int m, int n, int k, class Element>
COURSE_DEVICE void __course_store(void* to, const fragment<accumulator, m, n, k, Element>& from, unsigned ldm) {
  __course_registers<fragment<accumulator, m, n, k, Element>> stored(from);
  constexpr auto name = (__course_ptx() + "wmma.store.d.sync.aligned" + __course_layout<Order>).shape(m, n, k);
  asm volatile(((name + __course_element<Element>::ptx + " [%8],").list(0, stored.count) + ", %9;")
               :: COURSE_EIGHT(in, stored), "l"(to), "r"(ldm) : "memory");
}

template <bool saturates, int m, int n, int k, class Result, class Element, class LeftLayout, class RightLayout, class Addend>
COURSE_DEVICE void __course_multiply(fragment<accumulator, m, n, k, Result>& d,
                                     const fragment<matrix_a, m, n, k, Element, LeftLayout>& a,
                                     const fragment<matrix_b, m, n, k, Element, RightLayout>& b,
                                     const fragment<accumulator, m, n, k, Addend>& c) {
  __course_registers<fragment<accumulator, m, n, k, Result>> result;
  __course_registers<fragment<matrix_a, m, n, k, Element, LeftLayout>> left(a);
  __course_registers<fragment<matrix_b, m, n, k, Element, RightLayout>> right(b);
  __course_registers<fragment<accumulator, m, n, k, Addend>> addend(c);
  constexpr const char* factor = __is_same(Element, __half) ? "" : __course_element<Element>::ptx;
  constexpr auto start = __course_ptx() + "wmma.mma.sync.aligned" + __course_layout<LeftLayout> + __course_layout<RightLayout>;
  constexpr auto name = start.shape(m, n, k) + __course_element<Result>::ptx + factor + factor
                        + __course_element<Addend>::ptx + (saturates ? ".satfinite" : "");
  constexpr auto with_factors = ((name.list(0, result.count) + ",").list(8, left.count) + ",").list(16, right.count);
  asm volatile(((with_factors + ",").list(24, addend.count) + ";")
               : COURSE_EIGHT(out, result) : COURSE_EIGHT(in, left), COURSE_EIGHT(in, right), COURSE_EIGHT(in, addend));
  result.copy_to(d);
}

template <class Use, int m, int n, int k, class Element, class Layout>
COURSE_DEVICE void fill_fragment(fragment<Use, m, n, k, Element, Layout>& to, const typename __course_element<Element>::held& value) {
#pragma unroll
  for (int index = 0; index < to.num_elements; index++) to.x[index] = value;
}

template <class Use, int m, int n, int k, class Element, class Layout>
COURSE_DEVICE void load_matrix_sync(fragment<Use, m, n, k, Element, Layout>& to,
                                    const typename __course_element<Element>::held* from, unsigned ldm) {
  static_assert(!__is_same(Use, accumulator), "loading an accumulator needs a last argument: mem_row_major or mem_col_major");
  if (__course_names_space<Element> && __isShared(from)) __course_load<Layout, true>(to, from, ldm);
  else __course_load<Layout, false>(to, from, ldm);
}

template <int m, int n, int k, class Element>
COURSE_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, Element>& to,
                                    const typename __course_element<Element>::held* from, unsigned ldm, layout_t layout) {
  if (layout == mem_row_major) __course_load<row_major, false>(to, from, ldm);
  else __course_load<col_major, false>(to, from, ldm);
}

template <int m, int n, int k, class Element>
COURSE_DEVICE void store_matrix_sync(typename __course_element<Element>::held* to,
                                     const fragment<accumulator, m, n, k, Element>& from, unsigned ldm, layout_t layout) {
  if (layout == mem_row_major) __course_store<row_major>(to, from, ldm);
  else __course_store<col_major>(to, from, ldm);
}

template <int m, int n, int k, class Result, class Element, class LeftLayout, class RightLayout, class Addend>
COURSE_DEVICE void mma_sync(fragment<accumulator, m, n, k, Result>& d,
                            const fragment<matrix_a, m, n, k, Element, LeftLayout>& a,
                            const fragment<matrix_b, m, n, k, Element, RightLayout>& b,
                            const fragment<accumulator, m, n, k, Addend>& c) {
  typedef typename __course_element<Element>::added Added;
  constexpr bool of_halves = __is_same(Element, __half);
  static_assert((__is_same(Result, Added) || (of_halves && __is_same(Result, __half))) &&
                (__is_same(Addend, Added) || (of_halves && __is_same(Addend, __half))),
                "the accumulator must hold int for factors of 8 bits, and otherwise float; only for half may it hold half");
  __course_multiply<false>(d, a, b, c);
}

// Sums of integers may be made to stop at the ends of their range.
template <int m, int n, int k, class Element, class LeftLayout, class RightLayout>
COURSE_DEVICE void mma_sync(fragment<accumulator, m, n, k, int>& d,
                            const fragment<matrix_a, m, n, k, Element, LeftLayout>& a,
                            const fragment<matrix_b, m, n, k, Element, RightLayout>& b,
                            const fragment<accumulator, m, n, k, int>& c, bool saturates) {
  if (saturates) __course_multiply<true>(d, a, b, c);
  else mma_sync(d, a, b, c);
}

COURSE_DEVICE float __float_to_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

}  // namespace wmma
}  // namespace nvcuda
