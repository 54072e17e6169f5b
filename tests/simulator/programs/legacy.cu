// The interface without handles.
#include <cublas.h>
#include <stdio.h>

int main() {
    float a[6] = {1, 2, 3, 4, 5, 6}, c[4], *A, *C;
    cublasInit();
    cublasAlloc(6, sizeof(float), (void**)&A);
    cublasAlloc(4, sizeof(float), (void**)&C);
    cublasSetVector(6, sizeof(float), a, 1, A, 1);
    cublasSgemm('n', 'T', 2, 2, 3, 2.0f, A, 2, A, 2, 0.0f, C, 2);
    cublasStrmm('l', 'u', 'n', 'u', 2, 2, 1.0f, A, 2, C, 2);
    cublasGetMatrix(2, 2, sizeof(float), C, 2, c, 2);
    printf("%d: %g %g %g %g\n", cublasGetError(), c[0], c[1], c[2], c[3]);
    printf("%g %d\n", cublasSdot(3, A, 2, A + 1, 2), cublasIsamax(6, A, 1));
    cublasFree(A);
    cublasFree(C);
    return cublasShutdown();
}
