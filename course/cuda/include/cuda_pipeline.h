// Copies from global to shared memory that run in the background.
#pragma once
#include <cuda_awbarrier_primitives.h>

#if __CUDA_ARCH__ >= 800
#define COURSE_COPY_ASYNC(bytes)                                                                  \
  if (size == bytes)                                                                              \
    asm volatile("cp.async.ca.shared.global [%0], [%1], " #bytes ", %2;"                          \
                 :: "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from), "r"((int)(size - zeros)) : "memory")
COURSE_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  COURSE_COPY_ASYNC(4);
  else COURSE_COPY_ASYNC(8);
  else COURSE_COPY_ASYNC(16);
  else __assertfail("size == 4 || size == 8 || size == 16", "", 0, "", 1);
}
COURSE_DEVICE void __pipeline_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

#define COURSE_WAIT(groups) asm volatile("cp.async.wait_group " #groups ";" ::: "memory")
#define COURSE_WAIT_IF(groups) if (pending == groups) COURSE_WAIT(groups); else
COURSE_DEVICE void __pipeline_wait_prior(size_t pending) {
  COURSE_WAIT_IF(0) COURSE_WAIT_IF(1) COURSE_WAIT_IF(2) COURSE_WAIT_IF(3)
  COURSE_WAIT_IF(4) COURSE_WAIT_IF(5) COURSE_WAIT_IF(6) COURSE_WAIT_IF(7) COURSE_WAIT(8);
}
// The barrier's phase will not end until this thread's copies so far have.
COURSE_DEVICE void __pipeline_arrive_on(__mbarrier_t* barrier) {
  asm volatile("cp.async.mbarrier.arrive.b64 [%0];" :: "l"(barrier) : "memory");
}
#else  // older cards copy at once
COURSE_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  memcpy(to, from, size - zeros);
  memset((char*)to + size - zeros, 0, zeros);
}
COURSE_DEVICE void __pipeline_commit() {}
COURSE_DEVICE void __pipeline_wait_prior(size_t) {}
COURSE_DEVICE void __pipeline_arrive_on(__mbarrier_t*) {}
#endif
