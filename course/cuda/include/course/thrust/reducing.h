// The algorithms that make one value of a range.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// Each thread combines one chunk of neighbours, so the operation need not commute.
template <class T, class Item, class Combine> auto chunk_total(ptrdiff_t count, ptrdiff_t size, Item item, Combine combine) {
  return [=](ptrdiff_t part) mutable {
    const ptrdiff_t start = part * size, stop = thrust::min(start + size, count);
    T total = item(start);
#pragma unroll 1
    for (ptrdiff_t i = start + 1; i < stop; i++) total = combine(total, item(i));
    return total;
  };
}

// The total of `item(0)` to `item(count - 1)`, of which there is at least one.
template <class T, class Item, class Combine>
T total_on_device(on_device where, ptrdiff_t count, ptrdiff_t size, Item item, Combine combine) {
  const ptrdiff_t parts = parts_of(count, size);
  const table<T, side::device> totals(where, parts, detail::chunk_total<T>(count, size, item, combine));
  return parts == 1 ? totals[0] : detail::total_on_device<T>(where, parts, chunk, element_at<T*>(totals.items), combine);
}

template <side place, class Item, class T, class Combine> T fold(policy<place> where, ptrdiff_t count, Item item, T start, Combine combine) {
  if constexpr (place == side::host) {
    for (ptrdiff_t i = 0; i < count; i++) start = combine(start, item(i));
    return start;
  } else {
    auto start_then_items = [=](ptrdiff_t i) mutable { return i ? T(item(i - 1)) : start; };
    const ptrdiff_t size = count > 1 << 20 ? chunk : 1;  // where there are few items, each may be a lot of work
    return count > 0 ? detail::total_on_device<T>(where, count + 1, size, start_then_items, combine) : start;
  }
}

// The first index that passes the test, or `count`.
template <side place, class Test> ptrdiff_t first_index(policy<place> where, ptrdiff_t count, Test test) {
  return detail::fold(where, count, [=](ptrdiff_t i) mutable { return test(i) ? i : count; }, count, minimum<ptrdiff_t>());
}
}  // namespace detail

COURSE_ALGORITHM(class It, class T = detail::value_of<It>, class Combine = plus<detail::fetched_type<T>>)
detail::fetched_type<T> reduce(COURSE_WHERE, It first, It last, T start = T(), Combine combine = {}) {
  return detail::fold(where, last - first, detail::element_at<It>(first), detail::fetched(start), combine);
}
COURSE_ALGORITHM(class It, class Function, class T, class Combine)
detail::fetched_type<T> transform_reduce(COURSE_WHERE, It first, It last, Function function, T start, Combine combine) {
  auto item = [=, x = detail::unwrap(first)](ptrdiff_t i) mutable { return function(x[i]); };
  return detail::fold(where, last - first, item, detail::fetched(start), combine);
}
COURSE_ALGORITHM(class It, class Second, class T, class Combine = plus<T>, class Multiply = multiplies<T>)
T inner_product(COURSE_WHERE, It first, It last, Second second, T start, Combine combine = {}, Multiply multiply = {}) {
  auto item = [=, a = detail::unwrap(first), b = detail::unwrap(second)](ptrdiff_t i) mutable { return multiply(a[i], b[i]); };
  return detail::fold(where, last - first, item, start, combine);
}

COURSE_ALGORITHM(class It, class Test) ptrdiff_t count_if(COURSE_WHERE, It first, It last, Test test) {
  auto one_if = [=](auto&& x) mutable -> ptrdiff_t { return test(x) ? 1 : 0; };
  return thrust::transform_reduce(where, first, last, one_if, ptrdiff_t(0), plus<ptrdiff_t>());
}
COURSE_ALGORITHM(class It, class T) ptrdiff_t count(COURSE_WHERE, It first, It last, T value) {
  return thrust::count_if(where, first, last, detail::equal_to_value(value));
}

