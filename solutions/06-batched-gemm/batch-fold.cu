#include <cublas_v2.h>

void multiply_folded(cublasHandle_t handle, const double* d_a, const double* d_b, double* d_c,
                     const int* heights, int n, int k, int count) {
    double one = 1, zero = 0;
    int rows = 0;
    for (int i = 0; i < count; i++) rows += heights[i];
    // The data is row-major, so ask for the transpose of C, with B first.
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, rows, k, &one, d_b, n, d_a, k, &zero, d_c, n);
}
