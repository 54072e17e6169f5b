// copy and fill. Plain ranges need no kernel.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
template <class It, class T> constexpr bool is_array_of =
    std::is_same_v<unwrapped_type<It>, T*> || std::is_same_v<unwrapped_type<It>, const T*>;
}  // namespace detail

template <class In, class Out> Out copy(detail::on_host, In first, In last, Out out) {
  for (; first != last; ++first, ++out) *out = *first;
  return out;
}
template <class In, class Out> Out copy(detail::on_device where, In first, In last, Out out) {
  auto from = detail::unwrap(first);
  auto to = detail::unwrap(out);
  if constexpr (detail::is_array_of<In, detail::value_of<In>> && detail::is_array_of<Out, detail::value_of<In>>)
    detail::transfer(where, to, from, last - first, cudaMemcpyDeviceToDevice);
  else detail::each(where, last - first, [=](ptrdiff_t i) mutable { to[i] = from[i]; });
  return out + (last - first);
}

namespace detail {
// Each of these stages whichever range is not a plain array of the device's type.
template <class In, class Out> Out upload(on_device where, In first, In last, Out out) {
  using T = value_of<Out>;
  const ptrdiff_t count = std::distance(first, last);
  if constexpr (!is_array_of<In, T>) {
    buffer<T, side::host> staged(host, count);
    detail::upload(where, staged.items, thrust::copy(host, first, last, staged.items), out);
  } else if constexpr (!is_array_of<Out, T>) {
    buffer<T, side::device> staged(where, count);
    thrust::copy(where, staged.items, detail::upload(where, first, last, staged.items), out);
  } else {
    detail::transfer(where, detail::unwrap(out), detail::unwrap(first), count, cudaMemcpyHostToDevice);
  }
  return out + count;
}
template <class In, class Out> Out download(In first, In last, Out out) {
  using T = value_of<In>;
  const ptrdiff_t count = last - first;
  if constexpr (!is_array_of<In, T>) {
    snapshot<In, side::device> staged(device, first, last);
    return detail::download(staged.items, staged.items + count, out);
  } else if constexpr (!is_array_of<Out, T>) {
    buffer<T, side::host> staged(host, count);
    return thrust::copy(host, staged.items, detail::download(first, last, staged.items), out);
  } else {
    detail::transfer(device, detail::unwrap(out), detail::unwrap(first), count, cudaMemcpyDeviceToHost);
    return out + count;
  }
}
}  // namespace detail

template <class In, class Out> Out copy(In first, In last, Out out) {
  using detail::side;
  constexpr side from = detail::side_of<In>, to = detail::side_of<Out>;
  if constexpr (from == side::host && to == side::device) return detail::upload(device, first, last, out);
  else if constexpr (from == side::device && to == side::host) return detail::download(first, last, out);
  else return thrust::copy(detail::policy_for<In, Out>(), first, last, out);
}
template <class In, class Out> Out copy_n(In first, ptrdiff_t count, Out out) { return thrust::copy(first, first + count, out); }
COURSE_ALGORITHM(class In, class Out) Out copy_n(COURSE_WHERE, In first, ptrdiff_t count, Out out) {
  return thrust::copy(where, first, first + count, out);
}

COURSE_ALGORITHM(class Out, class T) Out fill_n(COURSE_WHERE, Out first, ptrdiff_t count, T value) {
  const constant_iterator<detail::value_of<Out>> values(detail::fetched(value));
  if constexpr (place == detail::side::device && std::is_pointer_v<detail::unwrapped_type<Out>>)
    return detail::upload(where, values, values + count, first);
  else return thrust::copy(where, values, values + count, first);
}
COURSE_ALGORITHM(class Out, class T) void fill(COURSE_WHERE, Out first, Out last, T value) {
  thrust::fill_n(where, first, last - first, value);
}
COURSE_POLICY_IS_OPTIONAL(fill_n) COURSE_POLICY_IS_OPTIONAL(fill)
}  // namespace thrust
COURSE_BOTH_END
