// c (m x n) = a (m x k) * b (k x n), row-major.
#include <cuda_fp16.h>
#include <mma.h>

#define GEMM(T) const T *__restrict__ a, const T *__restrict__ b, T *__restrict__ c, int m, int n, int k

template <class T>
__global__ void gemm_flat(GEMM(T)) {
  const size_t id = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= (size_t)m * n) return;
  const size_t i = id / n, j = id % n;
  T acc{0};
  for (size_t p = 0; p < k; p++) acc += a[i * k + p] * b[p * n + j];
  c[id] = acc;
}
template __global__ void gemm_flat(GEMM(float));
template __global__ void gemm_flat(GEMM(double));

// Neighbouring threads go down a column.
__global__ void gemm_down_columns(GEMM(float)) {
  const unsigned i = blockIdx.x * 16 + threadIdx.x, j = blockIdx.y * 16 + threadIdx.y;
  if (i < m && j < n) {
    const float *row = a + i * k, *column = b + j;
    float acc = 0.f;
    for (int p = 0; p < k; p++, column += n) acc = fmaf(row[p], *column, acc);
    c[i * n + j] = acc;
  }
}

// With no __restrict__, each step stores to c.
__global__ void gemm_in_place(float *a, float *b, float *c, int m, int n, int k) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < m && j < n) {
    c[i * n + j] = 0;
    for (int p = 0; p < k; p++) c[i * n + j] += a[i * k + p] * b[p * n + j];
  }
}

// The tile is as wide as the block, which is known only at run time.
__global__ void gemm_dynamic_tile(GEMM(float)) {
  extern __shared__ float smem[];
  const int w = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  float *sa = smem, *sb = smem + w * w;
  const int i = blockIdx.y * w + y, j = blockIdx.x * w + x;
  float acc = 0.f;
  for (int p0 = 0; p0 < k; p0 += w) {
    sa[y * w + x] = (i < m && p0 + x < k) ? a[i * k + p0 + x] : 0.f;
    sb[y * w + x] = (j < n && p0 + y < k) ? b[(p0 + y) * n + j] : 0.f;
    __syncthreads();
    for (int p = 0; p < w; p++) acc += sa[y * w + p] * sb[p * w + x];
    __syncthreads();
  }
  if (i < m && j < n) c[i * n + j] = acc;
}

// 1,024 threads. With FLIP, b's tile is stored transposed, which conflicts unless it is padded.
template <class T, int FLIP, int PAD>
__global__ void __launch_bounds__(1024) gemm_smem(GEMM(T)) {
  __shared__ T sa[32 * 32], sb[32 * (32 + PAD)];
  const int x = threadIdx.x & 31, y = threadIdx.x >> 5;
  const int i = blockIdx.y * 32 + y, j = blockIdx.x * 32 + x;
  auto at = [](int p, int q) { return FLIP ? q * (32 + PAD) + p : p * (32 + PAD) + q; };
  T acc{0};
  for (int p0 = 0; p0 < k; p0 += 32) {
    sa[threadIdx.x] = (i < m && p0 + x < k) ? a[i * k + p0 + x] : T{0};
    sb[at(y, x)] = (j < n && p0 + y < k) ? b[(p0 + y) * n + j] : T{0};
    __syncthreads();
#pragma unroll
    for (int p = 0; p < 32; p++) acc += sa[y * 32 + p] * sb[at(p, x)];
    __syncthreads();
  }
  if (i < m && j < n) c[i * n + j] = acc;
}
template __global__ void gemm_smem<float, 0, 0>(GEMM(float));
template __global__ void gemm_smem<float, 1, 0>(GEMM(float));
template __global__ void gemm_smem<float, 1, 1>(GEMM(float));
template __global__ void gemm_smem<double, 0, 0>(GEMM(double));

