// The algorithms that treat each element by itself.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// Calls `body` with the elements that the ranges have at each index.
template <side place, class Body, class... Its> void together(policy<place> where, ptrdiff_t count, Body body, Its... firsts) {
  detail::each(where, count, [=, ranges = thrust::make_tuple(detail::unwrap(firsts)...)](ptrdiff_t i) mutable {
    detail::spread([&](auto... range) { body(range[i]...); }, ranges);
  });
}
inline counting_iterator<ptrdiff_t> indices() { return counting_iterator<ptrdiff_t>(0); }
}  // namespace detail

COURSE_ALGORITHM(class It, class Function) It for_each_n(COURSE_WHERE, It first, ptrdiff_t count, Function function) {
  detail::together(where, count, function, first);
  return first + count;
}
COURSE_ALGORITHM(class It, class Function) It for_each(COURSE_WHERE, It first, It last, Function function) {
  return thrust::for_each_n(where, first, last - first, function);
}

COURSE_ALGORITHM(class In, class Out, class Function) Out transform(COURSE_WHERE, In first, In last, Out out, Function function) {
  detail::together(where, last - first, [=](auto&& x, auto&& y) mutable { y = function(x); }, first, out);
  return detail::after(out, last - first);
}
COURSE_ALGORITHM(class In, class Second, class Out, class Function)
Out transform(COURSE_WHERE, In first, In last, Second second, Out out, Function function) {
  detail::together(where, last - first, [=](auto&& a, auto&& b, auto&& y) mutable { y = function(a, b); }, first, second, out);
  return detail::after(out, last - first);
}

COURSE_ALGORITHM(class In, class Stencil, class Out, class Function, class Test)
Out transform_if(COURSE_WHERE, In first, In last, Stencil stencil, Out out, Function function, Test test) {
  auto from = detail::unwrap(first);  // an element that fails the test may not be there to read
  auto to = detail::unwrap(out);
  auto body = [=](ptrdiff_t i, auto&& mark) mutable { if (test(mark)) to[i] = function(from[i]); };
  detail::together(where, last - first, body, detail::indices(), stencil);
  return out + (last - first);
}
COURSE_ALGORITHM(class In, class Out, class Function, class Test)
Out transform_if(COURSE_WHERE, In first, In last, Out out, Function function, Test test) {
  return thrust::transform_if(where, first, last, first, out, function, test);
}
COURSE_ALGORITHM(class In, class Second, class Stencil, class Out, class Function, class Test)
Out transform_if(COURSE_WHERE, In first, In last, Second second, Stencil stencil, Out out, Function function, Test test) {
  auto pairs = thrust::make_zip_iterator(first, second);
  return thrust::transform_if(where, pairs, pairs + (last - first), stencil, out, thrust::make_zip_function(function), test);
}

COURSE_ALGORITHM(class Out, class Function) void tabulate(COURSE_WHERE, Out first, Out last, Function function) {
  thrust::transform(where, detail::indices(), detail::indices() + (last - first), first, function);
}
COURSE_ALGORITHM(class Out, class T = detail::value_of<Out>) void sequence(COURSE_WHERE, Out first, Out last, T start = 0, T step = 1) {
  thrust::tabulate(where, first, last, [=](ptrdiff_t i) { return start + step * static_cast<T>(i); });
}
COURSE_ALGORITHM(class Out, class Function) Out generate_n(COURSE_WHERE, Out first, ptrdiff_t count, Function function) {
  detail::together(where, count, [=](auto&& y) mutable { y = function(); }, first);
  return detail::after(first, count);
}
COURSE_ALGORITHM(class Out, class Function) void generate(COURSE_WHERE, Out first, Out last, Function function) {
  thrust::generate_n(where, first, last - first, function);
}

COURSE_ALGORITHM(class It, class Stencil, class Test, class T)
void replace_if(COURSE_WHERE, It first, It last, Stencil stencil, Test test, T value) {
  auto body = [=, value = detail::fetched(value)](auto&& x, auto&& mark) mutable { if (test(mark)) x = value; };
  detail::together(where, last - first, body, first, stencil);
}
COURSE_ALGORITHM(class It, class Test, class T) void replace_if(COURSE_WHERE, It first, It last, Test test, T value) {
  thrust::replace_if(where, first, last, first, test, value);
}
COURSE_ALGORITHM(class It, class T) void replace(COURSE_WHERE, It first, It last, T old, T value) {
  thrust::replace_if(where, first, last, detail::equal_to_value(old), value);
}
COURSE_ALGORITHM(class In, class Out, class Test, class T) Out replace_copy_if(COURSE_WHERE, In first, In last, Out out, Test test, T value) {
  using Value = detail::value_of<In>;
  return thrust::transform(where, first, last, out, [=, value = Value(value)](Value x) mutable { return test(x) ? value : x; });
}
COURSE_ALGORITHM(class In, class Out, class T) Out replace_copy(COURSE_WHERE, In first, In last, Out out, T old, T value) {
  return thrust::replace_copy_if(where, first, last, out, detail::equal_to_value(old), value);
}

