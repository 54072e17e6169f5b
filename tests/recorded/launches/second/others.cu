// Element-wise kernels, and small pieces of physics, finance and image processing.

template <class T>
__global__ void axpy(const T *__restrict__ x, T *__restrict__ y, T alpha, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < count) y[id] = alpha * x[id] + y[id];
}
template __global__ void axpy(const float *, float *, float, int);
template __global__ void axpy(const double *, double *, double, int);

__global__ void bias_relu(const float *src, const float *bias, float *dst, int h, int w) {
  for (int id = blockIdx.x * blockDim.x + threadIdx.x; id < h * w; id += blockDim.x * gridDim.x)
    dst[id] = fmaxf(src[id] + bias[id % w], 0.f);
}

struct Particle {
  float position[3], velocity[3], mass, charge;
};

__global__ void drift_structs(float *state, float dt, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  Particle &p = reinterpret_cast<Particle *>(state)[id];
  for (int d = 0; d < 3; d++) p.position[d] += dt * p.velocity[d];
}

__global__ void drift_arrays(float *state, float dt, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  for (int d = 0; d < 3; d++) state[d * count + id] += dt * state[(3 + d) * count + id];
}

__global__ void to_grey(const unsigned char *rgb, unsigned char *grey, int h, int w) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < w && y < h) {
    const unsigned char *pixel = rgb + 3 * (y * w + x);
    grey[y * w + x] = 0.3f * pixel[0] + 0.59f * pixel[1] + 0.11f * pixel[2];
  }
}

// Each thread walks up a column of a cube.
__global__ void heat_3d(const float *__restrict__ now, float *__restrict__ next, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  for (int z = 1; z < n - 1; z++) {
    const int at = (z * n + y) * n + x;
    const float around = now[at - 1] + now[at + 1] + now[at - n] + now[at + n] + now[at - n * n] + now[at + n * n];
    next[at] = 0.4f * now[at] + 0.1f * around;
  }
}

// The price of a European call, with a strike of 100.
__global__ void call_prices(const float *moves, float *prices, float years, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  const float rate = 0.03f, spot = 100.f + 30.f * moves[id], spread = 0.25f * sqrtf(years);
  const float d1 = (logf(spot / 100.f) + rate * years) / spread + 0.5f * spread, d2 = d1 - spread;
  prices[id] = 0.5f * (spot * erfcf(-0.70710678f * d1) - 100.f * expf(-rate * years) * erfcf(-0.70710678f * d2));
}

__device__ float next_uniform(unsigned &state) {
  state ^= state << 13, state ^= state >> 17, state ^= state << 5;
  return state * 2.3283064e-10f;
}

__global__ void darts(int *hits, int throws) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = 2654435761u * (id + 1);
  int inside = 0;
  for (int t = 0; t < throws; t++) {
    const float x = next_uniform(state), y = next_uniform(state);
    inside += x * x + y * y <= 1.f;
  }
  hits[id] = inside;
}

__global__ void nearest_centre(const float *points, const float *centres, int *labels, int count, int k, int dims) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  float best = 3e38f;
  int label = 0;
  for (int c = 0; c < k; c++) {
    float distance = 0.f;
    for (int d = 0; d < dims; d++) {
      const float gap = points[id * dims + d] - centres[c * dims + d];
      distance += gap * gap;
    }
    if (distance < best) best = distance, label = c;
  }
  labels[id] = label;
}
