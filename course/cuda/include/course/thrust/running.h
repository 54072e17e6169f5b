// What every algorithm is made of: a loop over indices, and room for intermediate values.
#pragma once

namespace thrust::detail {
// The only kernel. simulator/host/thrust.py moves what happens in it to the learner's line.
template <class Body> __global__ void for_each_index(Body body, ptrdiff_t count) {
  const ptrdiff_t index = (ptrdiff_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) body(index);
}
}  // namespace thrust::detail

COURSE_BOTH_BEGIN
namespace thrust::detail {
constexpr ptrdiff_t threads_in_a_block = 256;
constexpr ptrdiff_t chunk = 16;  // the elements that one thread combines or merges
inline ptrdiff_t parts_of(ptrdiff_t count, ptrdiff_t size) { return (count + size - 1) / size; }

template <class Body> void each(on_host, ptrdiff_t count, Body body) {
  for (ptrdiff_t index = 0; index < count; index++) body(index);
}
template <class Body> void each(on_device where, ptrdiff_t count, Body body) {
  if (count <= 0) return;
  for_each_index<<<parts_of(count, threads_in_a_block), threads_in_a_block, 0, where.stream>>>(body, count);
  check(cudaPeekAtLastError());
  if (where.waits) check(cudaStreamSynchronize(where.stream));
}

template <class T> void transfer(on_device where, T* to, const T* from, ptrdiff_t count, cudaMemcpyKind direction) {
  if (count == 0) return;
  check(cudaMemcpyAsync(to, from, count * sizeof(T), direction, where.stream));
  check(cudaStreamSynchronize(where.stream));
}

template <class T, side place> struct buffer;
template <class T> struct buffer<T, side::host> {
  T* items;
  ptrdiff_t count;
  buffer(on_host, ptrdiff_t count) : items(std::allocator<T>().allocate(count)), count(count) {
    if constexpr (std::is_default_constructible_v<T>) std::uninitialized_value_construct_n(items, count);
  }
  buffer(const buffer&) = delete;
  ~buffer() {
    if constexpr (std::is_default_constructible_v<T>) std::destroy_n(items, count);
    std::allocator<T>().deallocate(items, count);
  }
  T operator[](ptrdiff_t index) const { return items[index]; }
};
template <class T> struct buffer<T, side::device> {
  T* items = nullptr;
  on_device where;
  buffer(on_device where, ptrdiff_t count) : where(where) {
    check(cudaMalloc(&items, count * sizeof(T)));
    // Or the padding in a struct would be read, and never written.
    if (!std::is_scalar_v<T> && count) check(cudaMemsetAsync(items, 0, count * sizeof(T), where.stream));
  }
  buffer(const buffer&) = delete;
  ~buffer() { cudaFree(items); }
  T operator[](ptrdiff_t index) const {
    check(cudaStreamSynchronize(where.stream));
    return device_reference<T>{items + index};
  }
};

// A buffer that starts out with `item(0)`, `item(1)` and so on.
template <class T, side place> struct table : buffer<T, place> {
  template <class Item> table(policy<place> where, ptrdiff_t count, Item item) : buffer<T, place>(where, count) {
    detail::each(where, count, [item, items = this->items](ptrdiff_t i) mutable { items[i] = item(i); });
  }
};
template <class It> struct COURSE_DESCRIBED element_at {
  unwrapped_type<It> first;
  element_at(It first) : first(detail::unwrap(first)) {}
  value_of<It> operator()(ptrdiff_t index) { return first[index]; }
};
// A copy of a range, for an algorithm that writes over what it reads.
template <class It, side place> struct snapshot : table<value_of<It>, place> {
  snapshot(policy<place> where, It first, It last) : table<value_of<It>, place>(where, last - first, element_at<It>(first)) {}
};

template <class T> struct equals {
  T value;
  template <class Other> bool operator()(const Other& other) const { return other == value; }
};
template <class T> auto equal_to_value(T value) { return equals<fetched_type<T>>{fetched(value)}; }
}  // namespace thrust::detail
COURSE_BOTH_END
