#include <cublas_v2.h>

void lu_solve(cublasHandle_t handle, const float* lu, const float* b, float* x, int m, int n) {
    const float one = 1;
    cudaMemcpy(x, b, m * n * sizeof(float), cudaMemcpyDeviceToDevice);
    cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT,
                m, n, &one, lu, m, x, m);  // L Y = B
    cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                m, n, &one, lu, m, x, m);  // U X = Y
}