COURSE_ALGORITHM(class It, class Less = less<detail::value_of<It>>) It min_element(COURSE_WHERE, It first, It last, Less less = {}) {
  auto better = [=, x = detail::unwrap(first)](ptrdiff_t i, ptrdiff_t j) mutable { return less(x[j], x[i]) ? j : i; };
  return first + detail::fold(where, last - first, identity<ptrdiff_t>(), ptrdiff_t(0), better);
}
COURSE_ALGORITHM(class It, class Less = less<detail::value_of<It>>) It max_element(COURSE_WHERE, It first, It last, Less less = {}) {
  return thrust::min_element(where, first, last, [=](auto&& a, auto&& b) mutable { return less(b, a); });
}
COURSE_ALGORITHM(class It, class Less = less<detail::value_of<It>>) pair<It, It> minmax_element(COURSE_WHERE, It first, It last, Less less = {}) {
  return {thrust::min_element(where, first, last, less), thrust::max_element(where, first, last, less)};
}

COURSE_ALGORITHM(class It, class Test) It find_if(COURSE_WHERE, It first, It last, Test test) {
  return first + detail::first_index(where, last - first, [=, x = detail::unwrap(first)](ptrdiff_t i) mutable { return test(x[i]); });
}
COURSE_ALGORITHM(class It, class Test) It find_if_not(COURSE_WHERE, It first, It last, Test test) {
  return thrust::find_if(where, first, last, thrust::not_fn(test));
}
COURSE_ALGORITHM(class It, class T) It find(COURSE_WHERE, It first, It last, T value) {
  return thrust::find_if(where, first, last, detail::equal_to_value(value));
}
COURSE_ALGORITHM(class It, class Test) bool any_of(COURSE_WHERE, It first, It last, Test test) {
  return thrust::find_if(where, first, last, test) != last;
}
COURSE_ALGORITHM(class It, class Test) bool none_of(COURSE_WHERE, It first, It last, Test test) {
  return !thrust::any_of(where, first, last, test);
}
COURSE_ALGORITHM(class It, class Test) bool all_of(COURSE_WHERE, It first, It last, Test test) {
  return thrust::none_of(where, first, last, thrust::not_fn(test));
}

COURSE_ALGORITHM(class It, class Second, class Equal = equal_to<>)
pair<It, Second> mismatch(COURSE_WHERE, It first, It last, Second second, Equal equal = {}) {
  auto differ = [=, a = detail::unwrap(first), b = detail::unwrap(second)](ptrdiff_t i) mutable { return !equal(a[i], b[i]); };
  const ptrdiff_t index = detail::first_index(where, last - first, differ);
  return {first + index, second + index};
}
COURSE_ALGORITHM(class It, class Second, class Equal = equal_to<>) bool equal(COURSE_WHERE, It first, It last, Second second, Equal equal = {}) {
  return thrust::mismatch(where, first, last, second, equal).first == last;
}
COURSE_ALGORITHM(class It, class Less = less<detail::value_of<It>>) It is_sorted_until(COURSE_WHERE, It first, It last, Less less = {}) {
  return first == last ? last : thrust::mismatch(where, first + 1, last, first, thrust::not_fn(less)).first;
}
COURSE_ALGORITHM(class It, class Less = less<detail::value_of<It>>) bool is_sorted(COURSE_WHERE, It first, It last, Less less = {}) {
  return thrust::is_sorted_until(where, first, last, less) == last;
}

COURSE_POLICY_IS_OPTIONAL(reduce) COURSE_POLICY_IS_OPTIONAL(transform_reduce) COURSE_POLICY_IS_OPTIONAL(inner_product)
COURSE_POLICY_IS_OPTIONAL(count_if) COURSE_POLICY_IS_OPTIONAL(count) COURSE_POLICY_IS_OPTIONAL(min_element)
COURSE_POLICY_IS_OPTIONAL(max_element) COURSE_POLICY_IS_OPTIONAL(minmax_element) COURSE_POLICY_IS_OPTIONAL(find_if)
COURSE_POLICY_IS_OPTIONAL(find_if_not) COURSE_POLICY_IS_OPTIONAL(find) COURSE_POLICY_IS_OPTIONAL(any_of)
COURSE_POLICY_IS_OPTIONAL(none_of) COURSE_POLICY_IS_OPTIONAL(all_of) COURSE_POLICY_IS_OPTIONAL(mismatch)
COURSE_POLICY_IS_OPTIONAL(equal) COURSE_POLICY_IS_OPTIONAL(is_sorted_until) COURSE_POLICY_IS_OPTIONAL(is_sorted)
}  // namespace thrust
COURSE_BOTH_END
