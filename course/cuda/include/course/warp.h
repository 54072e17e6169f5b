// Shuffles, votes and sleep.
#pragma once

COURSE_DEVICE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
COURSE_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
COURSE_DEVICE unsigned __ballot_sync(unsigned mask, int p) { return __nvvm_vote_ballot_sync(mask, p); }
COURSE_DEVICE int __all_sync(unsigned mask, int p) { return __nvvm_vote_all_sync(mask, p); }
COURSE_DEVICE int __any_sync(unsigned mask, int p) { return __nvvm_vote_any_sync(mask, p); }
COURSE_DEVICE int __uni_sync(unsigned mask, int p) { return __nvvm_vote_uni_sync(mask, p); }

// Values match if their bits do.
template <class T> COURSE_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
  static_assert(sizeof value <= 8, "a match compares one number");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return sizeof value > 4 ? __nvvm_match_any_sync_i64(mask, bits) : __nvvm_match_any_sync_i32(mask, bits);
}
template <class T> COURSE_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* same) {
  const unsigned matches = __match_any_sync(mask, value);
  *same = matches == __ballot_sync(mask, true);
  return *same ? matches : 0;
}

// The hardware moves 32 bits at a time.
#define COURSE_SHUFFLE(name, mode, clamp)                                                   \
  template <class T> COURSE_DEVICE T name(unsigned mask, T value, int lane, int width = 32) { \
    int words[2] = {};                                                                      \
    static_assert(sizeof value <= sizeof words, "a shuffle moves one number");              \
    __builtin_memcpy(words, &value, sizeof value);                                          \
    const int control = (32 - width) << 8 | clamp;                                          \
    words[0] = __nvvm_shfl_sync_##mode##_i32(mask, words[0], lane, control);                \
    if (sizeof value > 4) words[1] = __nvvm_shfl_sync_##mode##_i32(mask, words[1], lane, control); \
    __builtin_memcpy(&value, words, sizeof value);                                          \
    return value;                                                                           \
  }
COURSE_SHUFFLE(__shfl_sync, idx, 31)
COURSE_SHUFFLE(__shfl_up_sync, up, 0)
COURSE_SHUFFLE(__shfl_down_sync, down, 31)
COURSE_SHUFFLE(__shfl_xor_sync, bfly, 31)

#define COURSE_REDUCE(name, T, ptx)                                                         \
  COURSE_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {                          \
    asm volatile("redux.sync." #name "." ptx " %0, %0, %1;" : "+r"(value) : "r"(mask));     \
    return value;                                                                           \
  }
COURSE_REDUCE(add, int, "s32") COURSE_REDUCE(min, int, "s32") COURSE_REDUCE(max, int, "s32")
COURSE_REDUCE(add, unsigned, "u32") COURSE_REDUCE(min, unsigned, "u32") COURSE_REDUCE(max, unsigned, "u32")
COURSE_REDUCE(and, unsigned, "b32") COURSE_REDUCE(or, unsigned, "b32") COURSE_REDUCE(xor, unsigned, "b32")

COURSE_DEVICE void __nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" :: "r"(nanoseconds)); }
