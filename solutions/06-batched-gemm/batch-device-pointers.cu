#include <cublas_v2.h>

__global__ void point(const double** as, const double** bs, double** cs, const double* a,
                      const int* picks, const double* b, double* c, int m, int n, int k, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    as[i] = a + picks[i] * m * k;
    bs[i] = b;
    cs[i] = c + i * m * n;
}

void multiply_picked(cublasHandle_t handle, const double* d_a, const int* d_picks, const double* d_b,
                     double* d_c, int m, int n, int k, int count) {
    size_t bytes = count * sizeof(double*);
    const double **d_as, **d_bs;
    double** d_cs;
    cudaMalloc(&d_as, bytes), cudaMalloc(&d_bs, bytes), cudaMalloc(&d_cs, bytes);

    point<<<(count + 127) / 128, 128>>>(d_as, d_bs, d_cs, d_a, d_picks, d_b, d_c, m, n, k, count);

    double one = 1, zero = 0;
    cublasDgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k,
                       &one, d_as, m, d_bs, k, &zero, d_cs, m, count);
    cudaFree(d_as), cudaFree(d_bs), cudaFree(d_cs);
}
