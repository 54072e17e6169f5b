// Times cuBLAS on N x N matrices with CUDA events.
#include <cstdio>
#include <cublas_v2.h>

#ifndef N
#define N 4096
#endif

int main() {
    const int repeats = 10;
    const size_t bytes = sizeof(float) * N * N;
    float *a, *c, one = 1, zero = 0;
    cudaMalloc(&a, bytes);
    cudaMalloc(&c, bytes);
    cudaMemset(a, 0x3c, bytes);  // every float is about 0.01
    cublasHandle_t handle;
    cublasCreate(&handle);
    auto multiply = [&] {
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a, N, a, N, &zero, c, N);
    };
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);

    multiply();  // warm up
    cudaEventRecord(start);
    for (int i = 0; i < repeats; i++) multiply();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);  // wait: so far, the work has only been queued

    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, stop);
    milliseconds /= repeats;
    printf("%.2f ms, %.1f TFLOP/s\n", milliseconds, 2.0 * N * N * N / milliseconds / 1e9);

    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    cublasDestroy(handle);
    cudaFree(a);
    cudaFree(c);
}
