// Reductions, atomics, and kernels that mostly calculate.
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

enum { MODULO, STRIDED, HALVES };
template <int WAY> __global__ void tree(int n, const float* in, float* out) {
    extern __shared__ float part[];
    unsigned t = threadIdx.x;
    part[t] = THREAD < n ? in[THREAD] : 0;
    __syncthreads();
    if (WAY == HALVES) {
        for (unsigned d = blockDim.x / 2; d > 0; d >>= 1) {
            if (t < d) part[t] += part[t + d];
            __syncthreads();
        }
    } else {
        for (unsigned d = 1; d < blockDim.x; d *= 2) {
            if (WAY == MODULO && t % (2 * d) == 0) part[t] += part[t + d];
            if (WAY == STRIDED && 2 * d * t < blockDim.x) part[2 * d * t] += part[2 * d * t + d];
            __syncthreads();
        }
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

template <class T> __global__ void shuffles(int n, const T* in, T* out) {
    T sum = 0;
    for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

template <class T> __global__ void all_atomic(int n, const T* in, T* out) {
    if (THREAD < n) atomicAdd(out, in[THREAD]);
}

template <class T> __global__ void spread(int cells, int stride, T* out) { atomicAdd(&out[THREAD % cells * stride], T(1)); }

template <class T> __global__ void histogram(int n, const int* in, T* bins) {
    for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[in[i]], T(1));
}

template <class T, bool WEIGHTED> __global__ void histogram_on_chip(int n, const int* in, T* bins) {
    __shared__ T own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[in[i]], T(WEIGHTED ? i : 1));
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

template <class T> __global__ void atomic_on_chip(int n, const T* in, T* out) {
    __shared__ T sum;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, in[THREAD]);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

template <class T> __global__ void compact(int n, const T* in, unsigned* count, T* out) {
    if (in[THREAD] > T(0.5)) out[atomicAdd(count, 1) % n] = in[THREAD];
}

template <class T> __global__ void largest(int n, const T* in, T* out) { atomicMax(out, in[THREAD]); }

template <class T> __global__ void scan(int n, const T* in, T* out) {
    __shared__ T sums[1024];
    int t = threadIdx.x;
    sums[t] = in[THREAD];
    for (int d = 1; d < blockDim.x; d *= 2) {
        __syncthreads();
        T before = t >= d ? sums[t - d] : 0;
        __syncthreads();
        sums[t] += before;
    }
    out[THREAD] = sums[t];
}

template <int LANES> __global__ void softmax(int n, const float* in, float* out) {
    int row = THREAD / LANES, lane = THREAD % LANES;
    float top = -1e30f, sum = 0;
    for (int j = lane; j < n; j += LANES) top = fmaxf(top, in[row * n + j]);
    for (int d = LANES / 2; d > 0; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
    for (int j = lane; j < n; j += LANES) sum += expf(in[row * n + j] - top);
    for (int d = LANES / 2; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    for (int j = lane; j < n; j += LANES) out[row * n + j] = expf(in[row * n + j] - top) / sum;
}

enum { FMA, EXP, SINE, LOG, ROOT, DIVIDE, TANH, POWER, FAST, DIVERGENT };
template <class T, int WHAT> __global__ void iterate(int turns, const T* in, T* out) {
    T x = in[THREAD];
    for (int turn = 0; turn < turns; turn++) {
        if (WHAT == FMA) x = x * T(0.99) + T(0.01);
        if (WHAT == EXP) x = exp(-x);
        if (WHAT == SINE) x = sin(x) + T(0.5);
        if (WHAT == LOG) x = log(x + 2);
        if (WHAT == ROOT) x = sqrt(x + 2);
        if (WHAT == DIVIDE) x = (x + 3) / (x + 2);
        if (WHAT == TANH) x = tanh(x + 1);
        if (WHAT == POWER) x = pow(x + 1, T(0.3));
        if (WHAT == FAST) x = __sinf(x) + __expf(-x);
        if (WHAT == DIVERGENT) {
            if (threadIdx.x % 2) for (int i = 0; i < 16; i++) x = x * T(0.99) + T(0.01);
            else for (int i = 0; i < 16; i++) x = x * x * T(0.5) + T(0.1);
        }
    }
    out[THREAD] = x;
}

template <class T, bool DIVIDES> __global__ void scramble(int turns, int divisor, T* out) {
    T x = THREAD;
    for (int turn = 0; turn < turns; turn++) {
        x = x * 1664525 + 1013904223;
        x ^= DIVIDES ? x % (divisor + turn) : x >> 13;
    }
    out[THREAD] = x;
}

template <class T> __global__ void escape(int n, int most, int* out) {
    int column = THREAD, row = blockIdx.y * blockDim.y + threadIdx.y, turn = 0;
    T re = T(3) * column / n - 2, im = T(3) * row / n - T(1.5), x = 0, y = 0;
    for (; turn < most && x * x + y * y < 4; turn++) {
        T next = x * x - y * y + re;
        y = 2 * x * y + im, x = next;
    }
    out[row * n + column] = turn;
}

template <class T> __global__ void attract(int n, const T* in, T* out) {
    T x = in[3 * THREAD], y = in[3 * THREAD + 1], z = in[3 * THREAD + 2], fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; j++) {
        T dx = in[3 * j] - x, dy = in[3 * j + 1] - y, dz = in[3 * j + 2] - z;
        T near = rsqrt(dx * dx + dy * dy + dz * dz + T(0.01)), cube = near * near * near;
        fx += dx * cube, fy += dy * cube, fz += dz * cube;
    }
    out[3 * THREAD] = fx, out[3 * THREAD + 1] = fy, out[3 * THREAD + 2] = fz;
}

template <int BINS> __global__ void private_counts(int each, const int* in, int* out) {
    int counts[BINS] = {}, best = 0;
    for (int i = 0; i < each; i++) counts[in[i * gridDim.x * blockDim.x + THREAD]]++;
    for (int i = 0; i < BINS; i++) best = max(best, counts[i]);
    out[THREAD] = best;
}

template <class T> __global__ void chase(int turns, const T* next, T* out) {
    T at = THREAD;
    for (int turn = 0; turn < turns; turn++) at = next[at] ^ (turn & 1023);
    out[THREAD] = at;
}

// The usual loop around atomicCAS, for an update that has no atomic of its own.
template <bool ALWAYS_CHANGES> __global__ void swapping(int cells, const float* in, int* out) {
    int *cell = out + blockIdx.x % cells * 32, old = *cell, assumed;
    float value = in[THREAD];
    do {
        assumed = old;
        float next = ALWAYS_CHANGES ? __int_as_float(old) * 0.5f + value : fmaxf(__int_as_float(old), value);
        old = atomicCAS(cell, assumed, __float_as_int(next));
    } while (old != assumed);
}

template <class T> __global__ void tickets(int n, T* count, T* out) { out[THREAD] = atomicAdd(count + (n ? blockIdx.x % n * 32 : 0), T(1)); }

template <class T> __global__ void again_and_again(int turns, T* out) {
    for (int turn = 0; turn < turns; turn++) atomicAdd(&out[THREAD], T(turn));
}
