// Kernels in other styles. They are kept out of the fit, to show whether it generalises.
#include <cuda_fp16.h>
#include <mma.h>
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

// The next tiles wait in registers while this step's are multiplied.
template <int T, int R> __global__ void prefetching(int m, int n, int k, const float* __restrict__ a, const float* __restrict__ b, float* c) {
    __shared__ float as[2][16][T + 4], bs[2][16][T];
    int x = threadIdx.x % 16, y = threadIdx.x / 16, top = blockIdx.y * T, left = blockIdx.x * T;
    float sum[R][R] = {}, next_a[R], next_b[R];
    for (int i = 0; i < R; i++) as[0][x][y + 16 * i] = a[(top + y + 16 * i) * k + x], bs[0][y][x + 16 * i] = b[y * n + left + x + 16 * i];
    __syncthreads();
    for (int start = 16, now = 0; start <= k; start += 16, now ^= 1) {
        if (start < k)
            for (int i = 0; i < R; i++) next_a[i] = a[(top + y + 16 * i) * k + start + x], next_b[i] = b[(start + y) * n + left + x + 16 * i];
#pragma unroll
        for (int p = 0; p < 16; p++)
            for (int i = 0; i < R; i++)
                for (int j = 0; j < R; j++) sum[i][j] += as[now][p][y * R + i] * bs[now][p][x * R + j];
        if (start < k)
            for (int i = 0; i < R; i++) as[now ^ 1][x][y + 16 * i] = next_a[i], bs[now ^ 1][y][x + 16 * i] = next_b[i];
        __syncthreads();
    }
    for (int i = 0; i < R; i++)
        for (int j = 0; j < R; j++) c[(top + y * R + i) * n + left + x * R + j] = sum[i][j];
}

template <int R> __global__ void no_tiles(int m, int n, int k, const float* a, const float* b, float* c) {
    int row = (blockIdx.y * 16 + threadIdx.y) * R, col = (blockIdx.x * 16 + threadIdx.x) * R;
    float sum[R][R] = {};
    for (int p = 0; p < k; p++)
        for (int i = 0; i < R; i++)
            for (int j = 0; j < R; j++)
                if (row + i < m && col + j < n) sum[i][j] += a[(row + i) * k + p] * b[p * n + col + j];
    for (int i = 0; i < R; i++)
        for (int j = 0; j < R; j++)
            if (row + i < m && col + j < n) c[(row + i) * n + col + j] = sum[i][j];
}

template <int W> __global__ void column_major(int m, int n, int k, const float* a, const float* b, float* c) {
    __shared__ float as[32][32], bs[32][32];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.x * 32 + x, col = blockIdx.y * 32 + y;
    float sum[W];
    for (int w = 0; w < W; w++) sum[w] = 0;
    for (int t = 0; t < k; t += 32) {
        for (int w = 0; w < W; w++) {
            int d = w * (32 / W);
            as[y + d][x] = row < m && t + y + d < k ? a[(size_t)(t + y + d) * m + row] : 0;
            bs[y + d][x] = col + d < n && t + x < k ? b[(size_t)(col + d) * k + t + x] : 0;
        }
        __syncthreads();
        for (int p = 0; p < 32; p++)
            for (int w = 0; w < W; w++) sum[w] += as[p][x] * bs[y + w * (32 / W)][p];
        __syncthreads();
    }
    for (int w = 0; w < W; w++) c[(size_t)(col + w * (32 / W)) * m + row] = sum[w];
}

template <int WARPS> __global__ void tf32_product(int m, int n, int k, const float* a, const float* b, float* c) {
    using namespace nvcuda::wmma;
    int top = blockIdx.y * 16, left = (blockIdx.x * WARPS + threadIdx.x / 32) * 16;
    fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> from_a;
    fragment<matrix_b, 16, 16, 8, precision::tf32, col_major> from_b;
    fragment<accumulator, 16, 16, 8, float> sums;
    fill_fragment(sums, 0);
    for (int p = 0; p < k; p += 8) {
        load_matrix_sync(from_a, a + top * k + p, k);
        load_matrix_sync(from_b, b + left * k + p, k);
        mma_sync(sums, from_a, from_b, sums);
    }
    store_matrix_sync(c + top * n + left, sums, n, mem_row_major);
}

