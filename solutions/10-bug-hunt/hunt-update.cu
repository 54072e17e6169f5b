#include <cublas_v2.h>

void eliminate(cublasHandle_t handle, float* a, int m, int n, int ld, int k) {
    const float one = 1, minus_one = -1;
    float* below = a + k;
    float* beside = a + k * ld;
    float* corner = a + k + k * ld;
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m - k, n - k, k,
                &minus_one, below, ld, beside, ld, &one, corner, ld);
}
