#include <cublas_v2.h>

void times_lower(cublasHandle_t handle, const float* a, const float* b, float* c, int m, int n) {
    const float one = 1;
    cublasStrmm(handle, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT,
                m, n, &one, a, n, b, m, c, m);
}
