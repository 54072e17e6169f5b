// The barrier for a whole grid.
#pragma once

// The driver gives a cooperative launch a counter for this, and any other launch a null pointer.
COURSE_DEVICE unsigned* __course_grid_workspace() {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  return (unsigned*)((unsigned long long)high << 32 | low);
}
COURSE_DEVICE bool __course_launch_is_cooperative() { return __course_grid_workspace() != nullptr; }

#ifdef COURSE_REAL_GPU
// The blocks' shares add up to 2^31, so the last to arrive flips the top bit and resets the rest.
COURSE_DEVICE void __course_sync_grid() {
  if (!__course_launch_is_cooperative()) __trap();
  __syncthreads();
  if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
    unsigned* counter = __course_grid_workspace() + 1;
    const unsigned top_bit = 1u << 31, others = gridDim.x * gridDim.y * gridDim.z - 1;
    __threadfence();
    const unsigned before = atomicAdd(counter, (blockIdx.x | blockIdx.y | blockIdx.z) ? 1 : top_bit - others);
    while ((*(volatile unsigned*)counter & top_bit) == (before & top_bit)) {}
    __threadfence();
  }
  __syncthreads();
}
#else
// The simulator runs one block at a time, so it has an instruction of its own that changes blocks.
COURSE_DEVICE void __course_sync_grid() { asm volatile("sync_grid;" ::: "memory"); }
#endif
