// cuRAND in kernels: the XORWOW and Philox generators, with NVIDIA's seeding and so with its numbers.
#pragma once
#include <curand.h>
#include <math.h>

#include "course/library.h"

#define CURAND_KERNEL_H_
#ifdef __CUDACC__
COURSE_UNSEEN_BEGIN
namespace course_random {
// Normal numbers come in pairs, and the second waits here. `unused` leaves no padding, which a copy would read unwritten.
struct Spares {
  int has_float, has_double;
  float spare_float;
  int unused;
  double spare_double;
};
}  // namespace course_random

typedef struct curandStateXORWOW {
  unsigned d, v[5];
  course_random::Spares spares;
} curandStateXORWOW_t, curandState_t, curandState;

typedef struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned used;  // words of `output`
  struct __attribute__((packed, aligned(4))) {
    int has_float, has_double;
    float spare_float;
    double spare_double;
  } spares;
} curandStatePhilox4_32_10_t;

// Marsaglia's XORWOW: a shift register of five words, plus a counter.
namespace course_random {
constexpr unsigned counter_step = 362437;

COURSE_DEVICE void shift(unsigned (&v)[5]) {
  const unsigned oldest = v[0] ^ (v[0] >> 2), newest = v[4] ^ (v[4] << 4) ^ oldest ^ (oldest << 1);
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4], v[4] = newest;
}

// course/cuda/xorwow.py explains these, and makes them. They are by unit, by hexadecimal place and by digit.
enum Unit { numbers, subsequences };
static __device__ const unsigned jumps[2][16][15][5] = {
#include "course/xorwow_jumps.inc"
};

COURSE_DEVICE void jump(curandState* state, Unit unit, unsigned long long distance) {
#pragma unroll 1
  for (int place = 0; distance; place++, distance >>= 4) {
    if (distance % 16 == 0) continue;
    const unsigned* picks = jumps[unit][place][distance % 16 - 1];
    unsigned v[5], sum[5] = {}, words[5];
    for (int k = 0; k < 5; k++) v[k] = state->v[k], words[k] = picks[k];
#pragma unroll 1
    for (unsigned bit = 1; bit; bit <<= 1) {
#pragma unroll
      for (unsigned word : words) {
        const unsigned picked = word & bit ? ~0u : 0;
        for (int k = 0; k < 5; k++) sum[k] ^= v[k] & picked;
        shift(v);
      }
    }
    for (int k = 0; k < 5; k++) state->v[k] = sum[k];
  }
}
}  // namespace course_random

COURSE_DEVICE void skipahead_sequence(unsigned long long count, curandState* state) {
  course_random::jump(state, course_random::subsequences, count);
}
COURSE_DEVICE void skipahead(unsigned long long count, curandState* state) {
  course_random::jump(state, course_random::numbers, count);
  state->d += course_random::counter_step * (unsigned)count;
}
COURSE_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset, curandState* state) {
  const unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49u), high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefddu);
  curandState fresh = {6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}, {}};
  skipahead_sequence(subsequence, &fresh);
  skipahead(offset, &fresh);
  *state = fresh;
}
COURSE_DEVICE unsigned curand(curandState* state) {
  course_random::shift(state->v);
  return state->v[4] + (state->d += course_random::counter_step);
}

// Philox, of Salmon and others: four words at a time, by scrambling a 128-bit counter with the seed as its key.
namespace course_random {
using Philox = curandStatePhilox4_32_10_t;

COURSE_DEVICE unsigned long long joined(unsigned low, unsigned high) { return (unsigned long long)high << 32 | low; }

COURSE_DEVICE void count_on(Philox* state, unsigned long long blocks, unsigned long long subsequences) {
  const unsigned long long low = joined(state->ctr.x, state->ctr.y) + blocks;
  const unsigned long long high = joined(state->ctr.z, state->ctr.w) + subsequences + (low < blocks);
  uint4 x = state->ctr = make_uint4(low, low >> 32, high, high >> 32);
  uint2 key = state->key;
  for (int round = 0; round < 10; round++, key.x += 0x9E3779B9, key.y += 0xBB67AE85) {
    const unsigned long long a = 0xD2511F53ull * x.x, b = 0xCD9E8D57ull * x.z;
    x = make_uint4((b >> 32) ^ x.y ^ key.x, b, (a >> 32) ^ x.w ^ key.y, a);
  }
  state->output = x;
}
}  // namespace course_random

