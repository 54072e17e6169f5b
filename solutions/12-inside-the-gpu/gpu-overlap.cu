#include <cstring>
#include <cublas_v2.h>

void multiply_all(cublasHandle_t handle, const float* d_a, const float* b, float* d_c, int count, int n) {
    const float one = 1, zero = 0;
    size_t bytes = sizeof(float) * n * n;
    float *pinned, *d_b[2];
    cudaMallocHost(&pinned, count * bytes);
    memcpy(pinned, b, count * bytes);
    cudaStream_t streams[2];
    for (int s = 0; s < 2; s++) {
        cudaStreamCreate(&streams[s]);
        cudaMalloc(&d_b[s], bytes);
    }

    for (int i = 0; i < count; i++) {
        int s = i % 2;
        cudaMemcpyAsync(d_b[s], pinned + i * n * n, bytes, cudaMemcpyHostToDevice, streams[s]);
        cublasSetStream(handle, streams[s]);
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, d_b[s], n, d_a, n, &zero, d_c + i * n * n, n);
    }

    cudaDeviceSynchronize();
    cublasSetStream(handle, 0);
    for (int s = 0; s < 2; s++) {
        cudaStreamDestroy(streams[s]);
        cudaFree(d_b[s]);
    }
    cudaFreeHost(pinned);
}
