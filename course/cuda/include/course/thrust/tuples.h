// tuple and pair, which unlike the C++ library's also work in kernels.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
template <class... Types> struct tuple {
  friend bool operator==(tuple, tuple) { return true; }
  friend bool operator<(tuple, tuple) { return false; }
};

// An item may be a reference, and then assigning to the tuple assigns through it.
template <class Head, class... Rest> struct COURSE_DESCRIBED tuple<Head, Rest...> {
  Head head;
  [[no_unique_address]] tuple<Rest...> rest;

  tuple() : head(), rest() {}
  tuple(const tuple&) = default;
  tuple(const Head& head, const Rest&... rest) : head(head), rest(rest...) {}
  template <class Other, class... Others,
            class = std::enable_if_t<sizeof...(Others) == sizeof...(Rest) && std::is_constructible_v<Head, const Other&>>>
  tuple(const tuple<Other, Others...>& other) : head(other.head), rest(other.rest) {}

  tuple& operator=(const tuple& other) { return operator= <Head, Rest...>(other); }
  template <class... Others> tuple& operator=(const tuple<Others...>& other) {
    head = other.head;
    rest = other.rest;
    return *this;
  }
  template <class Pair, class = typename Pair::first_type> tuple& operator=(const Pair& other) {
    head = other.first;
    rest.head = other.second;
    return *this;
  }
};

template <class First, class Second> struct pair {
  using first_type = First;
  using second_type = Second;
  First first;
  Second second;

  pair() : first(), second() {}
  pair(const First& first, const Second& second) : first(first), second(second) {}
  template <class Pair, class = typename Pair::first_type> pair(const Pair& other) : first(other.first), second(other.second) {}
};

template <class... Types> tuple<Types...> make_tuple(Types... items) { return {items...}; }
template <class... Types> tuple<Types&...> tie(Types&... items) { return {items...}; }
template <class First, class Second> pair<First, Second> make_pair(First first, Second second) { return {first, second}; }

#define COURSE_GET(qualified)                                                                 \
  template <size_t index, class... Types> auto& get(tuple<Types...> qualified items) {        \
    if constexpr (index == 0) return items.head;                                              \
    else return thrust::get<index - 1>(items.rest);                                           \
  }                                                                                           \
  template <size_t index, class First, class Second> auto& get(pair<First, Second> qualified items) { \
    if constexpr (index == 0) return items.first;                                             \
    else return items.second;                                                                 \
  }
COURSE_GET(&) COURSE_GET(const&)
// What `auto [a, b] = items` calls.
template <size_t index, class... Types> __type_pack_element<index, Types...>&& get(tuple<Types...>&& items) {
  return static_cast<__type_pack_element<index, Types...>&&>(thrust::get<index>(items));
}

#define COURSE_TUPLES template <class... Left, class... Right> bool
COURSE_TUPLES operator==(const tuple<Left...>& a, const tuple<Right...>& b) { return a.head == b.head && a.rest == b.rest; }
COURSE_TUPLES operator<(const tuple<Left...>& a, const tuple<Right...>& b) {
  return a.head < b.head || (!(b.head < a.head) && a.rest < b.rest);
}
COURSE_TUPLES operator==(const pair<Left...>& a, const pair<Right...>& b) { return a.first == b.first && a.second == b.second; }
COURSE_TUPLES operator<(const pair<Left...>& a, const pair<Right...>& b) {
  return thrust::tie(a.first, a.second) < thrust::tie(b.first, b.second);
}
#define COURSE_OTHER_COMPARISONS(kind)                                                           \
  COURSE_TUPLES operator!=(const kind<Left...>& a, const kind<Right...>& b) { return !(a == b); } \
  COURSE_TUPLES operator>(const kind<Left...>& a, const kind<Right...>& b) { return b < a; }      \
  COURSE_TUPLES operator<=(const kind<Left...>& a, const kind<Right...>& b) { return !(b < a); }  \
  COURSE_TUPLES operator>=(const kind<Left...>& a, const kind<Right...>& b) { return !(a < b); }
COURSE_OTHER_COMPARISONS(tuple) COURSE_OTHER_COMPARISONS(pair)

using std::tuple_element;
using std::tuple_size;

namespace detail {
template <class Function, class Tuple, size_t... indices>
decltype(auto) spread(Function&& function, Tuple& items, std::index_sequence<indices...>) {
  return function(thrust::get<indices>(items)...);
}
// Calls a function with the items of a tuple as its arguments.
template <class Function, class... Types> decltype(auto) spread(Function&& function, const tuple<Types...>& items) {
  return detail::spread(function, items, std::index_sequence_for<Types...>());
}
}  // namespace detail
}  // namespace thrust
COURSE_BOTH_END

template <class... Types> struct std::tuple_size<thrust::tuple<Types...>> : std::integral_constant<size_t, sizeof...(Types)> {};
template <size_t index, class... Types> struct std::tuple_element<index, thrust::tuple<Types...>> {
  using type = __type_pack_element<index, Types...>;
};
