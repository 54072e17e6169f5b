// A first try at squaring the numbers 1 to N on the GPU.
#include <stdio.h>

#ifndef N  // the compiler's option -DN=... sets another size
#define N 8
#endif

__global__ void square(float* x) {
    int i = threadIdx.x;
    x[i] = x[i] * x[i];
}

int main() {
    float x[N];
    for (int i = 0; i < N; i++) x[i] = i + 1;

    float* d_x;
    size_t bytes = N * sizeof(float);
    cudaMalloc(&d_x, bytes);                            // 1. allocate on the device
    cudaMemcpy(d_x, x, bytes, cudaMemcpyHostToDevice);  // 2. copy in
    square<<<1, N>>>(d_x);                              // 3. launch 1 block of N threads
    cudaMemcpy(x, d_x, bytes, cudaMemcpyDeviceToHost);  // 4. copy out
    cudaFree(d_x);                                      // 5. free

    printf("%.0f %.0f %.0f ... %.0f\n", x[0], x[1], x[2], x[N - 1]);
}
