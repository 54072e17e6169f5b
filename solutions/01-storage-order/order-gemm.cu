#include <cublas_v2.h>

void multiply(cublasHandle_t handle, const double* a, const double* b, double* c,
              int m, int n, int k) {
    const double alpha = 1, beta = 0;
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k,
                &alpha, a, m, b, k, &beta, c, m);
}
