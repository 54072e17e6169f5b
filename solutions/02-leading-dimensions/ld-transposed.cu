#include <cublas_v2.h>

void multiply_transposed(cublasHandle_t handle, const float* a, const float* b, float* c,
                         int m, int n, int k, int height, int top) {
    float one = 1, zero = 0;
    cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_T, m, n, k, &one,
                a + top, height,
                b, n, &zero,
                c, m);
}
