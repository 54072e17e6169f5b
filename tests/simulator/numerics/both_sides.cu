// The host has its own code for the 16-bit types. This counts where it differs from the device's.
#include <cuda_bf16.h>
#include <cstdio>

const int COUNT = 4096, RESULTS = 13;

__host__ __device__ void work(unsigned i, float* out) {
    const unsigned bits = (i * 2654435761u) & (i % 2 ? ~0u : ~0u << 15);  // half of them are exact, or ties
    float x;
    memcpy(&x, &bits, sizeof x);
    const __nv_bfloat16 a = x, b = (i - 2000.0) * 0.37;
    const half h = __float2half_ru(x), g = __int2half_rz(i * i);
    volatile half kept;
    kept = __half_raw(g);
    const float results[RESULTS] = {
        a, b, __float2bfloat16_rd(x), a + b, a * b, a / b, __hmul_sat(a, b), (float)__bfloat162int_rz(a),
        h, g, -h, __hadd_rn(h, g), half(__half_raw(kept))};
    for (int r = 0; r < RESULTS; r++) out[r] = results[r];
}
__global__ void on_device(float* out) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    work(i, out + i * RESULTS);
}

int main() {
    float *theirs, ours[RESULTS];
    cudaMallocManaged(&theirs, COUNT * sizeof ours);
    on_device<<<COUNT / 256, 256>>>(theirs);
    cudaDeviceSynchronize();
    int differing = 0;
    for (int i = 0; i < COUNT; i++) {
        work(i, ours);
        for (int r = 0; r < RESULTS; r++) {
            const float other = theirs[i * RESULTS + r];
            differing += ours[r] != other && !(isnan(ours[r]) && isnan(other));
        }
    }
    printf("%d of %d differ\n", differing, COUNT * RESULTS);
}
