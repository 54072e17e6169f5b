#include <cublas_v2.h>

void lower_times(cublasHandle_t handle, const float* a, const float* b, float* c, int m, int n) {
    const float one = 1;
    // C^T = B^T L^T, which is n x m. cuBLAS sees L^T, an upper triangle.
    cublasStrmm(handle, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                n, m, &one, a, m, b, n, c, n);
}
