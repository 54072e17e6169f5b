// Row-major products: C is m x n, and the inner size is k.
#define SIZES int m, int n, int k
#define MATRICES(T) const T* a, const T* b, T* c

template <class T, bool ACROSS> __global__ void naive(SIZES, MATRICES(T)) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int row = ACROSS ? y : x, col = ACROSS ? x : y;
    if (row >= m || col >= n) return;
    T sum = 0;
    for (int p = 0; p < k; p++) sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}

template <class T> __global__ void in_memory(SIZES, MATRICES(T)) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < m && col < n) {
        c[row * n + col] = 0;
        for (int p = 0; p < k; p++) c[row * n + col] += a[row * k + p] * b[p * n + col];
    }
}

template <class T> __global__ void b_transposed(SIZES, MATRICES(T)) {
    size_t col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || col >= n) return;
    T sum = 0;
    for (size_t p = 0; p < k; p++) sum += a[row * k + p] * b[col * k + p];
    c[row * n + col] = sum;
}

template <class T> __global__ void triangular(SIZES, MATRICES(T)) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || col > row) return;
    T sum = 0;
    for (int p = col / 32 * 32; p <= row; p++) sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}

template <class T, int TILE> __global__ void tiled(SIZES, MATRICES(T)) {
    __shared__ T as[TILE][TILE], bs[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    T sum = 0;
    for (int t = 0; t < (k + TILE - 1) / TILE; t++) {
        as[y][x] = row < m && t * TILE + x < k ? a[row * k + t * TILE + x] : 0;
        bs[y][x] = col < n && t * TILE + y < k ? b[(t * TILE + y) * n + col] : 0;
        __syncthreads();
        for (int p = 0; p < TILE; p++) sum += as[y][p] * bs[p][x];
        __syncthreads();
    }
    if (row < m && col < n) c[row * n + col] = sum;
}

template <class T, int TILE, int PAD> __global__ void conflicted(SIZES, MATRICES(T)) {
    __shared__ T as[TILE][TILE + PAD], bs[TILE][TILE + PAD];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    T sum = 0;
    for (int start = 0; start < k; start += TILE) {
        as[y][x] = a[row * k + start + x];
        bs[x][y] = b[(start + y) * n + col];
        __syncthreads();
#pragma unroll
        for (int p = 0; p < TILE; p++) sum += as[y][p] * bs[x][p];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

template <class T> __global__ void any_tile(SIZES, MATRICES(T)) {
    extern __shared__ float room[];
    int tile = blockDim.x, x = threadIdx.x, y = threadIdx.y;
    T *as = (T*)room, *bs = as + tile * tile, sum = 0;
    int row = blockIdx.y * tile + y, col = blockIdx.x * tile + x;
    for (int start = 0; start < k; start += tile) {
        as[y * tile + x] = a[row * k + start + x];
        bs[y * tile + x] = b[(start + y) * n + col];
        __syncthreads();
        for (int p = 0; p < tile; p++) sum += as[y * tile + p] * bs[p * tile + x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

// A thread has TM x TN sums, side by side or spread over the tile.
template <class T, int BM, int BN, int BK, int TM, int TN, bool SPREAD>
__global__ void registers(SIZES, MATRICES(T)) {
    constexpr int ACROSS = BN / TN, DOWN = BM / TM, THREADS = ACROSS * DOWN;
    __shared__ T as[BM][BK], bs[BK][BN];
    int t = threadIdx.x, x = t % ACROSS, y = t / ACROSS, top = blockIdx.y * BM, left = blockIdx.x * BN;
    T sum[TM][TN] = {};
    for (int start = 0; start < k; start += BK) {
        for (int i = t; i < BM * BK; i += THREADS) as[i / BK][i % BK] = a[(top + i / BK) * k + start + i % BK];
        for (int i = t; i < BK * BN; i += THREADS) bs[i / BN][i % BN] = b[(start + i / BN) * n + left + i % BN];
        __syncthreads();
        for (int p = 0; p < BK; p++) {
            T from_a[TM], from_b[TN];
            for (int i = 0; i < TM; i++) from_a[i] = as[SPREAD ? y + i * DOWN : y * TM + i][p];
            for (int j = 0; j < TN; j++) from_b[j] = bs[p][SPREAD ? x + j * ACROSS : x * TN + j];
            for (int i = 0; i < TM; i++)
                for (int j = 0; j < TN; j++) sum[i][j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < TM; i++)
        for (int j = 0; j < TN; j++)
            c[(top + (SPREAD ? y + i * DOWN : y * TM + i)) * n + left + (SPREAD ? x + j * ACROSS : x * TN + j)] = sum[i][j];
}

template <int BM, int BN, int BK, int TM, int TN>
__global__ void __launch_bounds__(BM * BN / TM / TN) vectors(SIZES, MATRICES(float)) {
    constexpr int ACROSS = BN / TN, THREADS = ACROSS * (BM / TM);
    __shared__ __align__(16) float as[BK * BM], bs[BK * BN];
    int t = threadIdx.x, x = t % ACROSS, y = t / ACROSS;
    a += blockIdx.y * BM * k, b += blockIdx.x * BN, c += blockIdx.y * BM * n + blockIdx.x * BN;
    float sum[TM * TN] = {};
    for (int start = 0; start < k; start += BK, a += BK, b += BK * n) {
#pragma unroll
        for (int turn = 0; turn < BM * BK / 4 / THREADS; turn++) {
            int i = t + turn * THREADS, row = i / (BK / 4), p = i % (BK / 4) * 4;
            float4 four = *(const float4*)&a[row * k + p];
            as[p * BM + row] = four.x, as[(p + 1) * BM + row] = four.y;
            as[(p + 2) * BM + row] = four.z, as[(p + 3) * BM + row] = four.w;
        }
#pragma unroll
        for (int turn = 0; turn < BN * BK / 4 / THREADS; turn++) {
            int i = t + turn * THREADS, p = i / (BN / 4), col = i % (BN / 4) * 4;
            *(float4*)&bs[p * BN + col] = *(const float4*)&b[p * n + col];
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < BK; p++) {
            float from_a[TM], from_b[TN];
#pragma unroll
            for (int i = 0; i < TM; i++) from_a[i] = as[p * BM + y * TM + i];
#pragma unroll
            for (int j = 0; j < TN; j++) from_b[j] = bs[p * BN + j / 4 * ACROSS * 4 + x * 4 + j % 4];
#pragma unroll
            for (int i = 0; i < TM; i++)
#pragma unroll
                for (int j = 0; j < TN; j++) sum[i * TN + j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < TM; i++)
#pragma unroll
        for (int j = 0; j < TN; j += 4) {
            float* own = &sum[i * TN + j];
            *(float4*)&c[(y * TM + i) * n + j * ACROSS + x * 4] = make_float4(own[0], own[1], own[2], own[3]);
        }
}

template <int SIDE, bool ON_CHIP> __global__ void batched(MATRICES(float)) {
    __shared__ float as[SIDE][SIDE], bs[SIDE][SIDE];
    int x = threadIdx.x, y = threadIdx.y;
    size_t first = (size_t)blockIdx.x * SIDE * SIDE;
    float sum = 0;
    if (ON_CHIP) {
        as[y][x] = a[first + y * SIDE + x], bs[y][x] = b[first + y * SIDE + x];
        __syncthreads();
        for (int p = 0; p < SIDE; p++) sum += as[y][p] * bs[p][x];
    } else {
        for (int p = 0; p < SIDE; p++) sum += a[first + y * SIDE + p] * b[first + p * SIDE + x];
    }
    c[first + y * SIDE + x] = sum;
}

template <int SIDE> __global__ void product_a_thread(MATRICES(float)) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * SIDE * SIDE;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            float sum = 0;
            for (int p = 0; p < SIDE; p++) sum += a[first + i * SIDE + p] * b[first + p * SIDE + j];
            c[first + i * SIDE + j] = sum;
        }
}

template <class T> __global__ void split_k(SIZES, MATRICES(T)) {
    int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y, part = k / gridDim.z;
    T sum = 0;
    for (int p = blockIdx.z * part; p < (blockIdx.z + 1) * part; p++) sum += a[row * k + p] * b[p * n + col];
    atomicAdd(&c[row * n + col], sum);
}

template <class T, bool BY_ROWS> __global__ void gemv_thread(int m, int n, const T* a, const T* x, T* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m) return;
    T sum = 0;
    for (int j = 0; j < n; j++) sum += a[BY_ROWS ? row * n + j : j * m + row] * x[j];
    y[row] = sum;
}

template <class T> __global__ void gemv_warp(int m, int n, const T* a, const T* x, T* y) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    T sum = 0;
    for (int j = lane; j < n; j += 32) sum += a[(size_t)row * n + j] * x[j];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
    if (lane == 0) y[row] = sum;
}

template <class T> __global__ void gemv_block(int m, int n, const T* a, const T* x, T* y) {
    __shared__ T part[1024];
    T sum = 0;
    for (int j = threadIdx.x; j < n; j += blockDim.x) sum += a[(size_t)blockIdx.x * n + j] * x[j];
    part[threadIdx.x] = sum;
    __syncthreads();
    for (int d = blockDim.x / 2; d > 0; d /= 2) {
        if (threadIdx.x < d) part[threadIdx.x] += part[threadIdx.x + d];
        __syncthreads();
    }
    if (threadIdx.x == 0) y[blockIdx.x] = part[0];
}
