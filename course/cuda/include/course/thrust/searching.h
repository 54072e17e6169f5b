// Binary searches of a sorted range, for one value or for a range of them.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// The first index from `low` to `high` that fails the test, which all those before it pass.
template <class Test> ptrdiff_t bisect(ptrdiff_t low, ptrdiff_t high, Test test) {
  while (low < high) {
    const ptrdiff_t middle = (low + high) >> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

template <class It, class Less> struct COURSE_DESCRIBED sorted_range {
  unwrapped_type<It> x;
  ptrdiff_t count;
  Less less;
  sorted_range(It first, It last, Less less) : x(detail::unwrap(first)), count(last - first), less(less) {}
  template <class T> ptrdiff_t lower_bound(const T& value) {
    return detail::bisect(0, count, [&](ptrdiff_t i) { return less(x[i], value); });
  }
  template <class T> ptrdiff_t upper_bound(const T& value) {
    return detail::bisect(0, count, [&](ptrdiff_t i) { return !less(value, x[i]); });
  }
  template <class T> bool binary_search(const T& value) {
    const ptrdiff_t index = lower_bound(value);
    return index < count && !less(value, x[index]);
  }
};

// The result of one call, made on the side that has the memory.
template <side place, class Function> auto computed(policy<place> where, Function function) {
  if constexpr (place == side::host) return function(0);
  else return table<decltype(function(0)), place>(where, 1, function)[0];
}
}  // namespace detail

#define COURSE_SEARCH(name, Result, result)                                                                           \
  COURSE_ALGORITHM(class It, class T, class Less = less<>)                                                              \
  Result name(COURSE_WHERE, It first, It last, T value, Less less = {}) {                                             \
    detail::sorted_range<It, Less> range(first, last, less);                                                          \
    auto found = detail::computed(where, [=, value = detail::fetched(value)](ptrdiff_t) mutable { return range.name(value); }); \
    return result;                                                                                                    \
  }                                                                                                                   \
  COURSE_ALGORITHM(class It, class In, class Out, class Less = less<>)                                                \
  Out name(COURSE_WHERE, It first, It last, In values, In values_end, Out out, Less less = {}) {                      \
    detail::sorted_range<It, Less> range(first, last, less);                                                          \
    return thrust::transform(where, values, values_end, out, [=](detail::value_of<In> value) mutable { return range.name(value); }); \
  }                                                                                                                   \
  COURSE_POLICY_IS_OPTIONAL(name)
COURSE_SEARCH(lower_bound, It, first + found)
COURSE_SEARCH(upper_bound, It, first + found)
COURSE_SEARCH(binary_search, bool, found)

COURSE_ALGORITHM(class It, class T, class Less = less<>) pair<It, It> equal_range(COURSE_WHERE, It first, It last, T value, Less less = {}) {
  return {thrust::lower_bound(where, first, last, value, less), thrust::upper_bound(where, first, last, value, less)};
}
COURSE_POLICY_IS_OPTIONAL(equal_range)
}  // namespace thrust
COURSE_BOTH_END
