// Where an algorithm runs, and what it throws when the device fails.
#pragma once

COURSE_UNSEEN_BEGIN
namespace thrust {
struct system_error : std::system_error {
  using std::system_error::system_error;
};
inline const std::error_category& cuda_category() {
  static const struct : std::error_category {
    const char* name() const noexcept override { return "cuda"; }
    std::string message(int code) const override {
      return std::string(cudaGetErrorName(cudaError_t(code))) + ": " + cudaGetErrorString(cudaError_t(code));
    }
  } category;
  return category;
}
namespace system { using thrust::cuda_category, thrust::system_error; }

namespace detail {
inline void check(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (status != cudaSuccess) throw system_error(status, cuda_category());
}
}  // namespace detail
}  // namespace thrust
COURSE_UNSEEN_END

COURSE_BOTH_BEGIN
namespace thrust {
namespace detail {
// `any` is for iterators that need no memory. A range made of several is on the last side that any of them is on.
enum class side { any, host, device };

template <side place> struct policy {
  cudaStream_t stream = nullptr;
  bool waits = true;
  policy on(cudaStream_t other) const { return {other, waits}; }
};
using on_host = policy<side::host>;
using on_device = policy<side::device>;
template <class T> constexpr bool is_policy = std::is_same_v<T, on_host> || std::is_same_v<T, on_device>;

template <class It> using value_of = typename std::iterator_traits<It>::value_type;
template <class It> using category_of = typename std::iterator_traits<It>::iterator_category;

// What is no iterator at all is on `any` side.
template <class T, class = void> constexpr side side_of_plain = side::any;
template <class T> constexpr side side_of_plain<T, std::void_t<category_of<T>>> =
    std::is_function_v<std::remove_pointer_t<T>> ? side::any : side::host;
template <class T, class = void> constexpr side side_of = side_of_plain<T>;
template <class T> constexpr side side_of<T, std::void_t<decltype(T::memory_side)>> = T::memory_side;
template <class... Its> constexpr side side_of_all =
    ((side_of<Its> == side::device) || ...) ? side::device : ((side_of<Its> == side::host) || ...) ? side::host : side::any;

// The policy of a call that names none.
template <class... Arguments> using policy_for = policy<side_of_all<Arguments...> == side::host ? side::host : side::device>;

template <class First, class... Rest> policy_for<First, Rest...> checked_policy() {
  constexpr bool is_on_device = side_of_all<First, Rest...> == side::device;
  constexpr bool takes_host_range =  // a pointer may also be the value to look for
      side_of<First> == side::host || ((side_of<Rest> == side::host && !std::is_convertible_v<Rest, value_of<First>>) || ...);
  constexpr bool takes_function = (std::is_function_v<std::remove_pointer_t<Rest>> || ...);
  static_assert(!is_on_device || !takes_host_range,
                "only thrust::copy can mix host and device iterators. Use one kind, and wrap a pointer from cudaMalloc "
                "with thrust::device_pointer_cast");
  static_assert(!is_on_device || !takes_function,
                "the device cannot call a function by its address on the host. Pass a struct with a __device__ "
                "operator(), or a __device__ lambda");
  return {};
}
}  // namespace detail

constexpr detail::on_host host, seq;
constexpr detail::on_device device;
namespace cuda { constexpr detail::on_device par, par_nosync{nullptr, false}; }
namespace cpp { constexpr detail::on_host par; }
namespace system { namespace cuda = thrust::cuda; }
}  // namespace thrust
COURSE_BOTH_END

// Each algorithm is written once, with its policy first. This adds the form without one.
// All of them spell out their result's type, or clang would not trace an error back to the learner's line.
#define COURSE_POLICY_IS_OPTIONAL(name)                                                                       \
  template <class First, class... Rest, class = std::enable_if_t<!detail::is_policy<First>>>                  \
  auto name(First first, Rest... rest)                                                                        \
      -> decltype(thrust::name(detail::policy_for<First, Rest...>(), first, detail::fetched(rest)...)) {      \
    return thrust::name(detail::checked_policy<First, Rest...>(), first, detail::fetched(rest)...);           \
  }
#define COURSE_ALGORITHM(...) template <detail::side place, __VA_ARGS__>
#define COURSE_WHERE detail::policy<place> where
