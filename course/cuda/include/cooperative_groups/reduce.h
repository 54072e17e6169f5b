// One result from a value in each thread. Floats are combined in the same order as by NVIDIA's header.
#pragma once
#include <cooperative_groups/scan.h>

namespace cooperative_groups {
template <unsigned Size, class T, class Operation>
COURSE_DEVICE T reduce(const thread_block_tile<Size>& tile, T value, Operation combine) {
  if constexpr (Size > 32) {
    const auto warps = details::own_tile<Size / 32>();
    value = reduce(details::own_tile<32>(), value, combine);
    return reduce(warps, details::shfl_between_warps<Size>(value, details::lane() == 0, warps.thread_rank()), combine);
  } else {
#pragma unroll
    for (unsigned bit = Size / 2; bit > 0; bit /= 2) value = combine(value, tile.shfl_xor(value, bit));
    return value;
  }
}

template <class T, class Operation> COURSE_DEVICE T reduce(const coalesced_group& group, T value, Operation combine) {
  if (group.size() == 32) return reduce(details::own_tile<32>(), value, combine);
  return group.shfl(details::scan_in_warp(group, value, combine), group.size() - 1);
}
}  // namespace cooperative_groups