// 32 x 8 threads make a 32 x 32 tile, four rows each.
__global__ void gemm_coarsened(GEMM(float)) {
  __shared__ float sa[32][32], sb[32][32];
  const int x = threadIdx.x, y = threadIdx.y, i0 = blockIdx.y * 32, j = blockIdx.x * 32 + x;
  float acc[4] = {0.f, 0.f, 0.f, 0.f};
  for (int p0 = 0; p0 < k; p0 += 32) {
#pragma unroll
    for (int w = 0; w < 4; w++) {
      const int r = y + 8 * w;
      sa[r][x] = (i0 + r < m && p0 + x < k) ? a[(i0 + r) * k + p0 + x] : 0.f;
      sb[r][x] = (j < n && p0 + r < k) ? b[(p0 + r) * n + j] : 0.f;
    }
    __syncthreads();
    for (int p = 0; p < 32; p++)
      for (int w = 0; w < 4; w++) acc[w] += sa[y + 8 * w][p] * sb[p][x];
    __syncthreads();
  }
  for (int w = 0; w < 4; w++)
    if (i0 + y + 8 * w < m && j < n) c[(i0 + y + 8 * w) * n + j] = acc[w];
}

// 16 x 16 threads, each with R x R results that lie 16 apart.
template <class T, int R>
__global__ void __launch_bounds__(256) gemm_registers(GEMM(T)) {
  __shared__ T sa[16][16 * R + 1], sb[16][16 * R];
  const int x = threadIdx.x, y = threadIdx.y, i0 = blockIdx.y * 16 * R, j0 = blockIdx.x * 16 * R;
  T acc[R][R] = {};
  for (int p0 = 0; p0 < k; p0 += 16) {
#pragma unroll
    for (int r = 0; r < R; r++) {
      const int i = i0 + y + 16 * r, j = j0 + x + 16 * r;
      sa[x][y + 16 * r] = (i < m && p0 + x < k) ? a[i * k + p0 + x] : T{0};
      sb[y][x + 16 * r] = (j < n && p0 + y < k) ? b[(p0 + y) * n + j] : T{0};
    }
    __syncthreads();
#pragma unroll
    for (int p = 0; p < 16; p++)
#pragma unroll
      for (int r = 0; r < R; r++)
#pragma unroll
        for (int s = 0; s < R; s++) acc[r][s] += sa[p][y + 16 * r] * sb[p][x + 16 * s];
    __syncthreads();
  }
#pragma unroll
  for (int r = 0; r < R; r++)
#pragma unroll
    for (int s = 0; s < R; s++) {
      const int i = i0 + y + 16 * r, j = j0 + x + 16 * s;
      if (i < m && j < n) c[i * n + j] = acc[r][s];
    }
}
template __global__ void gemm_registers<float, 4>(GEMM(float));
template __global__ void gemm_registers<float, 6>(GEMM(float));
template __global__ void gemm_registers<double, 3>(GEMM(double));

__device__ __forceinline__ float4 load4(const float *p) { return *reinterpret_cast<const float4 *>(p); }
__device__ __forceinline__ void store4(float *p, float4 v) { *reinterpret_cast<float4 *>(p) = v; }
__device__ __forceinline__ void axpy4(float4 &acc, float s, float4 v) {
  acc.x += s * v.x, acc.y += s * v.y, acc.z += s * v.z, acc.w += s * v.w;
}

// 256 threads make a 64 x 128 tile, 4 x 8 each. The next tiles are fetched while these are used.
__global__ void __launch_bounds__(256) gemm_prefetch(GEMM(float)) {
  __shared__ __align__(16) float sa[2][16][68], sb[2][16][128];
  const int t = threadIdx.x, x = t & 15, y = t >> 4;
  const int ai = t >> 2, ap = (t & 3) * 4, bp = t >> 5, bj = (t & 31) * 4;
  a += (blockIdx.y * 64 + ai) * k + ap;
  b += bp * n + blockIdx.x * 128 + bj;
  float4 acc[4][2] = {};
  float4 next_a = load4(a), next_b0 = load4(b), next_b1 = load4(b + 8 * n);
  for (int p0 = 0, s = 0; p0 < k; p0 += 16, s ^= 1) {
    sa[s][ap][ai] = next_a.x, sa[s][ap + 1][ai] = next_a.y;
    sa[s][ap + 2][ai] = next_a.z, sa[s][ap + 3][ai] = next_a.w;
    store4(&sb[s][bp][bj], next_b0);
    store4(&sb[s][bp + 8][bj], next_b1);
    __syncthreads();
    if (p0 + 16 < k) {
      next_a = load4(a + p0 + 16);
      next_b0 = load4(b + (p0 + 16) * n);
      next_b1 = load4(b + (p0 + 24) * n);
    }
#pragma unroll
    for (int p = 0; p < 16; p++) {
      const float4 u = load4(&sa[s][p][4 * y]);
#pragma unroll
      for (int h = 0; h < 2; h++) {
        const float4 v = load4(&sb[s][p][64 * h + 4 * x]);
        axpy4(acc[0][h], u.x, v), axpy4(acc[1][h], u.y, v);
        axpy4(acc[2][h], u.z, v), axpy4(acc[3][h], u.w, v);
      }
    }
  }
  c += (blockIdx.y * 64 + 4 * y) * n + blockIdx.x * 128 + 4 * x;
#pragma unroll
  for (int r = 0; r < 4; r++)
    for (int h = 0; h < 2; h++) store4(c + r * n + 64 * h, acc[r][h]);
}

