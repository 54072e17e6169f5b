// Puts one address in every slot of a pointer array, with Thrust.
#include <stdio.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

int main() {
    const int count = 4;
    double *d_B, **d_Bs, *slots[count];
    cudaMalloc(&d_B, 9 * sizeof(double));
    cudaMalloc(&d_Bs, sizeof slots);

    // Without thrust::device, Thrust takes plain pointers to be host memory.
    thrust::fill(thrust::device, d_Bs, d_Bs + count, d_B);

    cudaMemcpy(slots, d_Bs, sizeof slots, cudaMemcpyDeviceToHost);
    printf("d_B     = %p\n", d_B);
    for (int i = 0; i < count; i++) printf("d_Bs[%d] = %p\n", i, slots[i]);
    cudaFree(d_B), cudaFree(d_Bs);
}
