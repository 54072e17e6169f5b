// The algorithms that keep some of the elements. All of them keep their order.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// Copies each element whose index passes `keeps`. Counting those before it gives each its place.
template <side place, class In, class Out, class Test> Out select(policy<place> where, In first, ptrdiff_t count, Out out, Test keeps) {
  auto one_if_kept = [=](ptrdiff_t i) mutable -> ptrdiff_t { return keeps(i) ? 1 : 0; };
  const running_totals<ptrdiff_t, place> counts(where, count, one_if_kept, plus<ptrdiff_t>());
  detail::each(where, count, [kept = counts.items, from = detail::unwrap(first), to = detail::unwrap(out)](ptrdiff_t i) mutable {
    const ptrdiff_t before = i ? kept[i - 1] : 0;
    if (kept[i] > before) to[before] = from[i];
  });
  return detail::after(out, count ? counts[count - 1] : 0);
}
template <side place, class It, class Test> It select_in_place(policy<place> where, It first, It last, Test keeps) {
  const snapshot<It, place> old(where, first, last);
  return detail::select(where, old.items, last - first, first, keeps);
}

template <class It, class Test> auto passes(It first, Test test) {
  return [=, x = detail::unwrap(first)](ptrdiff_t i) mutable { return test(x[i]); };
}
template <class It, class Equal> auto starts_a_run(It first, Equal equal) {
  return [=, x = detail::unwrap(first)](ptrdiff_t i) mutable { return i == 0 || !equal(x[i - 1], x[i]); };
}
}  // namespace detail

COURSE_ALGORITHM(class In, class Stencil, class Out, class Test) Out copy_if(COURSE_WHERE, In first, In last, Stencil stencil, Out out, Test test) {
  return detail::select(where, first, last - first, out, detail::passes(stencil, test));
}
COURSE_ALGORITHM(class In, class Out, class Test) Out copy_if(COURSE_WHERE, In first, In last, Out out, Test test) {
  return thrust::copy_if(where, first, last, first, out, test);
}
COURSE_ALGORITHM(class In, class Stencil, class Out, class Test)
Out remove_copy_if(COURSE_WHERE, In first, In last, Stencil stencil, Out out, Test test) {
  return thrust::copy_if(where, first, last, stencil, out, thrust::not_fn(test));
}
COURSE_ALGORITHM(class In, class Out, class Test) Out remove_copy_if(COURSE_WHERE, In first, In last, Out out, Test test) {
  return thrust::remove_copy_if(where, first, last, first, out, test);
}
COURSE_ALGORITHM(class In, class Out, class T) Out remove_copy(COURSE_WHERE, In first, In last, Out out, T value) {
  return thrust::remove_copy_if(where, first, last, out, detail::equal_to_value(value));
}
COURSE_ALGORITHM(class It, class Stencil, class Test) It remove_if(COURSE_WHERE, It first, It last, Stencil stencil, Test test) {
  return detail::select_in_place(where, first, last, detail::passes(stencil, thrust::not_fn(test)));
}
COURSE_ALGORITHM(class It, class Test) It remove_if(COURSE_WHERE, It first, It last, Test test) {
  return thrust::remove_if(where, first, last, first, test);
}
COURSE_ALGORITHM(class It, class T) It remove(COURSE_WHERE, It first, It last, T value) {
  return thrust::remove_if(where, first, last, detail::equal_to_value(value));
}

COURSE_ALGORITHM(class It, class Equal = equal_to<>) It unique(COURSE_WHERE, It first, It last, Equal equal = {}) {
  return detail::select_in_place(where, first, last, detail::starts_a_run(first, equal));
}
COURSE_ALGORITHM(class In, class Out, class Equal = equal_to<>) Out unique_copy(COURSE_WHERE, In first, In last, Out out, Equal equal = {}) {
  return detail::select(where, first, last - first, out, detail::starts_a_run(first, equal));
}
COURSE_ALGORITHM(class It, class Equal = equal_to<>) ptrdiff_t unique_count(COURSE_WHERE, It first, It last, Equal equal = {}) {
  return thrust::count_if(where, detail::indices(), detail::indices() + (last - first), detail::starts_a_run(first, equal));
}
COURSE_ALGORITHM(class Keys, class Values, class Equal = equal_to<>)
pair<Keys, Values> unique_by_key(COURSE_WHERE, Keys keys, Keys keys_end, Values values, Equal equal = {}) {
  auto pairs = thrust::make_zip_iterator(keys, values);
  const ptrdiff_t kept = detail::select_in_place(where, pairs, pairs + (keys_end - keys), detail::starts_a_run(keys, equal)) - pairs;
  return {keys + kept, values + kept};
}
COURSE_ALGORITHM(class Keys, class Values, class KeysOut, class Out, class Equal = equal_to<>)
pair<KeysOut, Out> unique_by_key_copy(COURSE_WHERE, Keys keys, Keys keys_end, Values values, KeysOut keys_out, Out out, Equal equal = {}) {
  auto from = thrust::make_zip_iterator(keys, values);
  auto to = thrust::make_zip_iterator(keys_out, out);
  const ptrdiff_t kept = detail::select(where, from, keys_end - keys, to, detail::starts_a_run(keys, equal)) - to;
  return {keys_out + kept, out + kept};
}

COURSE_ALGORITHM(class In, class Passed, class Failed, class Test)
pair<Passed, Failed> partition_copy(COURSE_WHERE, In first, In last, Passed passed, Failed failed, Test test) {
  return {thrust::copy_if(where, first, last, passed, test), thrust::remove_copy_if(where, first, last, failed, test)};
}
COURSE_ALGORITHM(class It, class Stencil, class Test) It stable_partition(COURSE_WHERE, It first, It last, Stencil stencil, Test test) {
  const ptrdiff_t count = last - first;
  const detail::table<bool, place> passed(where, count, detail::passes(stencil, test));
  const detail::snapshot<It, place> old(where, first, last);
  const It middle = thrust::copy_if(where, old.items, old.items + count, passed.items, first, identity<bool>());
  thrust::copy_if(where, old.items, old.items + count, passed.items, middle, logical_not<bool>());
  return middle;
}
COURSE_ALGORITHM(class It, class Test) It stable_partition(COURSE_WHERE, It first, It last, Test test) {
  return thrust::stable_partition(where, first, last, first, test);
}
COURSE_ALGORITHM(class It, class... Rest) It partition(COURSE_WHERE, It first, It last, Rest... rest) {
  return thrust::stable_partition(where, first, last, rest...);
}

COURSE_POLICY_IS_OPTIONAL(copy_if) COURSE_POLICY_IS_OPTIONAL(remove_copy_if) COURSE_POLICY_IS_OPTIONAL(remove_copy)
COURSE_POLICY_IS_OPTIONAL(remove_if) COURSE_POLICY_IS_OPTIONAL(remove) COURSE_POLICY_IS_OPTIONAL(unique)
COURSE_POLICY_IS_OPTIONAL(unique_copy) COURSE_POLICY_IS_OPTIONAL(unique_count) COURSE_POLICY_IS_OPTIONAL(unique_by_key)
COURSE_POLICY_IS_OPTIONAL(unique_by_key_copy) COURSE_POLICY_IS_OPTIONAL(partition_copy)
COURSE_POLICY_IS_OPTIONAL(stable_partition) COURSE_POLICY_IS_OPTIONAL(partition)
}  // namespace thrust
COURSE_BOTH_END