COURSE_ALGORITHM(class Map, class In, class Out) Out gather(COURSE_WHERE, Map map, Map map_end, In elements, Out out) {
  return thrust::copy_n(where, thrust::make_permutation_iterator(elements, map), map_end - map, out);
}
COURSE_ALGORITHM(class Map, class Stencil, class In, class Out, class Test = identity<>)
Out gather_if(COURSE_WHERE, Map map, Map map_end, Stencil stencil, In elements, Out out, Test test = {}) {
  auto picked = thrust::make_permutation_iterator(elements, map);
  return thrust::transform_if(where, picked, picked + (map_end - map), stencil, out, identity<>(), test);
}
COURSE_ALGORITHM(class In, class Map, class Out) void scatter(COURSE_WHERE, In first, In last, Map map, Out out) {
  thrust::copy(where, first, last, thrust::make_permutation_iterator(out, map));
}
COURSE_ALGORITHM(class In, class Map, class Stencil, class Out, class Test = identity<>)
void scatter_if(COURSE_WHERE, In first, In last, Map map, Stencil stencil, Out out, Test test = {}) {
  thrust::transform_if(where, first, last, stencil, thrust::make_permutation_iterator(out, map), identity<>(), test);
}

COURSE_ALGORITHM(class It, class Second) Second swap_ranges(COURSE_WHERE, It first, It last, Second second) {
  auto exchange = [](auto&& a, auto&& b) { detail::value_of<It> held = a; a = b; b = held; };
  detail::together(where, last - first, exchange, first, second);
  return second + (last - first);
}
COURSE_ALGORITHM(class It) void reverse(COURSE_WHERE, It first, It last) {
  thrust::swap_ranges(where, first, first + (last - first) / 2, thrust::make_reverse_iterator(last));
}
COURSE_ALGORITHM(class In, class Out) Out reverse_copy(COURSE_WHERE, In first, In last, Out out) {
  return thrust::copy_n(where, thrust::make_reverse_iterator(last), last - first, out);
}

COURSE_ALGORITHM(class In, class Out, class Function = minus<>)
Out adjacent_difference(COURSE_WHERE, In first, In last, Out out, Function function = {}) {
  const detail::snapshot<In, place> old(where, first, last);
  auto difference = [=, x = old.items](ptrdiff_t i) mutable -> detail::value_of<In> { return i ? function(x[i], x[i - 1]) : x[0]; };
  return thrust::transform(where, detail::indices(), detail::indices() + (last - first), out, difference);
}

COURSE_POLICY_IS_OPTIONAL(for_each_n) COURSE_POLICY_IS_OPTIONAL(for_each) COURSE_POLICY_IS_OPTIONAL(transform)
COURSE_POLICY_IS_OPTIONAL(transform_if) COURSE_POLICY_IS_OPTIONAL(tabulate) COURSE_POLICY_IS_OPTIONAL(sequence)
COURSE_POLICY_IS_OPTIONAL(generate_n) COURSE_POLICY_IS_OPTIONAL(generate) COURSE_POLICY_IS_OPTIONAL(replace_if)
COURSE_POLICY_IS_OPTIONAL(replace) COURSE_POLICY_IS_OPTIONAL(replace_copy_if) COURSE_POLICY_IS_OPTIONAL(replace_copy)
COURSE_POLICY_IS_OPTIONAL(gather) COURSE_POLICY_IS_OPTIONAL(gather_if) COURSE_POLICY_IS_OPTIONAL(scatter)
COURSE_POLICY_IS_OPTIONAL(scatter_if) COURSE_POLICY_IS_OPTIONAL(swap_ranges) COURSE_POLICY_IS_OPTIONAL(reverse)
COURSE_POLICY_IS_OPTIONAL(reverse_copy) COURSE_POLICY_IS_OPTIONAL(adjacent_difference)
}  // namespace thrust
COURSE_BOTH_END
