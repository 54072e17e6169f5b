// C = transpose(A) A, for an A in pitched memory.
#include <cstdio>
#include <cublas_v2.h>

int main() {
    const int rows = 100, cols = 3;
    float *a, *c, one = 1, zero = 0;
    size_t pitch;
    cudaMallocPitch(&a, &pitch, rows * sizeof(float), cols);  // bytes in a column, then columns
    cudaMemset2D(a, pitch, 0, rows * sizeof(float), cols);
    cudaMalloc(&c, cols * cols * sizeof(float));
    printf("a column holds %zu bytes, and the pitch is %zu\n", rows * sizeof(float), pitch);

    cublasHandle_t handle;
    cublasCreate(&handle);
    int lda = pitch;
    cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, cols, cols, rows,
                &one, a, lda, a, lda, &zero, c, cols);

    cublasDestroy(handle);
    cudaFree(a); cudaFree(c);
}
