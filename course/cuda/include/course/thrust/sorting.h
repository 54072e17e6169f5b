// Merging, and what is built on it: sorting, which is always stable, and sets.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// Writes one chunk of the merge of `a` and `b`, from `start` on. A search finds how much of `a` comes before it.
template <class First, class Second, class Out, class Less>
void merge_chunk(First a, ptrdiff_t a_count, Second b, ptrdiff_t b_count, Out& out, ptrdiff_t start, Less& less) {
  ptrdiff_t i = detail::bisect(thrust::max<ptrdiff_t>(0, start - b_count), thrust::min(start, a_count),
                               [&](ptrdiff_t taken) { return !less(b[start - 1 - taken], a[taken]); });
  const ptrdiff_t stop = thrust::min(start + chunk, a_count + b_count);
#pragma unroll 1
  for (ptrdiff_t at = start; at < stop; at++) {
    const ptrdiff_t j = at - i;
    if (j == b_count || (i < a_count && !less(b[j], a[i]))) out[at] = a[i++];
    else out[at] = b[j];
  }
}

template <class T, class It, class Less> void insertion_sort(It x, ptrdiff_t count, Less& less) {
#pragma unroll 1
  for (ptrdiff_t sorted = 1; sorted < count; sorted++) {
    T item = x[sorted];
    ptrdiff_t at = sorted;
    for (; at > 0 && less(item, x[at - 1]); at--) x[at] = x[at - 1];
    x[at] = item;
  }
}

// Each thread sorts a chunk. Then pairs of sorted stretches are merged, from one buffer to the other, until there is one.
template <side place, class It, class Less> void merge_sort(policy<place> where, It first, It last, Less less) {
  using T = value_of<It>;
  const ptrdiff_t count = last - first, parts = parts_of(count, chunk);
  const snapshot<It, place> one(where, first, last);
  const buffer<T, place> other(where, count);
  T *from = one.items, *to = other.items;
  detail::each(where, parts, [=](ptrdiff_t part) mutable {
    detail::insertion_sort<T>(from + part * chunk, thrust::min(+chunk, count - part * chunk), less);
  });
  for (ptrdiff_t width = chunk; width < count; width *= 2, thrust::swap(from, to)) {
    detail::each(where, parts, [=](ptrdiff_t part) mutable {
      const ptrdiff_t within = part * chunk % (2 * width), start = part * chunk - within;
      const ptrdiff_t middle = thrust::min(start + width, count), stop = thrust::min(middle + width, count);
      T* merged = to + start;
      detail::merge_chunk(from + start, middle - start, from + middle, stop - middle, merged, within, less);
    });
  }
  thrust::copy_n(where, from, count, first);
}

template <class Less> auto by_key(Less less) {
  return [=](const auto& a, const auto& b) mutable { return less(a.head, b.head); };
}

// Sets may hold repeats. An element is matched if the other set has more of its value than have come before it.
template <class It, class Other, class Less> auto is_matched(It first, It last, Other other, Other other_end, Less less) {
  return [own = sorted_range<It, Less>(first, last, less), others = sorted_range<Other, Less>(other, other_end, less)](ptrdiff_t i) mutable {
    const value_of<It> value = own.x[i];
    return i - own.lower_bound(value) < others.upper_bound(value) - others.lower_bound(value);
  };
}
}  // namespace detail

COURSE_ALGORITHM(class It, class Less = less<detail::value_of<It>>) void stable_sort(COURSE_WHERE, It first, It last, Less less = {}) {
#ifdef __CUDA_ARCH__  // thrust::seq in a kernel, where there is no room for buffers
  if constexpr (place == detail::side::host) detail::insertion_sort<detail::value_of<It>>(detail::unwrap(first), last - first, less);
  else
#endif
  detail::merge_sort(where, first, last, less);
}
COURSE_ALGORITHM(class Keys, class Values, class Less = less<detail::value_of<Keys>>)
void stable_sort_by_key(COURSE_WHERE, Keys keys, Keys keys_end, Values values, Less less = {}) {
  auto pairs = thrust::make_zip_iterator(keys, values);
  thrust::stable_sort(where, pairs, pairs + (keys_end - keys), detail::by_key(less));
}
COURSE_ALGORITHM(class... Rest) void sort(COURSE_WHERE, Rest... rest) { thrust::stable_sort(where, rest...); }
COURSE_ALGORITHM(class... Rest) void sort_by_key(COURSE_WHERE, Rest... rest) { thrust::stable_sort_by_key(where, rest...); }

