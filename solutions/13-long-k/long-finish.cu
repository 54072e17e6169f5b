__global__ void second_pass(const float* partial, float* c, int size, int slices,
                            float alpha, float beta) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= size) return;

    float sum = 0;
    for (int s = 0; s < slices; s++) sum += partial[s * size + i];
    c[i] = beta == 0 ? alpha * sum : alpha * sum + beta * c[i];
}
