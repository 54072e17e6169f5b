// Dot products, which leave a part for each block or add to one total, and other uses of atomics.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;
constexpr int THREADS = 512;

// Interleaved, with the busy threads side by side, so the banks conflict.
__global__ void dot_interleaved(const float *x, const float *y, float *result, int count) {
  __shared__ float cache[THREADS];
  const int id = blockIdx.x * THREADS + threadIdx.x;
  cache[threadIdx.x] = id < count ? x[id] * y[id] : 0.f;
  for (int step = 1; step < blockDim.x; step <<= 1) {
    __syncthreads();
    const int at = 2 * step * threadIdx.x;
    if (at < blockDim.x) cache[at] += cache[at + step];
  }
  if (threadIdx.x == 0) result[blockIdx.x] = cache[0];
}

// Each thread starts with two products.
__global__ void dot_sequential(const float *x, const float *y, float *result, int count) {
  __shared__ float cache[THREADS];
  const int id = blockIdx.x * 2 * THREADS + threadIdx.x;
  float acc = id < count ? x[id] * y[id] : 0.f;
  if (id + THREADS < count) acc += x[id + THREADS] * y[id + THREADS];
  cache[threadIdx.x] = acc;
#pragma unroll
  for (int step = THREADS / 2; step; step >>= 1) {
    __syncthreads();
    if (threadIdx.x < step) cache[threadIdx.x] += cache[threadIdx.x + step];
  }
  if (threadIdx.x == 0) result[blockIdx.x] = cache[0];
}

// One atomic for each warp.
__global__ void dot_shuffle(const float *x, const float *y, float *result, int count) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float acc = id < count ? x[id] * y[id] : 0.f;
  for (int step = warp.size() / 2; step; step >>= 1) acc += warp.shfl_down(acc, step);
  if (warp.thread_rank() == 0) atomicAdd(result, acc);
}

__global__ void dot_grid_stride(const float *__restrict__ x, const float *__restrict__ y, float *result, int count) {
  __shared__ float cache[THREADS];
  float acc = 0.f;
  for (size_t id = blockIdx.x * THREADS + threadIdx.x; id < count; id += THREADS * gridDim.x) acc += x[id] * y[id];
  cache[threadIdx.x] = acc;
  __syncthreads();
  if (threadIdx.x < 32) {
    for (int other = threadIdx.x + 32; other < THREADS; other += 32) acc += cache[other];
    for (int step = 16; step; step >>= 1) acc += __shfl_down_sync(~0u, acc, step);
    if (threadIdx.x == 0) result[blockIdx.x] = acc;
  }
}

__global__ void dot_atomic(const float *x, const float *y, float *result, int count) {
  for (int id = blockIdx.x * blockDim.x + threadIdx.x; id < count; id += blockDim.x * gridDim.x)
    atomicAdd(result, x[id] * y[id]);
}

__global__ void largest_atomic(const int *keys, int *result, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < count) atomicMax(result, keys[id]);
}

__device__ int bin_of(float value, int bins) { return min(bins - 1, (int)((value + 1.f) * 0.5f * bins)); }

__global__ void bin_global(const float *values, unsigned *counts, int count, int bins) {
  for (int id = blockIdx.x * blockDim.x + threadIdx.x; id < count; id += blockDim.x * gridDim.x)
    atomicAdd(counts + bin_of(values[id], bins), 1u);
}

// Each block takes 16 values a thread.
__global__ void bin_private(const float *values, unsigned *counts, int count, int bins) {
  extern __shared__ unsigned local[];
  for (int b = threadIdx.x; b < bins; b += blockDim.x) local[b] = 0;
  __syncthreads();
  for (int pass = 0; pass < 16; pass++) {
    const int id = (blockIdx.x * 16 + pass) * blockDim.x + threadIdx.x;
    if (id < count) atomicAdd(local + bin_of(values[id], bins), 1u);
  }
  __syncthreads();
  for (int b = threadIdx.x; b < bins; b += blockDim.x)
    if (local[b]) atomicAdd(counts + b, local[b]);
}

__global__ void scatter_add(const float *values, const int *keys, float *totals, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < count) atomicAdd(totals + keys[id], values[id]);
}
