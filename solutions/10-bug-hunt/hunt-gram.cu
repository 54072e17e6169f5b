#include <cublas_v2.h>

void gram(cublasHandle_t handle, const double* x, double* g, int rows, int columns) {
    double *d_x, *d_g, one = 1, zero = 0;
    cudaMalloc(&d_x, rows * columns * sizeof(double));
    cudaMalloc(&d_g, columns * columns * sizeof(double));
    cudaMemcpy(d_x, x, rows * columns * sizeof(double), cudaMemcpyHostToDevice);
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, columns, columns, rows,
                &one, d_x, columns, d_x, columns, &zero, d_g, columns);
    cudaMemcpy(g, d_g, columns * columns * sizeof(double), cudaMemcpyDeviceToHost);
    cudaFree(d_x);
    cudaFree(d_g);
}
