#include <cublas_v2.h>

void multiply(cublasHandle_t handle, const double* a, const double* b, double* c,
              int m, int n, int k, bool a_by_rows, bool b_by_rows) {
    const double alpha = 1, beta = 0;
    // We need the transposes, and row-major memory already looks like one to cuBLAS.
    cublasOperation_t op_a = a_by_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
    cublasOperation_t op_b = b_by_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
    int lda = a_by_rows ? k : m, ldb = b_by_rows ? n : k;
    cublasDgemm(handle, op_b, op_a, n, m, k,
                &alpha, b, ldb, a, lda, &beta, c, n);
}
