// Each kernel gets three arrays of seeded inputs and a zeroed `out`. Its name ends with their types.
// `put` adds a row to `out`, which has the bits of one result for each thread.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef signed char s8;
typedef unsigned char u8;
typedef int s32;
typedef unsigned u32;
typedef long long s64;
typedef unsigned long long u64;
typedef half f16;
typedef nv_bfloat16 bf16;
typedef float f32;
typedef double f64;

#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define KERNEL(name, Factor, Sum) \
    extern "C" __global__ void name##__##Factor##_##Sum(const void* xs, const void* ys, const void* zs, u64* out)
#define INPUTS(Factor, Sum) (const Factor*)xs, (const Factor*)ys, (const Sum*)zs, Rows{out + ID}

struct Rows {
    u64* next;
    template <class T> __device__ void operator()(T value) {
        u64 bits = 0;
        memcpy(&bits, &value, sizeof value);
        *next = bits;
        next += gridDim.x * blockDim.x;
    }
    template <class T, class... More> __device__ void operator()(T value, More... more) {
        (*this)(value);
        (*this)(more...);
    }
};
