// Transposes and matrix-vector products of an h x w row-major matrix.

// Its stores are side by side, and its loads are not.
__global__ void transpose_by_output(const float *__restrict__ src, float *__restrict__ dst, int h, int w) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < h * w) dst[id] = src[id % h * w + id / h];
}

__global__ void transpose_by_input(const float *__restrict__ src, float *__restrict__ dst, int h, int w) {
  const int y = blockIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < w) dst[(size_t)x * h + y] = src[(size_t)y * w + x];
}

// One thread for each element of an S x S tile.
template <int S, int PITCH>
__global__ void transpose_smem(const float *__restrict__ src, float *__restrict__ dst, int h, int w) {
  __shared__ float buffer[S * PITCH];
  int x = blockIdx.x * S + threadIdx.x, y = blockIdx.y * S + threadIdx.y;
  if (x < w && y < h) buffer[threadIdx.x * PITCH + threadIdx.y] = src[y * w + x];
  __syncthreads();
  x = blockIdx.x * S + threadIdx.y, y = blockIdx.y * S + threadIdx.x;
  if (x < w && y < h) dst[x * h + y] = buffer[threadIdx.y * PITCH + threadIdx.x];
}
template __global__ void transpose_smem<32, 32>(const float *, float *, int, int);
template __global__ void transpose_smem<32, 33>(const float *, float *, int, int);

// The vector passes through shared memory, 128 numbers at a time.
__global__ void matvec_thread(const float *mat, const float *vec, float *res, int h, int w) {
  __shared__ float part[128];
  const int r = blockIdx.x * 128 + threadIdx.x;
  float acc = 0.f;
  for (int c0 = 0; c0 < w; c0 += 128) {
    if (c0 + threadIdx.x < w) part[threadIdx.x] = vec[c0 + threadIdx.x];
    __syncthreads();
    if (r < h)
      for (int c = 0; c < min(128, w - c0); c++) acc += mat[(size_t)r * w + c0 + c] * part[c];
    __syncthreads();
  }
  if (r < h) res[r] = acc;
}

__device__ __forceinline__ float butterfly_sum(float v) {
#pragma unroll
  for (int mask = 1; mask < 32; mask <<= 1) v += __shfl_xor_sync(~0u, v, mask);
  return v;
}

// A block is one warp.
__global__ void matvec_warp(const float *__restrict__ mat, const float *__restrict__ vec, float *res, int h, int w) {
  const float *row = mat + (size_t)blockIdx.x * w;
  float acc = 0.f;
  for (int c = threadIdx.x; c < w; c += blockDim.x) acc += row[c] * vec[c];
  acc = butterfly_sum(acc);
  if (threadIdx.x == 0) res[blockIdx.x] = acc;
}

__global__ void matvec_warp4(const float *__restrict__ mat, const float *__restrict__ vec, float *res, int h, int w) {
  const int r = blockIdx.x * blockDim.y + threadIdx.y;
  if (r >= h) return;
  const float4 *row = reinterpret_cast<const float4 *>(mat + (size_t)r * w);
  float acc = 0.f;
  for (int c = threadIdx.x; c < w / 4; c += 32) {
    const float4 p = row[c], q = reinterpret_cast<const float4 *>(vec)[c];
    acc += p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w;
  }
  acc = butterfly_sum(acc);
  if (threadIdx.x == 0) res[r] = acc;
}

__global__ void column_sums(const float *mat, float *res, int h, int w) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x;
  if (c >= w) return;
  float acc = 0.f;
  for (int r = 0; r < h; r++) acc += mat[r * w + c];
  res[c] = acc;
}

__global__ void column_sums_atomic(const float *mat, float *res, int h, int w) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x;
  if (c < w) atomicAdd(&res[c], mat[blockIdx.y * w + c]);
}

// 256 threads for each row.
__global__ void rms_norm(const float *__restrict__ src, const float *__restrict__ gain, float *dst, int h, int w) {
  __shared__ float of_warp[8];
  const size_t base = (size_t)blockIdx.x * w;
  float squares = 0.f;
  for (int c = threadIdx.x; c < w; c += 256) squares += src[base + c] * src[base + c];
  squares = butterfly_sum(squares);
  if ((threadIdx.x & 31) == 0) of_warp[threadIdx.x >> 5] = squares;
  __syncthreads();
  float total = 0.f;
  for (float each : of_warp) total += each;
  const float scale = 1.f / sqrtf(total / w + 1e-5f);
  for (int c = threadIdx.x; c < w; c += 256) dst[base + c] = src[base + c] * scale * gain[c];
}

// A sparse matrix with w entries in each row, which are stored column by column.
__global__ void spmv_ell(const float *values, const int *columns, const float *vec, float *res, int h, int w) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= h) return;
  float acc = 0.f;
  for (int e = 0; e < w; e++) acc += values[e * h + r] * vec[columns[e * h + r]];
  res[r] = acc;
}
