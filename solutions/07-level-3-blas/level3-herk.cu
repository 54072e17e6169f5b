#include <cublas_v2.h>

void covariance(cublasHandle_t handle, const cuComplex* a, cuComplex* c, int n, int k) {
    const float alpha = 1.0f / k, beta = 0;
    cublasCherk(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_C, n, k, &alpha, a, k, &beta, c, n);
}
