// Reductions leave a sum for each block, or add to one total.

__global__ void sumInterleaved(const float* in, float* out, int n) {
    extern __shared__ float partial[];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
        if (t % (2 * stride) == 0) partial[t] += partial[t + stride];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void sumSequential(const float* in, float* out, int n) {
    extern __shared__ float partial[];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (t < stride) partial[t] += partial[t + stride];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

__device__ float warpSum(float value) {
    for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(0xffffffff, value, offset);
    return value;
}

__device__ float blockSum(float value) {
    __shared__ float ofWarp[32];
    value = warpSum(value);
    if (threadIdx.x % 32 == 0) ofWarp[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32) value = warpSum(threadIdx.x < blockDim.x / 32 ? ofWarp[threadIdx.x] : 0);
    return value;
}

__global__ void sumShuffle(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = blockSum(i < n ? in[i] : 0);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void sumGridStride(const float* in, float* out, int n) {
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    sum = blockSum(sum);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

__global__ void sumAtomic(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(out, in[i]);
}

__global__ void sumSerial(const float* in, float* out, int n) {
    float sum = 0;
    for (int i = 0; i < n; ++i) sum += in[i];
    *out = sum;
}

__global__ void countAtomic(const float* in, int* count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] > 0) atomicAdd(count, 1);
}

__global__ void countByBlock(const float* in, int* count, int n) {
    __shared__ int found;
    if (threadIdx.x == 0) found = 0;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] > 0) atomicAdd(&found, 1);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(count, found);
}

__global__ void histogramGlobal(const unsigned char* in, int* bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[in[i]], 1);
}

// A block has 256 threads.
__global__ void histogramShared(const unsigned char* in, int* bins, int n) {
    __shared__ int mine[256];
    mine[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&mine[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], mine[threadIdx.x]);
}

// The running sum within each block of 512.
__global__ void scanBlocks(const float* in, float* out, int n) {
    __shared__ float running[512];
    int t = threadIdx.x, i = blockIdx.x * 512 + t;
    running[t] = i < n ? in[i] : 0;
    for (int stride = 1; stride < 512; stride *= 2) {
        __syncthreads();
        float before = t >= stride ? running[t - stride] : 0;
        __syncthreads();
        running[t] += before;
    }
    if (i < n) out[i] = running[t];
}
