#include <cublas_v2.h>

void multiply_batch(cublasHandle_t handle, const double* d_a, const double* d_b, double* d_c,
                    int m, int n, int k, int count) {
    double one = 1, zero = 0;
    cublasDgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one,
                              d_a, m, m * k,
                              d_b, k, 0,  // every product reads the same B
                              &zero, d_c, m, m * n, count);
}
