#include <cublas_v2.h>

void update(cublasHandle_t handle, const cuComplex* a, const cuComplex* b, cuComplex* c,
            int n, int k, const cuComplex* alpha, float beta) {
    // cuBLAS sees P = A^T and Q = B^T, and C^T = alpha Q^H P + conj(alpha) P^H Q + beta C^T.
    cublasCher2k(handle, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_C, n, k, alpha, b, k, a, k, &beta, c, n);
}
