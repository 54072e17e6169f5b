#include <cublas_v2.h>

void multiply_groups(cublasHandle_t handle, const double* d_a, const double* d_b, double* d_c,
                     int m, int n, int k, int count, int groups) {
    double one = 1, zero = 0;
    int rows = count * m;  // a group's entries fold into one tall matrix
    cublasDgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, rows, k, &one,
                              d_b, n, k * n,
                              d_a, k, rows * k,
                              &zero, d_c, n, rows * n, groups);
}
