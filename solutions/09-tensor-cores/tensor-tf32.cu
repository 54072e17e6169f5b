// The nearest TF32 number: a float whose last 13 bits are zero.
__device__ float to_tf32(float value) {
    unsigned bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return __uint_as_float(bits);
}

// c += a * b, for a 16 x 8 `a` in four registers and an 8 x 8 `b` in two.
__device__ void mma(float* c, const float* a, const float* b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
          "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

__device__ float at(const float* matrix, int rows, int cols, int row, int col) {
    return row < rows && col < cols ? matrix[row * cols + col] : 0.0f;
}

__device__ void split(float value, float& high, float& low) {
    high = to_tf32(value);
    low = to_tf32(value - high);
}

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    int top = blockIdx.y * 16, left = blockIdx.x * 8;
    int group = threadIdx.x / 4, q = threadIdx.x % 4, pair = 2 * q;

    float sum[4] = {};
    for (int p = 0; p < k; p += 8) {
        float x_high[4], x_low[4], y_high[2], y_low[2];
        for (int i = 0; i < 4; i++) split(at(a, m, k, top + group + i % 2 * 8, p + q + i / 2 * 4), x_high[i], x_low[i]);
        for (int i = 0; i < 2; i++) split(at(b, k, n, p + q + i * 4, left + group), y_high[i], y_low[i]);

        float part[4] = {};  // the small products go first, while there is little to round
        mma(part, x_low, y_high);
        mma(part, x_high, y_low);
        mma(part, x_high, y_high);
        for (int i = 0; i < 4; i++) sum[i] += part[i];
    }
    for (int i = 0; i < 4; i++) {
        int row = top + group + i / 2 * 8, col = left + pair + i % 2;
        if (row < m && col < n) c[row * n + col] = sum[i];
    }
}
