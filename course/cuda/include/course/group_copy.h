// The copy behind every memcpy_async. It runs in the background where the hardware can do that.
#pragma once
#include <cuda_pipeline.h>

namespace cuda {
// A size, with the promise that it and both addresses are multiples of Alignment.
template <size_t Alignment> struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;
  COURSE_BOTH explicit constexpr aligned_size_t(size_t value) : value(value) {}
  COURSE_BOTH constexpr operator size_t() const { return value; }
};
}  // namespace cuda

namespace __course {
template <class T, class Bytes> constexpr size_t alignment = alignof(T);
template <class Bytes> constexpr size_t alignment<void, Bytes> = 1;
template <class T, size_t Promised> constexpr size_t alignment<T, cuda::aligned_size_t<Promised>> =
    Promised > alignment<T, size_t> ? Promised : alignment<T, size_t>;
template <size_t Promised> constexpr size_t alignment<void, cuda::aligned_size_t<Promised>> = Promised;
template <class To, class From, class Bytes> constexpr size_t alignment_of_both =
    __is_same(To, From) ? alignment<To, Bytes> : alignment<void, Bytes>;

// Each of the `threads` copies its share of the pieces.
template <size_t Alignment>
COURSE_DEVICE void copy_together(size_t rank, size_t threads, void* to, const void* from, size_t bytes) {
  constexpr size_t piece = Alignment < 16 ? Alignment : 16;
  if constexpr (piece < 4) {
    if (((size_t)to | (size_t)from | bytes) % 4 == 0) return copy_together<4>(rank, threads, to, from, bytes);
  }
  struct COURSE_WIDE(piece) Piece { char bytes[piece]; };
  const bool in_background = piece >= 4 && __nvvm_isspacep_shared(to) && __nvvm_isspacep_global(from);
  for (size_t at = rank * piece; at < bytes; at += threads * piece) {
    if (in_background) __pipeline_memcpy_async((char*)to + at, (const char*)from + at, piece);
    else *(Piece*)((char*)to + at) = *(const Piece*)((const char*)from + at);
  }
}
}  // namespace __course
