// A tiled product of N x N matrices, launched REPEATS times. -DEVENTS times it, and -DCUBLAS uses cuBLAS.
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <cublas_v2.h>

constexpr int TILE = 16;

__global__ void tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        as[ty][tx] = a[row * n + start + tx];
        bs[ty][tx] = b[(start + ty) * n + col];
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += as[ty][i] * bs[i][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

#ifdef N
int main() {
    const size_t count = (size_t)N * N, bytes = count * sizeof(float);
    float *a = (float*)malloc(bytes), *b = (float*)malloc(bytes), *c = (float*)malloc(bytes);
    for (size_t i = 0; i < count; i++) a[i] = i % 7, b[i] = i % 5;
    float *d_a, *d_b, *d_c, one = 1, zero = 0, milliseconds = 0;
    for (float** each : {&d_a, &d_b, &d_c}) cudaMalloc(each, bytes);
    cudaMemcpy(d_a, a, bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(d_b, b, bytes, cudaMemcpyHostToDevice);
    cublasHandle_t handle;
    cublasCreate(&handle);
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    for (int i = 0; i < REPEATS; i++) {
#ifdef CUBLAS
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, d_b, N, d_a, N, &zero, d_c, N);
#else
        tiled<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(d_a, d_b, d_c, N);
#endif
    }
    cudaEventRecord(stop);
    cudaMemcpy(c, d_c, bytes, cudaMemcpyDeviceToHost);
#ifdef EVENTS
    cudaEventElapsedTime(&milliseconds, start, stop);
#endif
    printf("%g in %g ms\n", c[0], milliseconds);
}
#endif
