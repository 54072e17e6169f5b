#include <cublas_v2.h>

void multiply_block(cublasHandle_t handle, const float* a, int lda, const float* b, int ldb,
                    float* c, int ldc, int m, int n, int k, int top, int left) {
    float one = 1, zero = 0;
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one,
                a + top, lda,
                b + left * ldb, ldb, &zero,
                c + top + left * ldc, ldc);
}
