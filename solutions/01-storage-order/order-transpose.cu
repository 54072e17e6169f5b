#include <cublas_v2.h>

void multiply(cublasHandle_t handle, const double* a, const double* b, double* c,
              int m, int n, int k) {
    const double alpha = 1, beta = 0;
    cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_T, m, n, k,
                &alpha, a, k, b, n, &beta, c, m);
}
