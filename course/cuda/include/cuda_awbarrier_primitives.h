// A barrier in shared memory, at which arriving and waiting are separate steps.
// When the expected number have arrived, its phase ends and the next begins.
#pragma once

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

COURSE_BOTH constexpr uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }

#if __CUDA_ARCH__ >= 800
COURSE_DEVICE void __mbarrier_init(__mbarrier_t* barrier, uint32_t expected) {
  asm volatile("mbarrier.init.b64 [%0], %1;" :: "l"(barrier), "r"(expected) : "memory");
}
COURSE_DEVICE void __mbarrier_inval(__mbarrier_t* barrier) {
  asm volatile("mbarrier.inval.b64 [%0];" :: "l"(barrier) : "memory");
}
COURSE_DEVICE __mbarrier_token_t __course_arrive(__mbarrier_t* barrier, bool drops) {
  __mbarrier_token_t token;
  if (drops) asm volatile("mbarrier.arrive_drop.b64 %0, [%1];" : "=l"(token) : "l"(barrier) : "memory");
  else asm volatile("mbarrier.arrive.b64 %0, [%1];" : "=l"(token) : "l"(barrier) : "memory");
  return token;
}
COURSE_DEVICE bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
  int has_ended;
  asm volatile("{ .reg .pred ended; mbarrier.test_wait.b64 ended, [%1], %2; selp.b32 %0, 1, 0, ended; }"
               : "=r"(has_ended) : "l"(barrier), "l"(token) : "memory");
  return has_ended;
}
COURSE_DEVICE bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
  int has_ended;
  asm volatile("{ .reg .pred ended; mbarrier.test_wait.parity.b64 ended, [%1], %2; selp.b32 %0, 1, 0, ended; }"
               : "=r"(has_ended) : "l"(barrier), "r"((int)parity) : "memory");
  return has_ended;
}
#else  // Older cards use atomics. From the top: the phase's parity, 31 bits expected, and 32 still to come.
COURSE_DEVICE void __mbarrier_init(__mbarrier_t* barrier, uint32_t expected) { *barrier = (uint64_t)expected << 32 | expected; }
COURSE_DEVICE void __mbarrier_inval(__mbarrier_t*) {}
COURSE_DEVICE __mbarrier_token_t __course_arrive(__mbarrier_t* barrier, bool drops) {
  const unsigned long long change = (unsigned long long)drops << 32 | 1, parity = 1ull << 63;
  __threadfence_block();
  const unsigned long long after = atomicAdd((unsigned long long*)barrier, -change) - change;
  if ((uint32_t)after == 0) atomicAdd((unsigned long long*)barrier, parity + ((after & ~parity) >> 32));
  return after;
}
COURSE_DEVICE bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
  const bool has_ended = *(volatile __mbarrier_t*)barrier >> 63 != parity;
  __threadfence_block();
  return has_ended;
}
COURSE_DEVICE bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
  return __mbarrier_test_wait_parity(barrier, token >> 63);
}
#endif

COURSE_DEVICE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) { return __course_arrive(barrier, false); }
COURSE_DEVICE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) { return __course_arrive(barrier, true); }
