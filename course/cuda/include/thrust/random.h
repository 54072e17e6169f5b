// Thrust's random numbers: the same engines and sequences, on the host and in kernels.
#pragma once
#include <math.h>
#include <stdint.h>

#include "course/library.h"

COURSE_BOTH_BEGIN
namespace thrust {
namespace random {
template <class Word, Word a, Word c, Word m> class linear_congruential_engine {
  static_assert(sizeof(Word) <= 4 || m <= 1ull << 32, "the course supports only a modulus of up to 2^32, or of 0");
  Word state;

  // A modulus of 0 stands for one more than the largest Word.
  static Word reduced(uint64_t x) { return m ? x % (m ? m : 1) : x; }

 public:
  using result_type = Word;
  static constexpr Word multiplier = a, increment = c, modulus = m, min = c ? 0 : 1, max = m - 1u, default_seed = 1;
  explicit linear_congruential_engine(Word value = default_seed) { seed(value); }
  void seed(Word value = default_seed) { state = reduced(value) || reduced(c) ? reduced(value) : 1; }
  Word operator()() { return state = reduced(uint64_t(a) * state + c); }
  // Two steps of x -> factor x + term are one step of the same form.
  void discard(unsigned long long steps) {
    for (uint64_t factor = a, term = c; steps; steps >>= 1) {
      if (steps & 1) state = reduced(factor * state + term);
      term = reduced(factor * term + term);
      factor = reduced(factor * factor);
    }
  }
};
using minstd_rand0 = linear_congruential_engine<uint32_t, 16807, 0, 2147483647>;
using minstd_rand = linear_congruential_engine<uint32_t, 48271, 0, 2147483647>;
using default_random_engine = minstd_rand;

// L'Ecuyer's combination of three shift registers.
class taus88 {
  uint32_t x, y, z;
  template <int length, int tap, int shift> static uint32_t step(uint32_t& word) {
    const uint32_t fed_back = ((word << tap) ^ word) >> (length - shift);
    return word = ((word & (~0u << (32 - length))) << shift) ^ fed_back;
  }

 public:
  using result_type = uint32_t;
  static constexpr uint32_t min = 0, max = ~0u;
  explicit taus88(uint32_t value = 341) { seed(value); }
  void seed(uint32_t value = 341) { x = y = z = value; }
  uint32_t operator()() { return step<31, 13, 12>(x) ^ step<29, 2, 4>(y) ^ step<28, 3, 17>(z); }
  void discard(unsigned long long steps) { while (steps--) (*this)(); }
};

template <class Real = double> class uniform_real_distribution {
  Real low, high;

 public:
  using result_type = Real;
  explicit uniform_real_distribution(Real low = 0, Real high = 1) : low(low), high(high) {}
  Real a() const { return low; }
  Real b() const { return high; }
  void reset() {}
  template <class Engine> Real operator()(Engine& engine) {
    const Real fraction = Real(engine() - Engine::min) / (1 + Real(Engine::max - Engine::min));
    return fraction * (high - low) + low;
  }
};

template <class Integer = int> class uniform_int_distribution {
  Integer low, high;
  static constexpr Integer largest = Integer(-1) > 0 ? Integer(-1) : Integer(~0ull >> (65 - 8 * sizeof(Integer)));

 public:
  using result_type = Integer;
  explicit uniform_int_distribution(Integer low = 0, Integer high = largest) : low(low), high(high) {}
  Integer a() const { return low; }
  Integer b() const { return high; }
  void reset() {}
  // Like Thrust's, it rounds towards zero, so a negative `low` all but never comes up.
  template <class Engine> Integer operator()(Engine& engine) { return uniform_real_distribution<double>(low, high + 1.0)(engine); }
};

template <class Real = double> class normal_distribution {
  Real centre, spread;

  // The x with erfc(x) = p, for p up to 1, by Newton's method on the logarithm. The host has no erfcinv.
  static double inverse_of_erfc(double p) {
    constexpr double half_root_pi = 0.886226925452758014;
    double x = ::sqrt(-::log(p));
#pragma unroll 1
    for (int round = 0; round < 6; round++) {
      const double tail = ::erfc(x);
      x += ::log(tail / p) * tail * ::exp(x * x) * half_root_pi;
    }
    return x;
  }

 public:
  using result_type = Real;
  explicit normal_distribution(Real mean = 0, Real stddev = 1) : centre(mean), spread(stddev) {}
  Real mean() const { return centre; }
  Real stddev() const { return spread; }
  void reset() {}
  // One draw picks a share of the area under the curve, counted from the nearer tail.
  template <class Engine> Real operator()(Engine& engine) {
    constexpr auto range = Engine::max - Engine::min;
    constexpr Real unit = 1.0 / range, root_two = 1.41421356237309505;
    const auto draw = engine() - Engine::min;
    const bool is_above = draw > range / 2;
    const Real share = (is_above ? range - draw : draw) * unit + unit / 2;
    return centre + spread * (is_above ? root_two : -root_two) * Real(inverse_of_erfc(2 * share));
  }
};
}  // namespace random
using namespace random;
}  // namespace thrust
COURSE_BOTH_END