template <int BLOCK> __global__ void last_warp(int n, const float* in, float* out) {
    __shared__ float part[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * 2 * BLOCK + t;
    part[t] = in[i] + in[i + BLOCK];
    __syncthreads();
    for (int d = BLOCK / 2; d > 32; d >>= 1) {
        if (t < d) part[t] += part[t + d];
        __syncthreads();
    }
    if (t < 32) {
        float sum = part[t] + part[t + 32];
        for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
        if (t == 0) out[blockIdx.x] = sum;
    }
}

template <int> __global__ void in_place(int n, float* data, float* out) {
    float* own = data + blockIdx.x * blockDim.x;
    int t = threadIdx.x;
    for (int d = 1; d < blockDim.x; d *= 2) {
        if (t % (2 * d) == 0) own[t] = 0.5f * (own[t] + own[t + d]);
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = own[0];
}

__device__ float block_sum(float sum) {
    __shared__ float parts[32];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    __syncthreads();
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0;
    for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    return sum;
}

template <int> __global__ void normalise(int n, const float* in, float* out) {
    in += (size_t)blockIdx.x * n, out += (size_t)blockIdx.x * n;
    float sum = 0, squares = 0;
    for (int j = threadIdx.x; j < n; j += blockDim.x) sum += in[j];
    float mean = block_sum(sum) / n;
    for (int j = threadIdx.x; j < n; j += blockDim.x) squares += (in[j] - mean) * (in[j] - mean);
    float scale = rsqrtf(block_sum(squares) / n + 1e-5f);
    for (int j = threadIdx.x; j < n; j += blockDim.x) out[j] = (in[j] - mean) * scale;
}

template <int> __global__ void dot(int n, const float4* x, const float4* y, float* out) {
    float sum = 0;
    for (size_t i = THREAD; i < n / 4; i += gridDim.x * blockDim.x) {
        float4 u = x[i], v = y[i];
        sum += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

template <int> __global__ void gelu(int n, const float* in, float* out) {
    float x = in[THREAD];
    out[THREAD] = 0.5f * x * (1 + tanhf(0.79788f * (x + 0.044715f * x * x * x)));
}

template <int> __global__ void four_ways(int n, const float* in, float* out) {
    float x = in[THREAD];
    for (int turn = 0; turn < 20; turn++) switch (n ? threadIdx.x % 4 : threadIdx.x / 32 % 4) {
        case 0: x = sinf(x); break;
        case 1: x = cosf(x); break;
        case 2: x = expf(-x); break;
        default: x = sqrtf(x + 1);
    }
    out[THREAD] = x;
}

struct Particle { float x, y, z, vx, vy, vz; };
template <int> __global__ void drift(int n, Particle* all) {
    Particle& p = all[THREAD];
    p.x += 0.01f * p.vx, p.y += 0.01f * p.vy, p.z += 0.01f * p.vz;
}

template <int> __global__ void seven_points(int n, const float* in, float* out) {
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
    if (min(x, min(y, z)) > 0 && max(x, max(y, z)) < n - 1)
        out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}

template <int> __global__ void filter(int n, int taps, const float* in, const float* weights, float* out) {
    float sum = 0;
    for (int j = 0; j < taps; j++)
        if (THREAD + j < n) sum += in[THREAD + j] * weights[j];
    out[THREAD] = sum;
}

template <int> __global__ void sparse(int each, const int* columns, const float* values, const float* x, float* y) {
    float sum = 0;
    for (int j = THREAD * each; j < (THREAD + 1) * each; j++) sum += values[j] * x[columns[j]];
    y[THREAD] = sum;
}

template <int> __global__ void bitonic(int n, const float* in, float* out) {
    __shared__ float keys[512];
    int t = threadIdx.x;
    keys[t] = in[THREAD];
    __syncthreads();
    for (int size = 2; size <= 512; size *= 2)
        for (int d = size / 2; d > 0; d /= 2) {
            int other = t ^ d;
            if (other > t && (keys[t] > keys[other]) == !(t & size)) {
                float kept = keys[t];
                keys[t] = keys[other], keys[other] = kept;
            }
            __syncthreads();
        }
    out[THREAD] = keys[t];
}

template <bool BY_ROWS> __global__ void totals(int n, const float* in, float* out) {
    size_t i = THREAD;
    atomicAdd(&out[BY_ROWS ? i / n : i % n], in[i]);
}

template <int> __global__ void grey(int n, const unsigned char* in, unsigned char* out) {
    int i = THREAD;
    out[i] = 0.21 * in[3 * i] + 0.72 * in[3 * i + 1] + 0.07 * in[3 * i + 2];
}

template <int> __global__ void flat_transpose(int n, const float* in, float* out) {
    for (long long i = THREAD; i < (long long)n * n; i += gridDim.x * blockDim.x) out[i] = in[i % n * n + i / n];
}

template <int> __global__ void alone(int n, const float* in, float* out) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[i];
    *out = sum;
}

template <int> __global__ void distances(int n, int d, const float* points, float* out) {
    int i = blockIdx.y * blockDim.y + threadIdx.y, j = THREAD;
    if (j > i) return;
    float sum = 0;
    for (int p = 0; p < d; p++) {
        float gap = points[p * n + i] - points[p * n + j];
        sum += gap * gap;
    }
    out[i * n + j] = sqrtf(sum);
}
