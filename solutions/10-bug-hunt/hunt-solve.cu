#include <cublas_v2.h>

void forward_solve(cublasHandle_t handle, const double* lower, double* b, int n, int count) {
    const double one = 1;
    cublasDtrsm(handle, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                count, n, &one, lower, n, b, count);
}