#define COURSE_TWO_RANGES(name)                                                                     \
  COURSE_ALGORITHM(class First, class Second, class Out, class Less = less<detail::value_of<First>>) \
  Out name(COURSE_WHERE, First a, First a_end, Second b, Second b_end, Out out, Less less = {})

COURSE_TWO_RANGES(merge) {
  const ptrdiff_t a_count = a_end - a, b_count = b_end - b;
  auto body = [=, a = detail::unwrap(a), b = detail::unwrap(b), out = detail::unwrap(out)](ptrdiff_t part) mutable {
    detail::merge_chunk(a, a_count, b, b_count, out, part * detail::chunk, less);
  };
  detail::each(where, detail::parts_of(a_count + b_count, detail::chunk), body);
  return detail::after(out, a_count + b_count);
}
COURSE_ALGORITHM(class First, class Second, class FirstValues, class SecondValues, class KeysOut, class Out, class Less = less<>)
pair<KeysOut, Out> merge_by_key(COURSE_WHERE, First a, First a_end, Second b, Second b_end, FirstValues a_values, SecondValues b_values,
                                KeysOut keys_out, Out out, Less less = {}) {
  auto a_pairs = thrust::make_zip_iterator(a, a_values);
  auto b_pairs = thrust::make_zip_iterator(b, b_values);
  auto to = thrust::make_zip_iterator(keys_out, out);
  const ptrdiff_t count = thrust::merge(where, a_pairs, a_pairs + (a_end - a), b_pairs, b_pairs + (b_end - b), to, detail::by_key(less)) - to;
  return {keys_out + count, out + count};
}

COURSE_TWO_RANGES(set_intersection) { return detail::select(where, a, a_end - a, out, detail::is_matched(a, a_end, b, b_end, less)); }
COURSE_TWO_RANGES(set_difference) {
  return detail::select(where, a, a_end - a, out, thrust::not_fn(detail::is_matched(a, a_end, b, b_end, less)));
}
COURSE_TWO_RANGES(set_union) {
  const detail::buffer<detail::value_of<Second>, place> only_b(where, b_end - b);
  return thrust::merge(where, a, a_end, only_b.items, thrust::set_difference(where, b, b_end, a, a_end, only_b.items, less), out, less);
}
COURSE_TWO_RANGES(set_symmetric_difference) {
  const detail::buffer<detail::value_of<First>, place> only_a(where, a_end - a);
  const detail::buffer<detail::value_of<Second>, place> only_b(where, b_end - b);
  return thrust::merge(where, only_a.items, thrust::set_difference(where, a, a_end, b, b_end, only_a.items, less),
                       only_b.items, thrust::set_difference(where, b, b_end, a, a_end, only_b.items, less), out, less);
}

COURSE_POLICY_IS_OPTIONAL(stable_sort) COURSE_POLICY_IS_OPTIONAL(stable_sort_by_key) COURSE_POLICY_IS_OPTIONAL(sort)
COURSE_POLICY_IS_OPTIONAL(sort_by_key) COURSE_POLICY_IS_OPTIONAL(merge) COURSE_POLICY_IS_OPTIONAL(merge_by_key)
COURSE_POLICY_IS_OPTIONAL(set_intersection) COURSE_POLICY_IS_OPTIONAL(set_difference) COURSE_POLICY_IS_OPTIONAL(set_union)
COURSE_POLICY_IS_OPTIONAL(set_symmetric_difference)
}  // namespace thrust
COURSE_BOTH_END
