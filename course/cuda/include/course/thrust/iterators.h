// Iterators that compute, pick, join or drop their values.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
struct use_default {};
using std::iterator_traits;
template <class It> struct iterator_value { using type = detail::value_of<It>; };
template <class It> struct iterator_difference { using type = ptrdiff_t; };

namespace detail {
template <class It> using reference_of = typename std::iterator_traits<It>::reference;
template <class Given, class Default> using or_default = std::conditional_t<std::is_same_v<Given, use_default>, Default, Given>;
// What a function is given for an element. The host fetches one from the device first.
template <class It> using argument_of = std::conditional_t<side_of<It> == side::device, value_of<It>, reference_of<It>>;
template <class Function, class... Arguments> using result_of =
    std::decay_t<decltype(std::declval<Function&>()(std::declval<Arguments>()...))>;
}  // namespace detail

template <class T> struct counting_iterator : detail::facade<counting_iterator<T>, T, T, detail::side::any> {
  T value;
  explicit counting_iterator(T value = T()) : value(value) {}
  T operator*() const { return value; }
  void step(ptrdiff_t count) { value += count; }
  auto position() const { return std::common_type_t<T, ptrdiff_t>(value); }
  auto unwrapped() const { return *this; }
};
template <class T> counting_iterator<T> make_counting_iterator(T value) { return counting_iterator<T>(value); }

template <class T> struct constant_iterator : detail::facade<constant_iterator<T>, T, T, detail::side::any> {
  T value;
  ptrdiff_t index;
  constant_iterator(T value = T(), ptrdiff_t index = 0) : value(value), index(index) {}
  T operator*() const { return value; }
  void step(ptrdiff_t count) { index += count; }
  ptrdiff_t position() const { return index; }
  auto unwrapped() const { return *this; }
};
template <class T> auto make_constant_iterator(T value, ptrdiff_t index = 0) { return constant_iterator(detail::fetched(value), index); }

namespace detail {
struct nowhere {
  nowhere() = default;
  template <class T> nowhere(const T&) {}
};
}  // namespace detail
template <class = use_default>
struct discard_iterator : detail::facade<discard_iterator<>, detail::nowhere, detail::nowhere, detail::side::any> {
  ptrdiff_t index;
  discard_iterator(ptrdiff_t index = 0) : index(index) {}
  detail::nowhere operator*() const { return {}; }
  void step(ptrdiff_t count) { index += count; }
  ptrdiff_t position() const { return index; }
  auto unwrapped() const { return *this; }
};
inline discard_iterator<> make_discard_iterator(ptrdiff_t index = 0) { return index; }

template <class Function, class It, class Reference = use_default, class = use_default,
          class Value = std::decay_t<detail::or_default<Reference, detail::result_of<Function, detail::argument_of<It>>>>>
struct COURSE_DESCRIBED transform_iterator
    : detail::facade<transform_iterator<Function, It, Reference>, Value, Value, detail::side_of<It>> {
  It source;
  mutable Function function;
  transform_iterator(It source = It(), Function function = Function()) : source(source), function(function) {}
  It base() const { return source; }
  Value operator*() const { return function(static_cast<detail::argument_of<It>>(*source)); }
  void step(ptrdiff_t count) { source += count; }
  It position() const { return source; }
  auto unwrapped() const {
    return transform_iterator<Function, detail::unwrapped_type<It>, Reference>(detail::unwrap(source), function);
  }
};
template <class It, class Function> auto make_transform_iterator(It source, Function function) {
  return transform_iterator<Function, It>(source, function);
}

