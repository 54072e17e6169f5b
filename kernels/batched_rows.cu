// c[i] = a[i] @ b for `count` column-major 3 x 3 matrices, with a thread for each row of C.
__global__ void rows_3x3(const double* a, const double* b, double* c, int count) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= 3 * count) return;
    int start = id / 3 * 9 + id % 3;  // of this thread's row, in A and in C
    for (int col = 0; col < 3; col++) {
        double sum = 0;
        for (int i = 0; i < 3; i++) sum += a[start + i * 3] * b[i + col * 3];
        c[start + col * 3] = sum;
    }
}
