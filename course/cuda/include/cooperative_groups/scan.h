// Running totals over a group. Floats are combined in the same order as by NVIDIA's header.
#pragma once
#include <cooperative_groups.h>

namespace cooperative_groups {
#define COURSE_OPERATION(name, result) \
  template <class T> struct name { COURSE_DEVICE T operator()(T a, T b) const { return result; } };
COURSE_OPERATION(plus, a + b)
COURSE_OPERATION(less, b < a ? b : a)
COURSE_OPERATION(greater, a < b ? b : a)
COURSE_OPERATION(bit_and, a & b)
COURSE_OPERATION(bit_or, a | b)
COURSE_OPERATION(bit_xor, a ^ b)
#undef COURSE_OPERATION

namespace details {
template <unsigned Size> COURSE_DEVICE thread_block_tile<Size> own_tile() { return tiled_partition<Size>(this_thread_block()); }

template <class Group, class T, class Operation> COURSE_DEVICE T scan_in_warp(const Group& group, T value, Operation combine) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = group.shfl_up(value, distance);
    if (distance <= group.thread_rank()) value = combine(value, earlier);
  }
  return value;
}

template <bool Inclusive, class T, class Operation> COURSE_DEVICE T scan(const coalesced_group& group, T value, Operation combine) {
  value = scan_in_warp(group, value, combine);
  if constexpr (Inclusive) return value;
  value = group.shfl_up(value, 1);
  return group.thread_rank() == 0 ? T{} : value;
}

template <bool Inclusive, unsigned Size, class T, class Operation>
COURSE_DEVICE T scan(const thread_block_tile<Size>& tile, T value, Operation combine) {
  const auto near = own_tile<(Size < 32 ? Size : 32)>();
  value = scan_in_warp(near, value, combine);
  T own = Inclusive ? value : near.shfl_up(value, 1);
  const bool has_none = !Inclusive && near.thread_rank() == 0;
  if constexpr (Size > 32) {
    const auto warps = own_tile<Size / 32>();
    const unsigned warp = tile.thread_rank() / 32;
    const T totals = scan_in_warp(warps, shfl_between_warps<Size>(value, lane() == 31, warps.thread_rank()), combine);
    const T earlier = warps.shfl(totals, warp - 1);
    if (warp > 0) return has_none ? earlier : combine(earlier, own);
  }
  return has_none ? T{} : own;
}
}  // namespace details

template <class Group, class T, class Operation = plus<T>>
COURSE_DEVICE auto inclusive_scan(const Group& group, T value, Operation combine = {}) -> decltype(group.meta_group_rank(), T(value)) {
  return details::scan<true>(group, value, combine);
}
template <class Group, class T, class Operation = plus<T>>
COURSE_DEVICE auto exclusive_scan(const Group& group, T value, Operation combine = {}) -> decltype(group.meta_group_rank(), T(value)) {
  return details::scan<false>(group, value, combine);
}
}  // namespace cooperative_groups
