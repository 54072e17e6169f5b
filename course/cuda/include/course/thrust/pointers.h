// device_ptr, which the host can follow: each read or write through it is a copy.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// Makes a whole iterator of one that has `*`, `step(count)` and `position()`.
template <class It, class Value, class Reference, side place> struct facade {
  using value_type = Value;
  using reference = Reference;
  using pointer = void;
  using difference_type = ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;
  static constexpr side memory_side = place;

  Reference operator[](ptrdiff_t count) const { return *(static_cast<const It&>(*this) + count); }
  friend It& operator+=(It& it, ptrdiff_t count) { return it.step(count), it; }
  friend It& operator-=(It& it, ptrdiff_t count) { return it += -count; }
  friend It operator+(It it, ptrdiff_t count) { return it += count; }
  friend It operator+(ptrdiff_t count, It it) { return it += count; }
  friend It operator-(It it, ptrdiff_t count) { return it -= count; }
  It& operator++() { return static_cast<It&>(*this) += 1; }
  It& operator--() { return static_cast<It&>(*this) -= 1; }
  It operator++(int) { return ++*this - 1; }
  It operator--(int) { return --*this + 1; }
  friend ptrdiff_t operator-(const It& a, const It& b) { return (ptrdiff_t)(a.position() - b.position()); }
  friend bool operator==(const It& a, const It& b) { return a - b == 0; }
  friend bool operator!=(const It& a, const It& b) { return a - b != 0; }
  friend bool operator<(const It& a, const It& b) { return a - b < 0; }
  friend bool operator<=(const It& a, const It& b) { return a - b <= 0; }
  friend bool operator>(const It& a, const It& b) { return a - b > 0; }
  friend bool operator>=(const It& a, const It& b) { return a - b >= 0; }
};
}  // namespace detail

template <class T> struct device_ptr;

template <class T> struct device_reference {
  using value_type = std::remove_const_t<T>;
  T* address;

  operator value_type() const {
#ifdef __CUDA_ARCH__
    return *address;
#else
    alignas(T) char bytes[sizeof(T)] = {};  // a T may have no default constructor
    detail::check(cudaMemcpy(bytes, address, sizeof(T), cudaMemcpyDeviceToHost));
    return *reinterpret_cast<T*>(bytes);
#endif
  }
  const device_reference& operator=(const value_type& value) const {
#ifdef __CUDA_ARCH__
    *address = value;
#else
    detail::check(cudaMemcpy(address, &value, sizeof(T), cudaMemcpyHostToDevice));
#endif
    return *this;
  }
  const device_reference& operator=(const device_reference& other) const { return *this = other.value(); }
  value_type value() const { return *this; }
  device_ptr<T> operator&() const { return device_ptr<T>(address); }

#define COURSE_UPDATE(op) const device_reference& operator op##=(const value_type& other) const { return *this = value() op other; }
  COURSE_UPDATE(+) COURSE_UPDATE(-) COURSE_UPDATE(*) COURSE_UPDATE(/) COURSE_UPDATE(%)
  COURSE_UPDATE(&) COURSE_UPDATE(|) COURSE_UPDATE(^) COURSE_UPDATE(<<) COURSE_UPDATE(>>)
  const device_reference& operator++() const { return *this += 1; }
  const device_reference& operator--() const { return *this -= 1; }
  value_type operator++(int) const { value_type old = value(); return *this = old + 1, old; }
  value_type operator--(int) const { value_type old = value(); return *this = old - 1, old; }
  friend void swap(device_reference a, device_reference b) { value_type held = a; a = b; b = held; }
  template <class Letter, class Traits> friend auto& operator<<(std::basic_ostream<Letter, Traits>& stream, device_reference item) {
    return stream << item.value();
  }
};

template <class T> struct COURSE_DESCRIBED device_ptr : detail::facade<device_ptr<T>, std::remove_const_t<T>, device_reference<T>, detail::side::device> {
  using pointer = device_ptr;
  T* address = nullptr;

  device_ptr() = default;
  device_ptr(decltype(nullptr)) {}
  explicit device_ptr(T* address) : address(address) {}
  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, T*>>>
  device_ptr(device_ptr<Other> other) : address(other.address) {}
  explicit operator bool() const { return address; }
  T* get() const { return address; }
  T* operator->() const { return address; }
  device_reference<T> operator*() const { return {address}; }
  void step(ptrdiff_t count) { address += count; }
  T* position() const { return address; }
  T* unwrapped() const { return address; }
};

template <class T> device_ptr<T> device_pointer_cast(T* address) { return device_ptr<T>(address); }
template <class T> device_ptr<T> device_pointer_cast(device_ptr<T> pointer) { return pointer; }
template <class T> T* raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
template <class T> T* raw_pointer_cast(T* address) { return address; }
template <class T> T& raw_reference_cast(device_reference<T> item) { return *item.address; }
template <class T> T& raw_reference_cast(T& item) { return item; }

namespace detail {
// An argument such as `v[0]` stands for its value.
template <class T> T fetched(T argument) { return argument; }
template <class T> auto fetched(device_reference<T> item) { return item.value(); }
template <class T> using fetched_type = decltype(detail::fetched(std::declval<T>()));

// An output such as std::back_inserter has no positions, and takes its values in order.
template <class Out> constexpr bool only_appends = std::is_same_v<category_of<Out>, std::output_iterator_tag>;
template <class Out> struct appender {
  Out out;
  Out& operator[](ptrdiff_t) { return out; }
};
template <class Out> Out after(Out out, ptrdiff_t count) {
  if constexpr (only_appends<Out>) return out;
  else return out + count;
}

template <class It, class = void> constexpr bool is_thrusts = false;
template <class It> constexpr bool is_thrusts<It, std::void_t<decltype(It::memory_side)>> = true;

// The same iterator with plain pointers inside it, so that a learner's function is given real references.
template <class It> auto unwrap(It it) {
  if constexpr (is_thrusts<It>) return it.unwrapped();
  else if constexpr (only_appends<It>) return appender<It>{it};
  else return it;
}
template <class T> T* unwrap(std::__wrap_iter<T*> of_a_vector) { return of_a_vector.operator->(); }
template <class It> using unwrapped_type = decltype(detail::unwrap(std::declval<It>()));
}  // namespace detail
}  // namespace thrust
COURSE_BOTH_END
