#include <cublas_v2.h>

void apply_to_all(cublasHandle_t handle, const float* a, const float* b, float* c,
                  int m, int n, int k, int count) {
    size_t bytes = sizeof(float) * count * m * n;
    float *d_c, *staging, one = 1, zero = 0;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&d_c, bytes);
    cudaMallocHost(&staging, bytes);  // pinned: a copy into it can run while the host goes on

    cublasSetStream(handle, stream);  // a stream is a queue of work for the GPU
    cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k,
                              &one, b, n, k * n, a, k, 0, &zero, d_c, n, m * n, count);
    cudaMemcpyAsync(staging, d_c, bytes, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    memcpy(c, staging, bytes);

    cublasSetStream(handle, 0);
    cudaStreamDestroy(stream);
    cudaFreeHost(staging);
    cudaFree(d_c);
}
