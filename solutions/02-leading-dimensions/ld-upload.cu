#include <cublas_v2.h>

void upload(const float* a, int lda, float* d_b, size_t pitch, int rows, int cols) {
    int ldb = pitch / sizeof(float);
    cublasSetMatrix(rows, cols, sizeof(float), a, lda, d_b, ldb);
}
