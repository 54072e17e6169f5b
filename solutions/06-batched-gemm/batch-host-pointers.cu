#include <cublas_v2.h>

void multiply_picked(cublasHandle_t handle, const double* d_a, const int* picks, const double* d_b,
                     double* d_c, int m, int n, int k, int count) {
    size_t bytes = count * sizeof(double*);
    const double **d_as, **d_bs;
    double** d_cs;
    cudaMalloc(&d_as, bytes), cudaMalloc(&d_bs, bytes), cudaMalloc(&d_cs, bytes);

    const double** slots = new const double*[count];
    for (int i = 0; i < count; i++) slots[i] = d_c + i * m * n;
    cudaMemcpy(d_cs, slots, bytes, cudaMemcpyHostToDevice);
    for (int i = 0; i < count; i++) slots[i] = d_a + picks[i] * m * k;
    cudaMemcpy(d_as, slots, bytes, cudaMemcpyHostToDevice);
    for (int i = 0; i < count; i++) slots[i] = d_b;
    cudaMemcpy(d_bs, slots, bytes, cudaMemcpyHostToDevice);
    delete[] slots;

    double one = 1, zero = 0;
    cublasDgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k,
                       &one, d_as, m, d_bs, k, &zero, d_cs, m, count);
    cudaFree(d_as), cudaFree(d_bs), cudaFree(d_cs);
}
