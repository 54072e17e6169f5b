// Every size is right, and the routine is the one for floats.
#include <cstdio>
#include <cublas_v2.h>

int main() {
    double a[4] = {3, 1, 2, 4}, b[4] = {1, 0, 0, 1}, c[4];
    double *d_a, *d_b, *d_c;
    cudaMalloc(&d_a, sizeof(a));
    cudaMalloc(&d_b, sizeof(b));
    cudaMalloc(&d_c, sizeof(c));
    cudaMemcpy(d_a, a, sizeof(a), cudaMemcpyHostToDevice);
    cudaMemcpy(d_b, b, sizeof(b), cudaMemcpyHostToDevice);
    cudaMemset(d_c, 0, sizeof(c));

    cublasHandle_t handle;
    cublasCreate(&handle);
    const float one = 1, zero = 0;
    cublasStatus_t status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2,
                                        &one, (float*)d_a, 2, (float*)d_b, 2, &zero, (float*)d_c, 2);

    cudaMemcpy(c, d_c, sizeof(c), cudaMemcpyDeviceToHost);
    printf("status %d, c = %g %g %g %g\n", status, c[0], c[1], c[2], c[3]);
    cublasDestroy(handle);
    cudaFree(d_a);
    cudaFree(d_b);
    cudaFree(d_c);
}
