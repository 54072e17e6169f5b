// Groups of threads: the grid, the block, its tiles, and any set of a warp's lanes.
#pragma once
#include "course/grid_barrier.h"

namespace cooperative_groups {
namespace details {
COURSE_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
COURSE_DEVICE unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
COURSE_DEVICE unsigned long long grid_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
COURSE_DEVICE unsigned long long block_in_grid() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

// A set of lanes has one bit for each. Its members are ranked from the lowest.
COURSE_DEVICE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }
COURSE_DEVICE unsigned rank_of(unsigned lane, unsigned lanes) { return __popc(lanes & ((1u << lane) - 1)); }
COURSE_DEVICE unsigned without_lowest(unsigned count, unsigned lanes) {
#pragma nounroll
  for (; count && lanes; count--) lanes &= lanes - 1;
  return lanes;
}
COURSE_DEVICE unsigned tile_lanes(unsigned size) { return ~0u >> (32 - size) << (lane() / size * size); }

// The hardware moves 32 bits at a time.
template <class T> COURSE_DEVICE T shfl_from(unsigned lanes, T value, unsigned from_lane) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(lanes, word, from_lane);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

// A tile of several warps has a named barrier. No two tiles of any sizes have the same middle.
COURSE_DEVICE void sync_warps(unsigned size) {
  unsigned barrier = (rank_in_block() / size * size + size / 2) / 32;
#ifdef COURSE_REAL_GPU  // which has only 16 barriers
  if (block_size() > 512) {
    if (size == 64) __assertfail("the course's tiles of 64 threads need a block of at most 512", "", 0, "", 1);
    barrier /= 2;
  }
#endif
  asm volatile("barrier.sync %0, %1;" :: "r"(barrier), "r"(size) : "memory");
}
COURSE_DEVICE unsigned long long* slot_of_each_warp() {
  __shared__ unsigned long long slots[32];
  return slots;
}
// One lane of a warp gives its value. Each thread takes that of one warp of its tile.
template <unsigned Size, class T> COURSE_DEVICE T shfl_between_warps(T value, bool gives, unsigned from_warp) {
  static_assert(sizeof(T) <= 8, "a tile of several warps exchanges values of up to 8 bytes");
  unsigned long long* slots = slot_of_each_warp();
  if (gives) *(T*)&slots[rank_in_block() / 32] = value;
  sync_warps(Size);
  value = *(T*)&slots[rank_in_block() / Size * (Size / 32) + from_warp];
  sync_warps(Size);
  return value;
}
}  // namespace details

// Any group. Once the calls are inlined, the optimiser usually knows its kind.
class thread_group {
 public:
  enum class Kind { lanes, warps, block, grid };
  COURSE_DEVICE thread_group(Kind kind, unsigned long long rank, unsigned long long size, unsigned lanes = 0)
      : kind_(kind), lanes_(lanes), rank_(rank), size_(size) {}
  COURSE_DEVICE unsigned long long size() const { return size_; }
  COURSE_DEVICE unsigned long long num_threads() const { return size_; }
  COURSE_DEVICE unsigned long long thread_rank() const { return rank_; }
  COURSE_DEVICE void sync() const {
    if (kind_ == Kind::lanes) __syncwarp(lanes_);
    else if (kind_ == Kind::warps) details::sync_warps(size_);
    else if (kind_ == Kind::block) __syncthreads();
    else __course_sync_grid();
  }

  // The members of this thread's warp.
  COURSE_DEVICE unsigned get_mask() const {
    if (kind_ == Kind::lanes) return lanes_;
    const unsigned from_this_warp_on = details::block_size() - details::rank_in_block() / 32 * 32;
    return from_this_warp_on < 32 ? (1u << from_this_warp_on) - 1 : ~0u;
  }

 private:
  Kind kind_;
  unsigned lanes_;
  unsigned long long rank_, size_;
};

struct grid_group : thread_group {
  struct arrival_token {};
  COURSE_DEVICE grid_group() : thread_group(Kind::grid, thread_rank(), size()) {}
  COURSE_DEVICE bool is_valid() const { return __course_launch_is_cooperative(); }
  COURSE_DEVICE void sync() const { __course_sync_grid(); }
  COURSE_DEVICE arrival_token barrier_arrive() const { return {}; }
  COURSE_DEVICE void barrier_wait(arrival_token&&) const { sync(); }
  COURSE_DEVICE static unsigned long long num_blocks() { return details::grid_blocks(); }
  COURSE_DEVICE static unsigned long long block_rank() { return details::block_in_grid(); }
  COURSE_DEVICE static unsigned long long size() { return num_blocks() * details::block_size(); }
  COURSE_DEVICE static unsigned long long num_threads() { return size(); }
  COURSE_DEVICE static unsigned long long thread_rank() { return block_rank() * details::block_size() + details::rank_in_block(); }
  COURSE_DEVICE static dim3 block_index() { return blockIdx; }
  COURSE_DEVICE static dim3 dim_blocks() { return gridDim; }
  COURSE_DEVICE static dim3 group_dim() { return gridDim; }
  COURSE_DEVICE static dim3 dim_threads() { return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z}; }
  COURSE_DEVICE static dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z * blockDim.z + threadIdx.z};
  }
};

