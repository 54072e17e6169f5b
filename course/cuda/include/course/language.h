// Keywords, vector types and the built-in variables.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__
#define NULL __null

// Without debug information of their own, these functions are reported at the caller's line.
#define COURSE_INLINE inline __attribute__((always_inline, nodebug))
#define COURSE_DEVICE __device__ COURSE_INLINE
#define COURSE_BOTH __host__ __device__ COURSE_INLINE

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef unsigned int uint;

// may_alias also lets instrument.py recognise a copy of one of these.
#define COURSE_WIDE(bytes) __attribute__((aligned(bytes), may_alias))
#define COURSE_VECTORS(name, T)                                                       \
  struct name##1 { T x; };                                                            \
  struct COURSE_WIDE(2 * sizeof(T)) name##2 { T x, y; };                                \
  struct name##3 { T x, y, z; };                                                      \
  struct COURSE_WIDE(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };     \
  COURSE_BOTH name##1 make_##name##1(T x) { return {x}; }                             \
  COURSE_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                     \
  COURSE_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }             \
  COURSE_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
COURSE_VECTORS(char, signed char)
COURSE_VECTORS(uchar, unsigned char)
COURSE_VECTORS(short, short)
COURSE_VECTORS(ushort, unsigned short)
COURSE_VECTORS(int, int)
COURSE_VECTORS(uint, unsigned)
COURSE_VECTORS(long, long)
COURSE_VECTORS(ulong, unsigned long)
COURSE_VECTORS(longlong, long long)
COURSE_VECTORS(ulonglong, unsigned long long)
COURSE_VECTORS(float, float)
COURSE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  COURSE_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  COURSE_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  COURSE_BOTH constexpr operator uint3() const { return {x, y, z}; }
};

// threadIdx.x must read a register, so x, y and z are properties and not fields.
#define COURSE_AXIS(axis, special)                                     \
  __declspec(property(get = read_##axis)) unsigned axis;               \
  static COURSE_DEVICE unsigned read_##axis() { return __nvvm_read_ptx_sreg_##special##_##axis(); }
#define COURSE_BUILT_IN(name, special)                                 \
  struct __course_##name {                                             \
    COURSE_AXIS(x, special) COURSE_AXIS(y, special) COURSE_AXIS(z, special) \
    COURSE_DEVICE operator dim3() const { return {x, y, z}; }          \
    COURSE_DEVICE operator uint3() const { return {x, y, z}; }         \
  };                                                                   \
  extern const __device__ __attribute__((weak)) __course_##name name;
COURSE_BUILT_IN(threadIdx, tid)
COURSE_BUILT_IN(blockIdx, ctaid)
COURSE_BUILT_IN(blockDim, ntid)
COURSE_BUILT_IN(gridDim, nctaid)
#ifdef COURSE_AS_STRICT_AS_NVCC
extern const __device__ int warpSize;
#else
constexpr int warpSize = 32;
#endif

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t);
__device__ void free(void*);
__device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
COURSE_DEVICE void* memcpy(void* to, const void* from, size_t n) { return __builtin_memcpy(to, from, n); }
COURSE_DEVICE void* memset(void* to, int value, size_t n) { return __builtin_memset(to, value, n); }
}
COURSE_DEVICE void* operator new(size_t, void* place) noexcept { return place; }

#include <assert.h>
