// Function objects, and the placeholders that make `_1 * 2 + _2` into one.
#pragma once

COURSE_BOTH_BEGIN
namespace thrust {
#define COURSE_BINARY(name, Result, formula)                                                                 \
  template <class T = void> struct name { Result operator()(const T& a, const T& b) const { return formula; } }; \
  template <> struct name<void> {                                                                            \
    template <class Left, class Right> auto operator()(const Left& a, const Right& b) const { return formula; } \
  };
COURSE_BINARY(plus, T, a + b) COURSE_BINARY(minus, T, a - b) COURSE_BINARY(multiplies, T, a * b)
COURSE_BINARY(divides, T, a / b) COURSE_BINARY(modulus, T, a % b)
COURSE_BINARY(bit_and, T, a & b) COURSE_BINARY(bit_or, T, a | b) COURSE_BINARY(bit_xor, T, a ^ b)
COURSE_BINARY(minimum, T, b < a ? b : a) COURSE_BINARY(maximum, T, a < b ? b : a)
COURSE_BINARY(equal_to, bool, a == b) COURSE_BINARY(not_equal_to, bool, a != b)
COURSE_BINARY(less, bool, a < b) COURSE_BINARY(less_equal, bool, a <= b)
COURSE_BINARY(greater, bool, a > b) COURSE_BINARY(greater_equal, bool, a >= b)
COURSE_BINARY(logical_and, bool, a && b) COURSE_BINARY(logical_or, bool, a || b)

#define COURSE_UNARY(name, Result, formula)                                                     \
  template <class T = void> struct name { Result operator()(const T& a) const { return formula; } }; \
  template <> struct name<void> { template <class T> auto operator()(const T& a) const { return formula; } };
COURSE_UNARY(negate, T, -a) COURSE_UNARY(square, T, a * a) COURSE_UNARY(logical_not, bool, !a)

template <class = void, class = void> struct project1st {
  template <class Left, class Right> Left operator()(const Left& a, const Right&) const { return a; }
};
template <class = void, class = void> struct project2nd {
  template <class Left, class Right> Right operator()(const Left&, const Right& b) const { return b; }
};

template <class Function> struct not_fun_t {
  mutable Function function;
  template <class... Values> bool operator()(const Values&... values) const { return !function(values...); }
};
template <class Function> not_fun_t<Function> not_fn(Function function) { return {function}; }

template <class Function> struct COURSE_DESCRIBED zip_function {
  mutable Function function;
  zip_function(Function function = {}) : function(function) {}
  template <class Tuple> decltype(auto) operator()(const Tuple& items) const { return detail::spread(function, items); }
};
template <class Function> zip_function<Function> make_zip_function(Function function) { return function; }

// Gone from CUDA 13, and still in many programs.
COURSE_UNARY(identity, T, a)
template <class Function> not_fun_t<Function> not1(Function function) { return {function}; }
template <class Function> not_fun_t<Function> not2(Function function) { return {function}; }
template <class Argument, class Result> struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};
template <class First, class Second, class Result> struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

// In a namespace of their own, so that `swap(a, b)` on Thrust's types still means std::swap alone.
namespace utilities {
template <class T> T min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> T max(const T& a, const T& b) { return a < b ? b : a; }
template <class T, class Less> T min(const T& a, const T& b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less> T max(const T& a, const T& b, Less less) { return less(a, b) ? b : a; }
template <class T> void swap(T& a, T& b) {
  T held = static_cast<T&&>(a);
  a = static_cast<T&&>(b);
  b = static_cast<T&&>(held);
}
template <class It> ptrdiff_t distance(It first, It last) { return last - first; }
template <class It> void advance(It& it, ptrdiff_t steps) { it += steps; }
template <class It> It next(It it, ptrdiff_t steps = 1) { return it + steps; }
template <class It> It prev(It it, ptrdiff_t steps = 1) { return it - steps; }
}  // namespace utilities
using namespace utilities;

namespace expressions {
template <class Formula> struct actor;
template <class T> constexpr bool is_actor = false;
template <class Formula> constexpr bool is_actor<actor<Formula>> = true;
template <class Formula> actor<Formula> make_actor(Formula formula) { return {formula}; }

// An operand is a formula of the arguments, or a plain value.
template <class Operand, class... Values> decltype(auto) evaluate(const Operand& operand, Values&... values) {
  if constexpr (is_actor<Operand>) return operand(values...);
  else return operand;
}

template <class Formula> struct actor {
  Formula formula;
  template <class... Values> decltype(auto) operator()(Values&&... values) const { return formula(values...); }
  template <class Right> auto operator=(Right b) const {
    return make_actor([a = *this, b](auto&... values) { return a(values...) = evaluate(b, values...); });
  }
};

template <size_t index> struct argument {
  template <class... Values> auto& operator()(Values&... values) const { return thrust::get<index>(thrust::tie(values...)); }
};

#define COURSE_INFIX(op)                                                                          \
  template <class Left, class Right, class = std::enable_if_t<is_actor<Left> || is_actor<Right>>> \
  auto operator op(Left a, Right b) {                                                             \
    return make_actor([=](auto&... values) { return evaluate(a, values...) op evaluate(b, values...); }); \
  }
COURSE_INFIX(+) COURSE_INFIX(-) COURSE_INFIX(*) COURSE_INFIX(/) COURSE_INFIX(%) COURSE_INFIX(<<) COURSE_INFIX(>>)
COURSE_INFIX(&) COURSE_INFIX(|) COURSE_INFIX(^) COURSE_INFIX(&&) COURSE_INFIX(||)
COURSE_INFIX(==) COURSE_INFIX(!=) COURSE_INFIX(<) COURSE_INFIX(<=) COURSE_INFIX(>) COURSE_INFIX(>=)
COURSE_INFIX(+=) COURSE_INFIX(-=) COURSE_INFIX(*=) COURSE_INFIX(/=) COURSE_INFIX(%=)
#define COURSE_PREFIX(op)                                       \
  template <class Formula> auto operator op(actor<Formula> a) { \
    return make_actor([=](auto&... values) { return op a(values...); }); \
  }
COURSE_PREFIX(-) COURSE_PREFIX(+) COURSE_PREFIX(!) COURSE_PREFIX(~) COURSE_PREFIX(++) COURSE_PREFIX(--)
}  // namespace expressions

namespace placeholders {
template <size_t index> using placeholder = expressions::actor<expressions::argument<index>>;
constexpr placeholder<0> _1{};
constexpr placeholder<1> _2{};
constexpr placeholder<2> _3{};
constexpr placeholder<3> _4{};
}  // namespace placeholders
}  // namespace thrust
COURSE_BOTH_END
