// The part of Thrust that the course has: vectors, pointers, fill and copy.
#pragma once
#include <algorithm>
#include <iterator>
#include <new>
#include <type_traits>
#include <vector>

namespace thrust {
struct host_policy {};
struct device_policy { device_policy on(cudaStream_t) const { return {}; } };
constexpr host_policy host;
constexpr device_policy device;

template <class T> struct device_reference {
  T* address;
  operator std::remove_const_t<T>() const {
    std::remove_const_t<T> value{};
    cudaMemcpy(&value, address, sizeof(T), cudaMemcpyDeviceToHost);
    return value;
  }
  const device_reference& operator=(const T& value) const {
    cudaMemcpy(address, &value, sizeof(T), cudaMemcpyHostToDevice);
    return *this;
  }
  const device_reference& operator=(const device_reference& other) const { return *this = T(other); }
  const device_reference& operator+=(const T& value) const { return *this = T(*this) + value; }
  const device_reference& operator-=(const T& value) const { return *this = T(*this) - value; }
  const device_reference& operator*=(const T& value) const { return *this = T(*this) * value; }
  const device_reference& operator/=(const T& value) const { return *this = T(*this) / value; }
  auto operator&() const;
};

template <class T> struct device_ptr {
  using value_type = std::remove_const_t<T>;
  using difference_type = ptrdiff_t;
  using pointer = device_ptr;
  using reference = device_reference<T>;
  using iterator_category = std::random_access_iterator_tag;

  T* address = nullptr;
  device_ptr() = default;
  explicit device_ptr(T* address) : address(address) {}
  template <class U> device_ptr(device_ptr<U> other) : address(other.address) {}
  T* get() const { return address; }
  reference operator*() const { return {address}; }
  reference operator[](ptrdiff_t i) const { return {address + i}; }
  device_ptr operator+(ptrdiff_t n) const { return device_ptr(address + n); }
  device_ptr operator-(ptrdiff_t n) const { return device_ptr(address - n); }
  ptrdiff_t operator-(device_ptr other) const { return address - other.address; }
  device_ptr& operator+=(ptrdiff_t n) { return *this = *this + n; }
  device_ptr& operator++() { return *this += 1; }
  device_ptr operator++(int) { return (*this += 1) - 1; }
  bool operator==(device_ptr other) const { return address == other.address; }
  bool operator!=(device_ptr other) const { return address != other.address; }
  bool operator<(device_ptr other) const { return address < other.address; }
};
template <class T> auto device_reference<T>::operator&() const { return device_ptr<T>(address); }
template <class T> device_ptr<T> device_pointer_cast(T* p) { return device_ptr<T>(p); }
template <class T> T* raw_pointer_cast(device_ptr<T> p) { return p.get(); }
template <class T> T* raw_pointer_cast(T* p) { return p; }

template <class It> constexpr bool on_device = false;
template <class T> constexpr bool on_device<device_ptr<T>> = true;

// Everything goes by way of the host, which also converts between element types.
template <class In, class Out> Out copy(In first, In last, Out out) {
  if constexpr (on_device<In>) {
    std::vector<typename In::value_type> staged(last - first);
    cudaMemcpy(staged.data(), first.get(), staged.size() * sizeof staged[0], cudaMemcpyDeviceToHost);
    return thrust::copy(staged.begin(), staged.end(), out);
  } else if constexpr (on_device<Out>) {
    std::vector<typename Out::value_type> staged(first, last);
    cudaMemcpy(out.get(), staged.data(), staged.size() * sizeof staged[0], cudaMemcpyHostToDevice);
    return out + staged.size();
  } else {
    return std::copy(first, last, out);
  }
}
template <class In, class Out> Out copy_n(In first, size_t n, Out out) { return thrust::copy(first, first + n, out); }
template <class Out, class T> void fill(Out first, Out last, const T& value) {
  std::vector<typename std::iterator_traits<Out>::value_type> staged(last - first, value);
  thrust::copy(staged.begin(), staged.end(), first);
}
template <class Out, class T> Out fill_n(Out first, size_t n, const T& value) { return thrust::fill(first, first + n, value), first + n; }

// With thrust::device, a plain pointer is a device pointer.
template <class T> device_ptr<T> placed(device_policy, T* p) { return device_ptr<T>(p); }
template <class Policy, class It> It placed(Policy, It it) { return it; }
template <class Policy, class Out, class T> void fill(Policy where, Out first, Out last, const T& value) {
  thrust::fill(placed(where, first), placed(where, last), value);
}
template <class Policy, class Out, class T> Out fill_n(Policy where, Out first, size_t n, const T& value) {
  return thrust::fill(where, first, first + n, value), first + n;
}
template <class Policy, class In, class Out> Out copy(Policy where, In first, In last, Out out) {
  return thrust::copy(placed(where, first), placed(where, last), placed(where, out)), out + (last - first);
}

template <class T> class device_vector {
  T* items = nullptr;
  size_t count = 0;

 public:
  using value_type = T;
  using iterator = device_ptr<T>;
  using const_iterator = device_ptr<const T>;

  device_vector() = default;
  explicit device_vector(size_t n, const T& value = T()) { resize(n, value); }
  template <class It, class = typename std::iterator_traits<It>::iterator_category> device_vector(It first, It last) {
    count = std::distance(first, last);
    if (cudaMalloc(&items, count * sizeof(T)) == cudaErrorMemoryAllocation) throw std::bad_alloc();
    thrust::copy(first, last, begin());
  }
  device_vector(std::initializer_list<T> values) : device_vector(values.begin(), values.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector(device_vector&& other) noexcept { swap(other); }
  template <class U> device_vector(const std::vector<U>& other) : device_vector(other.begin(), other.end()) {}
  ~device_vector() { cudaFree(items); }
  device_vector& operator=(device_vector other) {
    if (other.count == count) thrust::copy(other.begin(), other.end(), begin());  // raw pointers stay valid
    else swap(other);
    return *this;
  }

  void swap(device_vector& other) { std::swap(items, other.items), std::swap(count, other.count); }
  void resize(size_t n, const T& value = T()) {
    if (n <= count) { count = n; return; }
    std::vector<T> staged(n, value);
    thrust::copy(begin(), end(), staged.begin());
    device_vector(staged).swap(*this);
  }
  void push_back(const T& value) { resize(count + 1, value); }
  void assign(size_t n, const T& value) { *this = device_vector(n, value); }
  template <class It, class = typename std::iterator_traits<It>::iterator_category> void assign(It first, It last) {
    *this = device_vector(first, last);
  }
  void clear() { count = 0; }
  size_t size() const { return count; }
  bool empty() const { return !count; }
  iterator data() { return iterator(items); }
  iterator begin() { return data(); }
  iterator end() { return data() + count; }
  const_iterator data() const { return const_iterator(items); }
  const_iterator begin() const { return data(); }
  const_iterator end() const { return data() + count; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  device_reference<T> operator[](size_t i) { return data()[i]; }
  device_reference<const T> operator[](size_t i) const { return data()[i]; }
  device_reference<T> front() { return *begin(); }
  device_reference<T> back() { return end()[-1]; }
};

template <class T> struct host_vector : std::vector<T> {
  using std::vector<T>::vector;
  host_vector() = default;
  host_vector(const std::vector<T>& other) : std::vector<T>(other) {}
  template <class U> host_vector(const device_vector<U>& other) : std::vector<T>(other.size()) {
    thrust::copy(other.begin(), other.end(), this->begin());
  }
};
}  // namespace thrust
