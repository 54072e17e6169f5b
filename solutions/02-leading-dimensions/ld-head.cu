#include <cublas_v2.h>

void head_scores(cublasHandle_t handle, const float* a, size_t a_pitch, const float* b, size_t b_pitch,
                 float* c, size_t c_pitch, int m, int n, int k, int head) {
    float one = 1, zero = 0;
    int lda = a_pitch / sizeof(float), ldb = b_pitch / sizeof(float), ldc = c_pitch / sizeof(float);
    // cuBLAS sees the transposes of all three, so ask for C^T = B A^T.
    cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one,
                b + head * k, ldb,
                a + head * k, lda, &zero,
                c, ldc);
}