namespace detail {
template <class Function, class Out> struct transforming_reference {
  Out out;
  Function function;
  template <class T> void operator=(const T& value) { *out = function(value); }
};
}  // namespace detail
template <class Function, class Out>
struct COURSE_DESCRIBED transform_output_iterator
    : detail::facade<transform_output_iterator<Function, Out>, detail::value_of<Out>,
                     detail::transforming_reference<Function, Out>, detail::side_of<Out>> {
  Out out;
  Function function;
  transform_output_iterator(Out out, Function function) : out(out), function(function) {}
  detail::transforming_reference<Function, Out> operator*() const { return {out, function}; }
  void step(ptrdiff_t count) { out += count; }
  Out position() const { return out; }
  auto unwrapped() const { return transform_output_iterator<Function, detail::unwrapped_type<Out>>(detail::unwrap(out), function); }
};
template <class Out, class Function> auto make_transform_output_iterator(Out out, Function function) {
  return transform_output_iterator<Function, Out>(out, function);
}

template <class It, class Indices>
struct COURSE_DESCRIBED permutation_iterator
    : detail::facade<permutation_iterator<It, Indices>, detail::value_of<It>, detail::reference_of<It>,
                     detail::side_of_all<It, Indices>> {
  It elements;
  Indices indices;
  permutation_iterator(It elements = It(), Indices indices = Indices()) : elements(elements), indices(indices) {}
  detail::reference_of<It> operator*() const { return elements[detail::fetched(*indices)]; }
  void step(ptrdiff_t count) { indices += count; }
  Indices position() const { return indices; }
  auto unwrapped() const { return thrust::permutation_iterator(detail::unwrap(elements), detail::unwrap(indices)); }
};
template <class It, class Indices> auto make_permutation_iterator(It elements, Indices indices) {
  return permutation_iterator<It, Indices>(elements, indices);
}

template <class It>
struct COURSE_DESCRIBED reverse_iterator
    : detail::facade<reverse_iterator<It>, detail::value_of<It>, detail::reference_of<It>, detail::side_of<It>> {
  It end;
  ptrdiff_t index = 0;
  explicit reverse_iterator(It end = It()) : end(end) {}
  template <class Other> reverse_iterator(reverse_iterator<Other> other) : end(other.base()) {}
  It base() const { return end - index; }
  detail::reference_of<It> operator*() const { return end[-1 - index]; }
  void step(ptrdiff_t count) { index += count; }
  struct backwards {
    It at;
    ptrdiff_t operator-(const backwards& other) const { return other.at - at; }
  };
  backwards position() const { return {base()}; }
  auto unwrapped() const { return reverse_iterator<detail::unwrapped_type<It>>(detail::unwrap(base())); }
};
template <class It> auto make_reverse_iterator(It end) { return reverse_iterator<It>(end); }

template <class Tuple> struct zip_iterator;
template <class... Its> auto make_zip_iterator(tuple<Its...> parts) { return zip_iterator<tuple<Its...>>(parts); }
template <class... Its> auto make_zip_iterator(Its... parts) { return zip_iterator<tuple<Its...>>(parts...); }
template <class... Its>
struct COURSE_DESCRIBED zip_iterator<tuple<Its...>>
    : detail::facade<zip_iterator<tuple<Its...>>, tuple<detail::value_of<Its>...>,
                     tuple<detail::reference_of<Its>...>, detail::side_of_all<Its...>> {
  tuple<Its...> starts;
  ptrdiff_t index = 0;
  zip_iterator() = default;
  zip_iterator(tuple<Its...> starts) : starts(starts) {}
  zip_iterator(Its... starts) : starts(starts...) {}
  auto get_iterator_tuple() const {
    return detail::spread([&](const Its&... parts) { return thrust::make_tuple(parts + index...); }, starts);
  }
  auto operator*() const {
    return detail::spread([&](const Its&... parts) { return tuple<detail::reference_of<Its>...>(parts[index]...); }, starts);
  }
  void step(ptrdiff_t count) { index += count; }
  auto position() const { return starts.head + index; }
  auto unwrapped() const {
    return detail::spread([&](const Its&... parts) { return thrust::make_zip_iterator(detail::unwrap(parts + index)...); }, starts);
  }
};
template <class... Its> zip_iterator(tuple<Its...>) -> zip_iterator<tuple<Its...>>;
template <class... Its> zip_iterator(Its...) -> zip_iterator<tuple<Its...>>;
}  // namespace thrust
COURSE_BOTH_END
