#include <cublas_v2.h>

void update(cublasHandle_t handle, float alpha, const double* a, const double* b, float beta, double* c,
            int m, int n, int k) {
    const double wide_alpha = alpha, wide_beta = beta;
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &wide_alpha, a, m, b, k, &wide_beta, c, m);
}