COURSE_DEVICE void skipahead_sequence(unsigned long long count, course_random::Philox* state) { course_random::count_on(state, 0, count); }
COURSE_DEVICE void skipahead(unsigned long long count, course_random::Philox* state) {
  const unsigned words = state->used + count % 4;
  state->used = words % 4;
  course_random::count_on(state, count / 4 + words / 4, 0);
}
COURSE_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset, course_random::Philox* state) {
  *state = {{}, {}, make_uint2(seed, seed >> 32), unsigned(offset % 4), {}};
  course_random::count_on(state, offset / 4, subsequence);
}
COURSE_DEVICE unsigned curand(course_random::Philox* state) {
  const uint4 words = state->output;
  const unsigned used = state->used;
  state->used = (used + 1) % 4;
  if (used == 3) course_random::count_on(state, 1, 0);
  return used == 0 ? words.x : used == 1 ? words.y : used == 2 ? words.z : words.w;
}
COURSE_DEVICE uint4 curand4(course_random::Philox* state) {
  uint4 words = state->output;
  course_random::count_on(state, 1, 0);
  uint4 next = state->output;
  for (unsigned i = 0; i < state->used; i++) {
    words = make_uint4(words.y, words.z, words.w, next.x);
    next = make_uint4(next.y, next.z, next.w, 0);
  }
  return words;
}

// From words to numbers. A uniform one is never 0, and may be 1.
namespace course_random {
COURSE_DEVICE float fraction(unsigned word, float whole = 1) { return word * (whole * 0x1p-32f) + whole * 0x1p-33f; }
COURSE_DEVICE double fine_fraction(unsigned low, unsigned high) { return (low ^ (unsigned long long)high << 21) * 0x1p-53 + 0x1p-54; }

// Box and Muller's transform.
COURSE_DEVICE float2 normals(unsigned first, unsigned second) {
  const float radius = sqrtf(-2 * logf(fraction(first))), angle = fraction(second, 6.2831855f);
  return {radius * __sinf(angle), radius * __cosf(angle)};
}
COURSE_DEVICE double2 normals(uint4 words) {
  const double radius = sqrt(-2 * log(fine_fraction(words.x, words.y))), angle = 6.283185307179586 * fine_fraction(words.z, words.w);
  return {radius * sin(angle), radius * cos(angle)};
}

COURSE_DEVICE uint4 four_words(curandState* state) { return {curand(state), curand(state), curand(state), curand(state)}; }
COURSE_DEVICE uint4 four_words(Philox* state) { return curand4(state); }
enum Spare { none, normal, log_normal };
}  // namespace course_random

#define COURSE_ANY_STATE template <class State, class = decltype(curand((State*)nullptr))> COURSE_DEVICE
COURSE_ANY_STATE float curand_uniform(State* state) { return course_random::fraction(curand(state)); }
COURSE_DEVICE double curand_uniform_double(curandState* state) {
  const unsigned low = curand(state);
  return course_random::fine_fraction(low, curand(state));
}
COURSE_DEVICE double curand_uniform_double(course_random::Philox* state) { return (curand(state) + 1.0) * 0x1p-32; }

COURSE_ANY_STATE float2 curand_normal2(State* state) {
  const unsigned first = curand(state);
  return course_random::normals(first, curand(state));
}
COURSE_ANY_STATE double2 curand_normal2_double(State* state) { return course_random::normals(course_random::four_words(state)); }

#define COURSE_ONE_OF_A_PAIR(T, kind, make_pair)                \
  auto& spares = state->spares;                                 \
  if (spares.has_##T == course_random::kind) {                  \
    spares.has_##T = course_random::none;                       \
    return spares.spare_##T;                                    \
  }                                                             \
  const T##2 pair = make_pair;                                  \
  spares.has_##T = course_random::kind;                         \
  spares.spare_##T = pair.y;                                    \
  return pair.x;
#define COURSE_NORMALS(T, suffix)                                                                                      \
  COURSE_ANY_STATE T##2 curand_log_normal2##suffix(State* state, T mean, T stddev) {                                   \
    const T##2 pair = curand_normal2##suffix(state);                                                                   \
    return {exp(mean + stddev * pair.x), exp(mean + stddev * pair.y)};                                                 \
  }                                                                                                                    \
  COURSE_ANY_STATE T curand_normal##suffix(State* state) { COURSE_ONE_OF_A_PAIR(T, normal, curand_normal2##suffix(state)) } \
  COURSE_ANY_STATE T curand_log_normal##suffix(State* state, T mean, T stddev) {                                       \
    COURSE_ONE_OF_A_PAIR(T, log_normal, curand_log_normal2##suffix(state, mean, stddev))                               \
  }
COURSE_NORMALS(float, )
COURSE_NORMALS(double, _double)

COURSE_DEVICE float4 curand_uniform4(course_random::Philox* state) {
  using course_random::fraction;
  const uint4 words = curand4(state);
  return {fraction(words.x), fraction(words.y), fraction(words.z), fraction(words.w)};
}
COURSE_DEVICE double2 curand_uniform2_double(course_random::Philox* state) {
  const uint4 words = curand4(state);
  return {course_random::fine_fraction(words.x, words.y), course_random::fine_fraction(words.z, words.w)};
}
COURSE_DEVICE float4 curand_normal4(course_random::Philox* state) {
  const uint4 words = curand4(state);
  const float2 first = course_random::normals(words.x, words.y), second = course_random::normals(words.z, words.w);
  return {first.x, first.y, second.x, second.y};
}
COURSE_UNSEEN_END
#endif