struct thread_block : thread_group {
  struct arrival_token {};
  COURSE_DEVICE thread_block() : thread_group(Kind::block, thread_rank(), size()) {}
  COURSE_DEVICE static void sync() { __syncthreads(); }
  COURSE_DEVICE arrival_token barrier_arrive() const { return {}; }
  COURSE_DEVICE void barrier_wait(arrival_token&&) const { sync(); }
  COURSE_DEVICE static unsigned size() { return details::block_size(); }
  COURSE_DEVICE static unsigned num_threads() { return size(); }
  COURSE_DEVICE static unsigned thread_rank() { return details::rank_in_block(); }
  COURSE_DEVICE static dim3 thread_index() { return threadIdx; }
  COURSE_DEVICE static dim3 group_index() { return blockIdx; }
  COURSE_DEVICE static dim3 group_dim() { return blockDim; }
  COURSE_DEVICE static dim3 dim_threads() { return blockDim; }
};

namespace details {
// One of the groups that a larger one was split into.
class part : public thread_group {
 public:
  COURSE_DEVICE part(const thread_group& group, unsigned index, unsigned parts) : thread_group(group), index_(index), parts_(parts) {}
  COURSE_DEVICE unsigned meta_group_rank() const { return index_; }
  COURSE_DEVICE unsigned meta_group_size() const { return parts_; }

 private:
  unsigned index_, parts_;
};
}  // namespace details

// Any lanes of one warp.
struct coalesced_group : details::part {
  COURSE_DEVICE explicit coalesced_group(unsigned lanes, unsigned index = 0, unsigned parts = 1)
      : part({Kind::lanes, details::rank_of(details::lane(), lanes), (unsigned)__popc(lanes), lanes}, index, parts) {}
  COURSE_DEVICE unsigned size() const { return thread_group::size(); }
  COURSE_DEVICE unsigned num_threads() const { return size(); }
  COURSE_DEVICE unsigned thread_rank() const { return thread_group::thread_rank(); }
  COURSE_DEVICE int any(int p) const { return __any_sync(get_mask(), p); }
  COURSE_DEVICE int all(int p) const { return __all_sync(get_mask(), p); }
  COURSE_DEVICE unsigned ballot(int p) const { return by_rank(__ballot_sync(get_mask(), p)); }
  template <class T> COURSE_DEVICE unsigned match_any(T value) const { return by_rank(__match_any_sync(get_mask(), value)); }
  template <class T> COURSE_DEVICE unsigned match_all(T value, int& same) const { return by_rank(__match_all_sync(get_mask(), value, &same)); }
  // A thread that asks for a rank outside the group keeps its own value.
  template <class T> COURSE_DEVICE T shfl(T value, unsigned rank) const {
    const unsigned from = rank < size() ? __ffs(details::without_lowest(rank, get_mask())) - 1 : details::lane();
    return details::shfl_from(get_mask(), value, from);
  }
  template <class T> COURSE_DEVICE T shfl_up(T value, unsigned by) const { return shfl(value, thread_rank() - by); }
  template <class T> COURSE_DEVICE T shfl_down(T value, unsigned by) const { return shfl(value, thread_rank() + by); }

 private:
  COURSE_DEVICE unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
#pragma nounroll
    for (; lanes; lanes &= lanes - 1) ranks |= 1u << details::rank_of(__ffs(lanes) - 1, get_mask());
    return ranks;
  }
};

template <unsigned Size, class Parent = void> struct thread_block_tile : thread_block_tile<Size, void> {
  COURSE_DEVICE explicit thread_block_tile(const Parent& parent)
      : thread_block_tile<Size, void>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size) {}
};

