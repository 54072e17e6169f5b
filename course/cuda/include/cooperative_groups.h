// The block and its tiles of up to one warp.
#pragma once

namespace cooperative_groups {
struct thread_block {
  COURSE_DEVICE static void sync() { __syncthreads(); }
  COURSE_DEVICE static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  COURSE_DEVICE static unsigned num_threads() { return size(); }
  COURSE_DEVICE static unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  COURSE_DEVICE static dim3 thread_index() { return threadIdx; }
  COURSE_DEVICE static dim3 group_index() { return blockIdx; }
  COURSE_DEVICE static dim3 group_dim() { return blockDim; }
};

template <unsigned Size> struct thread_block_tile {
  static_assert(Size <= 32, "the course does not support tiles of more than one warp");
  COURSE_DEVICE static unsigned size() { return Size; }
  COURSE_DEVICE static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  COURSE_DEVICE static unsigned meta_group_rank() { return thread_block::thread_rank() / Size; }
  COURSE_DEVICE static unsigned meta_group_size() { return (thread_block::size() + Size - 1) / Size; }
  COURSE_DEVICE static unsigned first_lane() { return meta_group_rank() * Size % 32; }
  COURSE_DEVICE static unsigned mask() { return ~0u >> (32 - Size) << first_lane(); }
  COURSE_DEVICE static void sync() { __syncwarp(mask()); }
  COURSE_DEVICE static unsigned ballot(int p) { return __ballot_sync(mask(), p) >> first_lane(); }
  COURSE_DEVICE static int any(int p) { return __any_sync(mask(), p); }
  COURSE_DEVICE static int all(int p) { return __all_sync(mask(), p); }
  template <class T> COURSE_DEVICE static T shfl(T v, int rank) { return __shfl_sync(mask(), v, rank, Size); }
  template <class T> COURSE_DEVICE static T shfl_up(T v, int by) { return __shfl_up_sync(mask(), v, by, Size); }
  template <class T> COURSE_DEVICE static T shfl_down(T v, int by) { return __shfl_down_sync(mask(), v, by, Size); }
  template <class T> COURSE_DEVICE static T shfl_xor(T v, int bits) { return __shfl_xor_sync(mask(), v, bits, Size); }
};

COURSE_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned Size, class Group> COURSE_DEVICE thread_block_tile<Size> tiled_partition(const Group&) { return {}; }
template <class Group> COURSE_DEVICE void sync(const Group& group) { group.sync(); }
}  // namespace cooperative_groups
