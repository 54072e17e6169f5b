#include <cublas_v2.h>

__global__ void widen(const float* from, double* to, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) to[i] = from[i];
}

double* widened(const float* from, int count) {
    double* to;
    cudaMalloc(&to, count * sizeof(*to));
    widen<<<(count + 255) / 256, 256>>>(from, to, count);
    return to;
}

void reference(cublasHandle_t handle, const float* a, const float* b, double* c, int m, int n, int k) {
    double *d_a = widened(a, m * k), *d_b = widened(b, k * n), *d_c;
    cudaMalloc(&d_c, m * n * sizeof(*d_c));
    const double one = 1, zero = 0;
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, d_a, m, d_b, k, &zero, d_c, m);
    cudaMemcpy(c, d_c, m * n * sizeof(*c), cudaMemcpyDeviceToHost);
    cudaFree(d_a); cudaFree(d_b); cudaFree(d_c);
}