template <unsigned Size> struct thread_block_tile<Size, void> : details::part {
  static_assert(Size && Size <= 1024 && !(Size & (Size - 1)), "a tile's size is a power of two, up to 1024");
  COURSE_DEVICE thread_block_tile(unsigned index, unsigned parts)
      : part({Size > 32 ? Kind::warps : Kind::lanes, thread_rank(), Size, get_mask()}, index, parts) {}
  COURSE_DEVICE static constexpr unsigned size() { return Size; }
  COURSE_DEVICE static constexpr unsigned num_threads() { return Size; }
  COURSE_DEVICE static unsigned thread_rank() { return details::rank_in_block() % Size; }
  COURSE_DEVICE static unsigned get_mask() { return Size < 32 ? details::tile_lanes(Size) : ~0u; }
  COURSE_DEVICE static void sync() {
    if constexpr (Size > 32) details::sync_warps(Size);
    else __syncwarp(get_mask());
  }
  COURSE_DEVICE static int all(int p) { return !any(!p); }
  COURSE_DEVICE static int any(int p) {
    p = __any_sync(get_mask(), p);
    if constexpr (Size > 32) p = __any_sync(~0u, details::shfl_between_warps<Size>(p, details::lane() == 0, details::lane() % (Size / 32)));
    return p;
  }
  template <class T> COURSE_DEVICE T shfl(T value, unsigned rank) const {
    if constexpr (Size > 32) return details::shfl_between_warps<Size>(value, thread_rank() == rank % Size, rank % Size / 32);
    else return details::shfl_from(get_mask(), value, first_lane() + rank % Size);
  }
  // A thread that asks for a rank outside the tile keeps its own value.
  template <class T> COURSE_DEVICE T shfl_up(T value, unsigned by) const { return shfl_in_warp(value, thread_rank() - by); }
  template <class T> COURSE_DEVICE T shfl_down(T value, unsigned by) const { return shfl_in_warp(value, thread_rank() + by); }
  template <class T> COURSE_DEVICE T shfl_xor(T value, unsigned bits) const { return shfl_in_warp(value, thread_rank() ^ bits); }
  COURSE_DEVICE static unsigned ballot(int p) { return __ballot_sync(get_mask(), p) >> first_lane(); }
  template <class T> COURSE_DEVICE static unsigned match_any(T value) { return __match_any_sync(get_mask(), value) >> first_lane(); }
  template <class T> COURSE_DEVICE static unsigned match_all(T value, int& same) { return __match_all_sync(get_mask(), value, &same) >> first_lane(); }

 private:
  COURSE_DEVICE static unsigned first_lane() {
    static_assert(Size <= 32, "only a tile of up to 32 threads can do this");
    return details::lane() / Size * Size;
  }
  template <class T> COURSE_DEVICE static T shfl_in_warp(T value, unsigned rank) {
    return details::shfl_from(get_mask(), value, rank < Size ? first_lane() + rank : details::lane());
  }
};

// Older cards keep the state of large tiles in this. The course's tiles need none of it.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

COURSE_DEVICE grid_group this_grid() { return {}; }
COURSE_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize> COURSE_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) { return {}; }
COURSE_DEVICE thread_block_tile<1> this_thread() { return {details::rank_in_block(), details::block_size()}; }
COURSE_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group> COURSE_DEVICE void sync(const Group& group) { group.sync(); }
template <class Group> COURSE_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) { return group.thread_rank(); }
template <class Group> COURSE_DEVICE auto group_size(const Group& group) -> decltype(group.size()) { return group.size(); }

template <unsigned Size, class Parent> COURSE_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(parent);
}
COURSE_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  if (size == 0 || size > 32 || size & (size - 1)) __assertfail("a tile sized at run time has 1, 2, 4, 8, 16 or 32 threads", "", 0, "", 1);
  const unsigned index = parent.thread_rank() / size;
  const unsigned from_here_on = details::without_lowest(index * size, parent.get_mask());
  return coalesced_group(from_here_on ^ details::without_lowest(size, from_here_on), index, (parent.size() + size - 1) / size);
}
COURSE_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  return tiled_partition(coalesced_group(parent.get_mask()), size);
}

template <class Group> COURSE_DEVICE coalesced_group binary_partition(const Group& parent, bool side) {
  const unsigned lanes = parent.get_mask(), chosen = __ballot_sync(lanes, side);
  const unsigned own = side ? chosen : lanes ^ chosen;
  return own == lanes ? coalesced_group(lanes) : coalesced_group(own, side, 2);
}
template <class Group, class Label> COURSE_DEVICE coalesced_group labeled_partition(const Group& parent, Label label) {
  if constexpr (__is_same(Label, bool)) return binary_partition(parent, label);
  const unsigned own = __match_any_sync(parent.get_mask(), (unsigned long long)label), leader = __ffs(own) - 1;
  const unsigned leaders = __ballot_sync(parent.get_mask(), details::lane() == leader);
  return coalesced_group(own, details::rank_of(leader, leaders), __popc(leaders));
}

template <class Group, class Function, class... Arguments>
COURSE_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
COURSE_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
  __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}
}  // namespace cooperative_groups
