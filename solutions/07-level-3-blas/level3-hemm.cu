#include <cublas_v2.h>

void evolve(cublasHandle_t handle, const cuComplex* a, const cuComplex* b, cuComplex* c,
            int m, int n, float dt) {
    const cuComplex alpha = make_cuComplex(0, -dt), beta = make_cuComplex(1, 0);
    cublasChemm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, m, n, &alpha, a, m, b, m, &beta, c, m);
}
