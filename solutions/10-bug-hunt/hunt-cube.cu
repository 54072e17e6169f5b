#include <cublas_v2.h>

struct Matrix {
    int n;
    double* data;
    Matrix(int n) : n(n) { cudaMalloc(&data, n * n * sizeof(double)); }
    ~Matrix() { cudaFree(data); }
};

void multiply(cublasHandle_t handle, const Matrix& x, const Matrix& y, Matrix& out) {
    const double one = 1, zero = 0;
    int n = out.n;
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, x.data, n, y.data, n, &zero, out.data, n);
}

void cube(cublasHandle_t handle, const double* a, double* result, int n) {
    Matrix first(n), second(n), third(n);
    cublasSetMatrix(n, n, sizeof(double), a, n, first.data, n);
    multiply(handle, first, first, second);
    multiply(handle, first, second, third);
    cublasGetMatrix(n, n, sizeof(double), third.data, n, result, n);
}
