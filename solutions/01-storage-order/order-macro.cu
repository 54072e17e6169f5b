#define IDX(row, col, ld) ((row) + (col) * (ld))

__global__ void last_column(const double* a, double* last, int rows, int cols) {
    int row = threadIdx.x;
    int top = IDX(0, cols - 1, rows);  // where the last column starts
    last[row] = a[top + IDX(row, 0, rows)];
}
