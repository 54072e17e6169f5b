// Each kernel keeps one part of a GPU as busy as it can be, or waits for one part again and again.
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL nothing() {}

KERNEL copy(const float4* from, float4* to) { to[THREAD] = from[THREAD]; }

// In these two, `mask` wraps an index round, so that a large grid uses a small array many times.
KERNEL read_l2(const float4* from, int mask, float* out) {
    float sum = 0, x, y, z, w;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const float4* at = from + ((8 * blockIdx.x + i) * blockDim.x + threadIdx.x & mask);
        asm volatile("ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];"  // past L1
                     : "=f"(x), "=f"(y), "=f"(z), "=f"(w) : "l"(at));
        sum += x + y + z + w;
    }
    if (sum < 0) *out = sum;
}

KERNEL write_l2(float* to, int mask, int stride) {
#pragma unroll
    for (int i = 0; i < 8; i++) to[((8 * blockIdx.x + i) * blockDim.x + threadIdx.x) * stride & mask] = i;
}

// Each word holds the index of the next. A launch goes on from where the last one stopped.
KERNEL chase(const unsigned* next, int steps, unsigned* place) {
    unsigned at = *place;
#pragma unroll 16
    for (int step = 0; step < steps; step++) at = next[at];
    *place = at;
}

KERNEL chase_shared(const unsigned* next, int steps, unsigned* place) {
    __shared__ unsigned near[1024];
    for (int line = 0; line < 1024; line += 32) near[line] = next[line];
    unsigned at = *place;
#pragma unroll 16
    for (int step = 0; step < steps; step++) at = near[at];
    *place = at;
}

// `zero` hides from the assembler that a warp has one address, so it cannot add the lanes up first.
KERNEL add_integers(int* total, int zero) { atomicAdd(total + zero * threadIdx.x, 1); }
KERNEL add_floats(float* total, int zero) { atomicAdd(total + zero * threadIdx.x, 1.0f); }

// In each turn, a thread makes 128 updates, in eight chains that do not wait for each other.
template <class T, class Update> __device__ void repeat(int turns, void* data, Update update) {
    T values[8], *own = (T*)data + threadIdx.x;
#pragma unroll
    for (int i = 0; i < 8; i++) values[i] = own[256 * i];
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int i = 0; i < 128; i++) update(values[i % 8]);
#pragma unroll
    for (int i = 0; i < 8; i++) own[256 * i] = values[i];
}

#define PEAK(name, T, ...) \
    KERNEL name(int turns, void* data) { repeat<T>(turns, data, [=](T& x) { __VA_ARGS__; }); }

PEAK(f32, float, x = x * x + 0.125f)
PEAK(f64, double, x = x * x + 0.125)
PEAK(f16, half2, x = __hfma2(x, x, x))
PEAK(special, float, asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)))

#if __CUDA_ARCH__ >= 800
#define MMA(form, kind)                                                                       \
    asm volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, "   \
                 "{%0, %1, %2, %3};" : kind(x.x), kind(x.y), kind(x.z), kind(x.w) : "r"(turns))

PEAK(tensor_f16, float4, MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f"))
PEAK(tensor_tf32, float4, MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f"))
PEAK(tensor_s8, int4, MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r"))
PEAK(tensor_f64, double2,
     asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
                  : "+d"(x.x), "+d"(x.y) : "d"(0.5)))
#endif
