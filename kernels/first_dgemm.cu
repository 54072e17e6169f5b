// Multiplies two 2 x 2 matrices with cuBLAS, and prints the result.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdio.h>

int main() {
    const int N = 2;
    double a[N][N] = {{1, 2}, {3, 4}};
    double b[N][N] = {{5, 6}, {7, 8}};
    double c[N][N];

    double *d_a, *d_b, *d_c;  // d_ marks a pointer to device memory
    cudaMalloc(&d_a, sizeof a);
    cudaMalloc(&d_b, sizeof b);
    cudaMalloc(&d_c, sizeof c);
    cudaMemcpy(d_a, a, sizeof a, cudaMemcpyHostToDevice);
    cudaMemcpy(d_b, b, sizeof b, cudaMemcpyHostToDevice);

    cublasHandle_t handle;
    if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) return 1;
    const double alpha = 1, beta = 0;
    cublasStatus_t status = cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N,
                                        &alpha, d_a, N, d_b, N, &beta, d_c, N);
    if (status != CUBLAS_STATUS_SUCCESS) return 1;

    cudaMemcpy(c, d_c, sizeof c, cudaMemcpyDeviceToHost);
    for (int row = 0; row < N; row++) printf("%g %g\n", c[row][0], c[row][1]);

    cublasDestroy(handle);
    cudaFree(d_a);
    cudaFree(d_b);
    cudaFree(d_c);
}
