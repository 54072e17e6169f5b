#include <cublas_v2.h>

__global__ void repeat_rows(const float* row, float* y, int total, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < total) y[i] = row[i % width];
}

void layer(cublasHandle_t handle, const float* x, const float* w, const float* bias, float* y,
           int batch, int inputs, int outputs) {
    const float alpha = 1, beta = 1;
    int total = batch * outputs;
    repeat_rows<<<(total + 255) / 256, 256>>>(bias, y, total, outputs);
    cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, outputs, batch, inputs,
                &alpha, w, inputs, x, inputs, &beta, y, outputs);
}
