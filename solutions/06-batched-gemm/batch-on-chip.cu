constexpr int MAX_SIDE = 16;

__global__ void multiply_rows(const double* a, const double* b, double* c, int m, int n, int k, int count) {
    __shared__ double bs[MAX_SIDE * MAX_SIDE];
    for (int i = threadIdx.x; i < k * n; i += blockDim.x) bs[i] = b[i];
    __syncthreads();  // threads with no row help to load, so they leave only after this

    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int entry = id / m, row = id % m;
    if (entry >= count) return;

    double mine[MAX_SIDE];
    for (int i = 0; i < k; i++) mine[i] = a[entry * m * k + row + i * m];
    for (int col = 0; col < n; col++) {
        double sum = 0;
        for (int i = 0; i < k; i++) sum += mine[i] * bs[i + col * k];
        c[entry * m * n + row + col * m] = sum;
    }
}
