// Running totals, of a whole range or of each run of equal keys.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
template <class T, class Combine> void scan_in_place(on_host, T* items, ptrdiff_t count, Combine combine) {
  for (ptrdiff_t i = 1; i < count; i++) items[i] = combine(items[i - 1], items[i]);
}
// The running totals of whole chunks tell each thread what comes before its own.
template <class T, class Combine> void scan_in_place(on_device where, T* items, ptrdiff_t count, Combine combine) {
  if (count <= 1) return;
  const ptrdiff_t parts = parts_of(count, chunk);
  const table<T, side::device> totals(where, parts - 1, detail::chunk_total<T>(count, chunk, element_at<T*>(items), combine));
  detail::scan_in_place(where, totals.items, parts - 1, combine);
  detail::each(where, parts, [=, before = totals.items](ptrdiff_t part) mutable {
    const ptrdiff_t stop = thrust::min(part * chunk + chunk, count);
    T total = part ? before[part - 1] : items[0];
#pragma unroll 1
    for (ptrdiff_t i = part ? part * chunk : 1; i < stop; i++) items[i] = total = combine(total, items[i]);
  });
}

template <class T, side place> struct running_totals : table<T, place> {
  template <class Item, class Combine>
  running_totals(policy<place> where, ptrdiff_t count, Item item, Combine combine) : table<T, place>(where, count, item) {
    detail::scan_in_place(where, this->items, count, combine);
  }
};

template <class T, side place, class Item, class Out, class Combine>
Out scan(policy<place> where, ptrdiff_t count, Item item, Out out, Combine combine) {
  const running_totals<T, place> totals(where, count, item, combine);
  return thrust::copy_n(where, totals.items, count, out);
}

// For a scan by key: how many runs have started, and the total of the last.
template <class T> struct run_total {
  ptrdiff_t runs;
  T total;
};
// `item(i, is_first)` gives the value at each index.
template <class T, side place, class Keys, class Equal, class Item, class Combine>
auto run_totals(policy<place> where, Keys keys, Keys keys_end, Equal equal, Item item, Combine combine) {
  auto marked = [=, key = detail::unwrap(keys)](ptrdiff_t i) mutable {
    const bool is_first = i == 0 || !equal(key[i - 1], key[i]);
    return run_total<T>{is_first, T(item(i, is_first))};
  };
  auto join = [=](run_total<T> a, run_total<T> b) mutable {
    return run_total<T>{a.runs + b.runs, b.runs ? b.total : T(combine(a.total, b.total))};
  };
  return running_totals<run_total<T>, place>(where, keys_end - keys, marked, join);
}
template <class T, side place, class Keys, class Equal, class Item, class Out, class Combine>
Out scan_by_key(policy<place> where, Keys keys, Keys keys_end, Equal equal, Item item, Out out, Combine combine) {
  const auto totals = detail::run_totals<T>(where, keys, keys_end, equal, item, combine);
  return thrust::transform(where, totals.items, totals.items + (keys_end - keys), out, [](const run_total<T>& each) { return each.total; });
}
template <class It> auto value_in_any_run(It first) {
  return [x = detail::unwrap(first)](ptrdiff_t i, bool) -> value_of<It> { return x[i]; };
}
}  // namespace detail

COURSE_ALGORITHM(class In, class Out, class Combine = plus<>) Out inclusive_scan(COURSE_WHERE, In first, In last, Out out, Combine combine = {}) {
  return detail::scan<detail::value_of<In>>(where, last - first, detail::element_at<In>(first), out, combine);
}
COURSE_ALGORITHM(class In, class Out, class T = detail::value_of<In>, class Combine = plus<>)
Out exclusive_scan(COURSE_WHERE, In first, In last, Out out, T start = T(), Combine combine = {}) {
  auto shifted = [=, x = detail::unwrap(first)](ptrdiff_t i) { return i ? T(x[i - 1]) : start; };
  return detail::scan<T>(where, last - first, shifted, out, combine);
}
COURSE_ALGORITHM(class In, class Out, class Function, class Combine)
Out transform_inclusive_scan(COURSE_WHERE, In first, In last, Out out, Function function, Combine combine) {
  auto values = thrust::make_transform_iterator(first, function);
  return thrust::inclusive_scan(where, values, values + (last - first), out, combine);
}
COURSE_ALGORITHM(class In, class Out, class Function, class T, class Combine)
Out transform_exclusive_scan(COURSE_WHERE, In first, In last, Out out, Function function, T start, Combine combine) {
  auto values = thrust::make_transform_iterator(first, function);
  return thrust::exclusive_scan(where, values, values + (last - first), out, start, combine);
}

COURSE_ALGORITHM(class Keys, class In, class Out, class Equal = equal_to<>, class Combine = plus<>)
Out inclusive_scan_by_key(COURSE_WHERE, Keys keys, Keys keys_end, In values, Out out, Equal equal = {}, Combine combine = {}) {
  return detail::scan_by_key<detail::value_of<In>>(where, keys, keys_end, equal, detail::value_in_any_run(values), out, combine);
}
COURSE_ALGORITHM(class Keys, class In, class Out, class T = detail::value_of<In>, class Equal = equal_to<>, class Combine = plus<>)
Out exclusive_scan_by_key(COURSE_WHERE, Keys keys, Keys keys_end, In values, Out out, T start = T(), Equal equal = {}, Combine combine = {}) {
  auto shifted = [=, x = detail::unwrap(values)](ptrdiff_t i, bool is_first) { return is_first ? start : T(x[i - 1]); };
  return detail::scan_by_key<T>(where, keys, keys_end, equal, shifted, out, combine);
}

COURSE_ALGORITHM(class Keys, class In, class KeysOut, class Out, class Equal = equal_to<>, class Combine = plus<>)
pair<KeysOut, Out> reduce_by_key(COURSE_WHERE, Keys keys, Keys keys_end, In values, KeysOut keys_out, Out out,
                                 Equal equal = {}, Combine combine = {}) {
  const ptrdiff_t count = keys_end - keys;
  const auto totals = detail::run_totals<detail::value_of<In>>(where, keys, keys_end, equal, detail::value_in_any_run(values), combine);
  const detail::snapshot<Keys, place> old(where, keys, keys_end);  // programs often write the keys over themselves
  auto key_to = detail::unwrap(keys_out);
  auto total_to = detail::unwrap(out);
  detail::each(where, count, [=, key = old.items, at = totals.items](ptrdiff_t i) mutable {
    const ptrdiff_t runs = at[i].runs;
    if (i == 0 || at[i - 1].runs != runs) key_to[runs - 1] = key[i];
    if (i == count - 1 || at[i + 1].runs != runs) total_to[runs - 1] = at[i].total;
  });
  const ptrdiff_t runs = count ? totals[count - 1].runs : 0;
  return {detail::after(keys_out, runs), detail::after(out, runs)};
}

COURSE_POLICY_IS_OPTIONAL(inclusive_scan) COURSE_POLICY_IS_OPTIONAL(exclusive_scan)
COURSE_POLICY_IS_OPTIONAL(transform_inclusive_scan) COURSE_POLICY_IS_OPTIONAL(transform_exclusive_scan)
COURSE_POLICY_IS_OPTIONAL(inclusive_scan_by_key) COURSE_POLICY_IS_OPTIONAL(exclusive_scan_by_key)
COURSE_POLICY_IS_OPTIONAL(reduce_by_key)
}  // namespace thrust
COURSE_BOTH_END
