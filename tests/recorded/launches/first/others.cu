// Element-wise kernels, stencils and other favourites of a first course.

__global__ void vecAdd(const float* a, const float* b, float* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}

__global__ void vecAddStride(const float* a, const float* b, float* c, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        c[i] = a[i] + b[i];
}

// Each thread takes a run of neighbours, as a CPU's would.
__global__ void vecAddChunks(const float* a, const float* b, float* c, int n) {
    int threads = gridDim.x * blockDim.x, each = (n + threads - 1) / threads;
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
    for (int i = first; i < min(first + each, n); ++i) c[i] = a[i] + b[i];
}

__global__ void vecAddFloat4(const float* a, const float* b, float* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n / 4) {
        float4 p = ((const float4*)a)[i], q = ((const float4*)b)[i];
        ((float4*)c)[i] = make_float4(p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w);
    }
}

__global__ void gelu(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float x = in[i];
        out[i] = 0.5f * x * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
    }
}

__global__ void copyStrided(const float* in, float* out, int n, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i * stride];
}

__global__ void gather(const float* in, const int* places, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[places[i]];
}

__global__ void jacobi(const float* in, float* out, int rows, int cols) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < cols - 1 && y < rows - 1) {
        int i = y * cols + x;
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - cols] + in[i + cols]);
    }
}

#define RADIUS 3
#define WIDTH (2 * RADIUS + 1)

__global__ void convolveNaive(const float* in, const float* mask, float* out, int rows, int cols) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= cols || y >= rows) return;
    float sum = 0;
    for (int i = 0; i < WIDTH; ++i)
        for (int j = 0; j < WIDTH; ++j) {
            int r = y + i - RADIUS, c = x + j - RADIUS;
            if (r >= 0 && r < rows && c >= 0 && c < cols) sum += in[r * cols + c] * mask[i * WIDTH + j];
        }
    out[y * cols + x] = sum;
}

// A block is 16 x 16 threads.
__global__ void convolveTiled(const float* in, const float* mask, float* out, int rows, int cols) {
    const int SIDE = 16 + 2 * RADIUS;
    __shared__ float tile[SIDE][SIDE];
    __shared__ float weights[WIDTH * WIDTH];
    int t = threadIdx.y * 16 + threadIdx.x;
    if (t < WIDTH * WIDTH) weights[t] = mask[t];
    for (int e = t; e < SIDE * SIDE; e += 256) {
        int r = blockIdx.y * 16 + e / SIDE - RADIUS, c = blockIdx.x * 16 + e % SIDE - RADIUS;
        tile[e / SIDE][e % SIDE] = r >= 0 && r < rows && c >= 0 && c < cols ? in[r * cols + c] : 0;
    }
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < WIDTH; ++i)
        for (int j = 0; j < WIDTH; ++j) sum += tile[threadIdx.y + i][threadIdx.x + j] * weights[i * WIDTH + j];
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (x < cols && y < rows) out[y * cols + x] = sum;
}

// A body is x, y, z and mass.
__global__ void bodyForces(const float* bodies, float* forces, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 me = ((const float4*)bodies)[i];
    float fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; ++j) {
        float4 other = ((const float4*)bodies)[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        fx += dx * pull;
        fy += dy * pull;
        fz += dz * pull;
    }
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
}

// A warp for each row.
__global__ void softmax(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    in += row * cols;
    out += row * cols;
    float largest = -1e30f, sum = 0;
    for (int j = threadIdx.x; j < cols; j += 32) largest = fmaxf(largest, in[j]);
    for (int m = 16; m > 0; m /= 2) largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, m));
    for (int j = threadIdx.x; j < cols; j += 32) sum += expf(in[j] - largest);
    for (int m = 16; m > 0; m /= 2) sum += __shfl_xor_sync(0xffffffff, sum, m);
    for (int j = threadIdx.x; j < cols; j += 32) out[j] = expf(in[j] - largest) / sum;
}

__global__ void mandelbrot(int* out, int rows, int cols, int limit) {
    int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
    if (px >= cols || py >= rows) return;
    float cx = -2.0f + 3.0f * px / cols, cy = -1.0f + 2.0f * py / rows, x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y < 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        ++steps;
    }
    out[py * cols + px] = steps;
}
