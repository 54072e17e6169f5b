// Kernels that mostly move data.
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define COLUMN THREAD
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)

template <class T> __global__ void copy(int n, int from, int to, const T* in, T* out) {
    size_t i = THREAD;
    if (i < n) out[i * to] = in[i * from];
}

template <class T> __global__ void fill(int n, T* out) {
    if (THREAD < n) out[THREAD] = 1;
}

template <class T> __global__ void add(int n, const T* x, const T* y, T* out) {
    int i = THREAD;
    if (i < n) out[i] = x[i] + y[i];
}

template <class T> __global__ void axpy(int n, const T* x, T* y) {
    for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) y[i] += T(0.001) * x[i];
}

template <class T> __global__ void chunks(int each, const T* in, T* out) {
    for (int i = THREAD * each; i < (THREAD + 1) * each; i++) out[i] = 2 * in[i];
}

template <bool SCATTER> __global__ void gather(const int* places, const float* in, float* out) {
    if (SCATTER) out[places[THREAD]] = in[THREAD];
    else out[THREAD] = in[places[THREAD]];
}

template <class T, bool READ_ACROSS> __global__ void transpose(int n, const T* in, T* out) {
    int x = COLUMN, y = ROW;
    if (x >= n || y >= n) return;
    if (READ_ACROSS) out[x * n + y] = in[y * n + x];
    else out[y * n + x] = in[x * n + y];
}

template <class T> __global__ void add_down(int n, const T* a, const T* b, T* out) {
    int i = COLUMN * n + ROW;
    out[i] = a[i] + b[i];
}

template <class T, int PAD, int ROWS> __global__ void transpose_tiles(int n, const T* in, T* out) {
    __shared__ T tile[32][32 + PAD];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int j = 0; j < 32; j += ROWS) tile[y + j][x] = in[(top + y + j) * n + left + x];
    __syncthreads();
    for (int j = 0; j < 32; j += ROWS) out[(left + y + j) * n + top + x] = tile[x][y + j];
}

template <class T> __global__ void five_points(int n, const T* in, T* out) {
    int x = COLUMN, y = ROW, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = T(0.2) * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__constant__ float WEIGHTS[121];
template <int REACH> __global__ void blur(int n, const float* in, float* out) {
    int x = COLUMN, y = ROW;
    float sum = 0;
    for (int i = -REACH; i <= REACH; i++)
        for (int j = -REACH; j <= REACH; j++)
            if (y + i >= 0 && y + i < n && x + j >= 0 && x + j < n)
                sum += in[(y + i) * n + x + j] * WEIGHTS[(i + REACH) * (2 * REACH + 1) + j + REACH];
    out[y * n + x] = sum;
}

template <int REACH> __global__ void window(int n, const float* in, float* out) {
    __shared__ float near[256 + 2 * REACH];
    for (int i = threadIdx.x; i < 256 + 2 * REACH; i += 256) near[i] = in[min(blockIdx.x * 256 + i, n - 1)];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i <= 2 * REACH; i++) sum += near[threadIdx.x + i];
    out[THREAD] = sum;
}

// Every block reads the same few lines again and again, so this times the L1 cache alone.
template <class T> __global__ void cached(int turns, int stride, int group, const T* in, T* out) {
    const T* own = in + threadIdx.x % 32 / group * stride + threadIdx.x % group;
    float sum = 0;
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int i = 0; i < 4; i++) {
            T value = (own + (turn & (turns >> 8)) * 32)[i * 32];  // which the compiler cannot keep
            for (int part = 0; part < sizeof(T) / 4; part++) sum += ((float*)&value)[part];
        }
    if (sum == -1) out[0] = in[0];
}