// Each layer of the grid takes a part of k, and adds to c.
__global__ void gemm_split_k(GEMM(float)) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  const int part = (k + gridDim.z - 1) / gridDim.z, begin = blockIdx.z * part, end = min(k, begin + part);
  if (i >= m || j >= n) return;
  float acc = 0.f;
  for (int p = begin; p < end; p++) acc += a[i * k + p] * b[p * n + j];
  atomicAdd(c + i * n + j, acc);
}

// A block is WARPS x WARPS warps, each with F x F fragments.
template <int WARPS, int F>
__global__ void hgemm_wmma(const __half *__restrict__ a, const __half *__restrict__ b, float *c, int m, int n, int k) {
  using namespace nvcuda::wmma;
  const int warp = threadIdx.x / warpSize;
  const int i0 = (blockIdx.y * WARPS + warp / WARPS) * 16 * F, j0 = (blockIdx.x * WARPS + warp % WARPS) * 16 * F;
  fragment<accumulator, 16, 16, 16, float> acc[F][F];
  for (auto &row : acc)
    for (auto &each : row) fill_fragment(each, 0.f);
  for (int p = 0; p < k; p += 16) {
    fragment<matrix_a, 16, 16, 16, __half, row_major> fa[F];
    fragment<matrix_b, 16, 16, 16, __half, row_major> fb[F];
#pragma unroll
    for (int f = 0; f < F; f++) {
      load_matrix_sync(fa[f], a + (i0 + 16 * f) * k + p, k);
      load_matrix_sync(fb[f], b + p * n + j0 + 16 * f, n);
    }
#pragma unroll
    for (int f = 0; f < F * F; f++) mma_sync(acc[f / F][f % F], fa[f / F], fb[f % F], acc[f / F][f % F]);
  }
#pragma unroll
  for (int f = 0; f < F * F; f++)
    store_matrix_sync(c + (i0 + f / F * 16) * n + j0 + f % F * 16, acc[f / F][f % F], n, mem_row_major);
}
template __global__ void hgemm_wmma<1, 1>(const __half *, const __half *, float *, int, int, int);
template __global__ void hgemm_wmma<2, 3>(const __half *, const __half *, float *, int, int, int);

// Batches of n x n products, a matrix to each layer of the grid.
__global__ void bmm_layers(const float *a, const float *b, float *c, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  const size_t base = (size_t)blockIdx.z * n * n;
  if (i >= n || j >= n) return;
  float acc = 0.f;
  for (int p = 0; p < n; p++) acc += a[base + i * n + p] * b[base + p * n + j];
  c[base + i * n + j] = acc;
}

__global__ void bmm_staged(const float *a, const float *b, float *c, int n) {
  extern __shared__ float smem[];
  const size_t base = (size_t)blockIdx.x * n * n;
  for (int e = threadIdx.x; e < n * n; e += blockDim.x) smem[e] = a[base + e], smem[n * n + e] = b[base + e];
  __syncthreads();
  for (int e = threadIdx.x; e < n * n; e += blockDim.x) {
    float acc = 0.f;
    for (int p = 0; p < n; p++) acc += smem[e / n * n + p] * smem[n * n + p * n + e % n];
    c[base + e] = acc;
  }
}
