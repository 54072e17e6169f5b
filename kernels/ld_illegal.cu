// C = transpose(A) B, with an lda that cuBLAS refuses.
#include <cstdio>
#include <cublas_v2.h>

int main() {
    const int m = 3, n = 2, k = 4;
    float *a, *b, *c, one = 1, zero = 0;
    cudaMalloc(&a, k * m * sizeof(float));
    cudaMalloc(&b, k * n * sizeof(float));
    cudaMalloc(&c, m * n * sizeof(float));
    cudaMemset(a, 0, k * m * sizeof(float));
    cudaMemset(b, 0, k * n * sizeof(float));

    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasStatus_t status =
        cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &zero, c, m);
    printf("status %d\n", (int)status);

    cublasDestroy(handle);
    cudaFree(a); cudaFree(b); cudaFree(c);
}
