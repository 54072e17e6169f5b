// Elements col to col + 3 of one row, with zeros for those that do not exist.
__device__ float4 load4(const float* a, int rows, int cols, int row, int col) {
    if (row >= rows) return make_float4(0, 0, 0, 0);
    int at = row * cols + col;
    if (col + 4 <= cols && at % 4 == 0) return *reinterpret_cast<const float4*>(a + at);

    float v[4];
    for (int i = 0; i < 4; i++) v[i] = col + i < cols ? a[at + i] : 0.0f;
    return make_float4(v[0], v[1], v[2], v[3]);
}

__global__ void pad(const float* a, float* padded, int m, int k) {
    int row = blockIdx.y * 8 + threadIdx.y, col = 4 * (blockIdx.x * 4 + threadIdx.x);
    int width = gridDim.x * 16;
    *reinterpret_cast<float4*>(padded + row * width + col) = load4(a, m, k, row, col);
}
