#define IDX(row, col, ld) ((row) + (col) * (ld))

__global__ void last_column(const double* a, double* last, int rows, int cols) {
    int row = threadIdx.x;
    last[row] = a[IDX(row, cols - 1, rows)];
}
