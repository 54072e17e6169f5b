// The part of CUB that the course has: sums and scans of a warp, a block or an array, and sorting an array.
#pragma once
#include "course/thrust.h"

COURSE_UNSEEN_BEGIN
namespace cub {
// Gone from CUDA 13, and still in many programs.
using Sum = thrust::plus<>;
using Min = thrust::minimum<>;
using Max = thrust::maximum<>;

namespace detail {
COURSE_DEVICE int thread_number() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

// The lanes from `first` to `first + count` of this thread's warp.
struct lanes {
  int first, count;
  __device__ int own() const { return thread_number() % 32 - first; }
  template <class T> __device__ T value_of(int lane, T value) const {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (int& word : words) word = __shfl_sync(~0u >> (32 - count) << first, word, first + lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
  // The first lane gets the total of the first `valid`.
  template <class T, class Combine> __device__ T total(T value, Combine combine, int valid) const {
    for (int step = 1; step < count; step *= 2) {
      const bool has_partner = own() + step < min(valid, count);
      const T later = value_of(has_partner ? own() + step : own(), value);
      if (has_partner) value = combine(value, later);
    }
    return value;
  }
  template <class T, class Combine> __device__ T running_total(T value, Combine combine) const {
    for (int step = 1; step < count; step *= 2) {
      const T earlier = value_of(max(own() - step, 0), value);
      if (own() >= step) value = combine(earlier, value);
    }
    return value;
  }
};

// What a block's warps tell each other. Like CUB's, it needs a barrier before it is used again.
template <class T, int threads> class block_of_warps {
 public:
  static constexpr int warps = (threads + 31) / 32;
  struct TempStorage { alignas(T) char bytes[warps * sizeof(T)]; };
  __device__ block_of_warps(TempStorage& storage) : totals(reinterpret_cast<T*>(storage.bytes)) {}
  __device__ block_of_warps() : block_of_warps(own_storage()) {}

 protected:
  T* totals;
  const int warp = thread_number() / 32;
  const lanes group{0, min(32, threads - 32 * warp)};
  static __device__ TempStorage& own_storage() {
    __shared__ TempStorage storage;
    return storage;
  }
};
}  // namespace detail

template <class T, int threads = 32> class WarpReduce {
  static_assert((threads & (threads - 1)) == 0, "the course supports cub::WarpReduce only for a power of two");
  const detail::lanes group{detail::thread_number() % 32 / threads * threads, threads};

 public:
  struct TempStorage {};
  __device__ WarpReduce(TempStorage&) {}
  template <class Combine> __device__ T Reduce(const T& value, Combine combine, int valid = threads) { return group.total(value, combine, valid); }
  __device__ T Sum(const T& value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
};

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
template <class T, int width, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int height = 1, int depth = 1>
struct BlockReduce : detail::block_of_warps<T, width * height * depth> {
  static constexpr int threads = width * height * depth;
  template <class... Storage> __device__ BlockReduce(Storage&... storage) : detail::block_of_warps<T, threads>(storage...) {}

  // Only thread 0 gets the total.
  template <class Combine> __device__ T Reduce(const T& value, Combine combine, int valid = threads) {
    T total = this->group.total(value, combine, valid - 32 * this->warp);
    if (this->group.own() == 0 && 32 * this->warp < valid) this->totals[this->warp] = total;
    __syncthreads();
    if (detail::thread_number() == 0)
      for (int other = 1; 32 * other < min(valid, threads); other++) total = combine(total, this->totals[other]);
    return total;
  }
  template <int count, class Combine> __device__ T Reduce(T (&values)[count], Combine combine) {
    T total = values[0];
    for (int i = 1; i < count; i++) total = combine(total, values[i]);
    return Reduce(total, combine);
  }
  __device__ T Sum(const T& value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
  template <int count> __device__ T Sum(T (&values)[count]) { return Reduce(values, cub::Sum()); }
};

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
template <class T, int width, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int height = 1, int depth = 1>
struct BlockScan : detail::block_of_warps<T, width * height * depth> {
  template <class... Storage> __device__ BlockScan(Storage&... storage) : detail::block_of_warps<T, width * height * depth>(storage...) {}

  __device__ void ExclusiveSum(T value, T& before, T& total) {
    const T within = this->group.running_total(value, cub::Sum());
    const T previous = this->group.value_of(max(this->group.own() - 1, 0), within);
    if (this->group.own() == this->group.count - 1) this->totals[this->warp] = within;
    __syncthreads();
    total = T();
    for (int other = 0; other < this->warps; other++) {
      if (other == this->warp) before = this->group.own() ? total + previous : total;
      total = total + this->totals[other];
    }
  }
  __device__ void InclusiveSum(T value, T& up_to, T& total) { ExclusiveSum(value, up_to, total), up_to = up_to + value; }
  __device__ void ExclusiveSum(T value, T& before) { T total; ExclusiveSum(value, before, total); }
  __device__ void InclusiveSum(T value, T& up_to) { T total; InclusiveSum(value, up_to, total); }
};

namespace detail {
// A first call, with no scratch memory, only asks how much of it is needed.
template <class Work> cudaError_t run(void* scratch, size_t& bytes, cudaStream_t stream, Work work) try {
  if (scratch) work(thrust::device.on(stream));
  else bytes = 256;
  return cudaSuccess;
} catch (const thrust::system_error& error) {
  return cudaError_t(error.code().value());
}

template <class Less, class Key> void sort_keys(thrust::detail::on_device where, const Key* keys, Key* sorted, size_t count) {
  thrust::stable_sort(where, sorted, thrust::copy_n(where, keys, count, sorted), Less());
}
template <class Less, class Key, class Value>
void sort_pairs(thrust::detail::on_device where, const Key* keys, Key* sorted, const Value* values, Value* moved, size_t count) {
  thrust::copy_n(where, values, count, moved);
  thrust::stable_sort_by_key(where, sorted, thrust::copy_n(where, keys, count, sorted), moved, Less());
}
}  // namespace detail

#define COURSE_ON_A_RANGE(name) \
  template <class In, class Out> static cudaError_t name(void* scratch, size_t& bytes, In in, Out out, size_t count, cudaStream_t stream = 0)

struct DeviceReduce {
  template <class In, class Out, class Combine, class T>
  static cudaError_t Reduce(void* scratch, size_t& bytes, In in, Out out, size_t count, Combine combine, T start, cudaStream_t stream = 0) {
    using Total = thrust::detail::result_of<Combine, T, thrust::detail::value_of<In>>;
    return detail::run(scratch, bytes, stream, [&](auto where) {
      thrust::fill_n(where, out, 1, thrust::reduce(where, in, in + count, Total(start), combine));
    });
  }
  COURSE_ON_A_RANGE(Sum) { return Reduce(scratch, bytes, in, out, count, cub::Sum(), thrust::detail::value_of<Out>(), stream); }
  COURSE_ON_A_RANGE(Min) {
    return Reduce(scratch, bytes, in, out, count, cub::Min(), std::numeric_limits<thrust::detail::value_of<In>>::max(), stream);
  }
  COURSE_ON_A_RANGE(Max) {
    return Reduce(scratch, bytes, in, out, count, cub::Max(), std::numeric_limits<thrust::detail::value_of<In>>::lowest(), stream);
  }
};

struct DeviceScan {
  COURSE_ON_A_RANGE(InclusiveSum) {
    return detail::run(scratch, bytes, stream, [&](auto where) { thrust::inclusive_scan(where, in, in + count, out); });
  }
  COURSE_ON_A_RANGE(ExclusiveSum) {
    return detail::run(scratch, bytes, stream, [&](auto where) { thrust::exclusive_scan(where, in, in + count, out); });
  }
};

#define COURSE_SORTS(suffix, Less)                                                                                           \
  template <class Key> static cudaError_t SortKeys##suffix(void* scratch, size_t& bytes, const Key* keys, Key* sorted, size_t count) { \
    return detail::run(scratch, bytes, 0, [&](auto where) { detail::sort_keys<Less>(where, keys, sorted, count); });         \
  }                                                                                                                          \
  template <class Key, class Value> static cudaError_t                                                                       \
  SortPairs##suffix(void* scratch, size_t& bytes, const Key* keys, Key* sorted, const Value* values, Value* moved, size_t count) { \
    return detail::run(scratch, bytes, 0, [&](auto where) { detail::sort_pairs<Less>(where, keys, sorted, values, moved, count); }); \
  }
struct DeviceRadixSort {
  COURSE_SORTS(, thrust::less<>)
  COURSE_SORTS(Descending, thrust::greater<>)
};
}  // namespace cub
COURSE_UNSEEN_END
