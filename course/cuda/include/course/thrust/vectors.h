// device_vector and host_vector. Only the host can use either.
#pragma once

COURSE_UNSEEN_BEGIN
namespace thrust {
template <class T> device_ptr<T> device_malloc(size_t count) {
  T* address = nullptr;
  detail::check(cudaMalloc(&address, count * sizeof(T)));
  return device_ptr<T>(address);
}
template <class T> void device_free(device_ptr<T> pointer) { detail::check(cudaFree(pointer.get())); }

template <class T> class device_vector {
  device_ptr<T> items;
  size_t count = 0, room = 0;

 public:
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using iterator = device_ptr<T>;
  using const_iterator = device_ptr<const T>;
  using pointer = iterator;
  using const_pointer = const_iterator;
  using reference = device_reference<T>;
  using const_reference = device_reference<const T>;
  using reverse_iterator = thrust::reverse_iterator<iterator>;
  using const_reverse_iterator = thrust::reverse_iterator<const_iterator>;

  device_vector() = default;
  explicit device_vector(size_t size, const T& value = T()) { resize(size, value); }
  template <class It, class = detail::category_of<It>> device_vector(It first, It last) { assign(first, last); }
  device_vector(std::initializer_list<T> values) { assign(values.begin(), values.end()); }
  device_vector(const device_vector& other) { *this = other; }
  device_vector(device_vector&& other) noexcept { swap(other); }
  template <class Other> device_vector(const device_vector<Other>& other) { *this = other; }
  template <class... Other> device_vector(const std::vector<Other...>& other) { *this = other; }
  ~device_vector() { cudaFree(items.get()); }

  // Raw pointers stay valid unless it has to grow.
  template <class It, class = detail::category_of<It>> void assign(It first, It last) {
    clear();
    reserve(std::distance(first, last));
    count = thrust::copy(first, last, items) - items;
  }
  void assign(size_t size, const T& value) { clear(), resize(size, value); }
  device_vector& operator=(const device_vector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  device_vector& operator=(device_vector&& other) noexcept { return swap(other), *this; }
  template <class Other> device_vector& operator=(const device_vector<Other>& other) { return assign(other.begin(), other.end()), *this; }
  template <class... Other> device_vector& operator=(const std::vector<Other...>& other) { return assign(other.begin(), other.end()), *this; }
  void swap(device_vector& other) { std::swap(items, other.items), std::swap(count, other.count), std::swap(room, other.room); }

  size_t size() const { return count; }
  size_t capacity() const { return room; }
  bool empty() const { return !count; }
  void clear() { count = 0; }
  void shrink_to_fit() { if (room > count) device_vector(*this).swap(*this); }
  void reserve(size_t size) {
    if (size <= room) return;
    device_vector larger;
    larger.items = thrust::device_malloc<T>(size);
    larger.room = size;
    larger.count = thrust::copy(begin(), end(), larger.items) - larger.items;
    swap(larger);
  }
  void resize(size_t size, const T& value = T()) {
    reserve(size);
    if (size > count) thrust::fill(end(), begin() + size, value);
    count = size;
  }
  void push_back(const T& value) {
    if (count == room) reserve(2 * room + 1);
    items[count++] = value;
  }
  void pop_back() { count--; }
  template <class It, class = detail::category_of<It>> iterator insert(iterator at, It first, It last) {
    const device_vector added(first, last), tail(at, end());
    const size_t index = at - begin();
    count = index;
    reserve(index + added.count + tail.count);
    count = thrust::copy(tail.begin(), tail.end(), thrust::copy(added.begin(), added.end(), end())) - begin();
    return begin() + index;
  }
  iterator insert(iterator at, size_t copies, const T& value) {
    const std::vector<T> values(copies, value);
    return insert(at, values.begin(), values.end());
  }
  iterator insert(iterator at, const T& value) { return insert(at, size_t(1), value); }
  iterator erase(iterator first, iterator last) {
    const device_vector tail(last, end());
    count = thrust::copy(tail.begin(), tail.end(), first) - begin();
    return first;
  }
  iterator erase(iterator at) { return erase(at, at + 1); }

  iterator data() { return items; }
  iterator begin() { return items; }
  iterator end() { return items + count; }
  const_iterator data() const { return items; }
  const_iterator begin() const { return items; }
  const_iterator end() const { return items + count; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  reverse_iterator rbegin() { return reverse_iterator(end()); }
  reverse_iterator rend() { return reverse_iterator(begin()); }
  const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const { return rbegin(); }
  const_reverse_iterator crend() const { return rend(); }
  reference operator[](size_t index) { return begin()[index]; }
  reference front() { return *begin(); }
  reference back() { return end()[-1]; }
  const_reference operator[](size_t index) const { return begin()[index]; }
  const_reference front() const { return *begin(); }
  const_reference back() const { return end()[-1]; }
};

template <class T> struct host_vector : std::vector<T> {
  host_vector() = default;
  explicit host_vector(size_t size) : std::vector<T>(size) {}
  host_vector(size_t size, const T& value) : std::vector<T>(size, value) {}
  host_vector(std::initializer_list<T> values) : std::vector<T>(values) {}
  template <class It, class = detail::category_of<It>> host_vector(It first, It last) { assign(first, last); }
  template <class... Other> host_vector(const std::vector<Other...>& other) { assign(other.begin(), other.end()); }
  template <class Other> host_vector(const device_vector<Other>& other) { *this = other; }
  template <class Other> host_vector& operator=(const device_vector<Other>& other) { return assign(other.begin(), other.end()), *this; }

  void assign(size_t size, const T& value) { std::vector<T>::assign(size, value); }
  template <class It, class = detail::category_of<It>> void assign(It first, It last) {
    if constexpr (detail::side_of<It> == detail::side::device) {
      detail::buffer<detail::value_of<It>, detail::side::host> staged(host, last - first);
      std::vector<T>::assign(staged.items, thrust::copy(first, last, staged.items));
    } else {
      std::vector<T>::assign(first, last);
    }
  }
};

#define COURSE_COMPARE_VECTORS(Left, Right)                                                                   \
  template <class T> bool operator==(const Left<T>& a, const Right<T>& b) { return host_vector<T>(a) == host_vector<T>(b); } \
  template <class T> bool operator!=(const Left<T>& a, const Right<T>& b) { return !(a == b); }
COURSE_COMPARE_VECTORS(device_vector, device_vector)
COURSE_COMPARE_VECTORS(device_vector, std::vector)
COURSE_COMPARE_VECTORS(std::vector, device_vector)
}  // namespace thrust
COURSE_UNSEEN_END
