import cupy as cp

code = r"""
extern "C" __global__ void batch_product(const float* a, const float* b, float* c,
                                         int count, int m, int n, int k,
                                         int entry_step, int row_step, int column_step) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count * m * n) return;
    int entry = id / (m * n), row = id / n % m, col = id % n;
    const float* a_row = a + entry * entry_step + row * row_step;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a_row[i * column_step] * b[i * n + col];
    c[id] = sum;
}
"""
batch_product = cp.RawKernel(code, "batch_product")


def multiply_batch(a, b):
    (count, m, k), n = a.shape, b.shape[1]
    c = cp.empty((count, m, n), cp.float32)
    steps = [stride // a.itemsize for stride in a.strides]
    blocks = (c.size + 127) // 128
    batch_product((blocks,), (128,), (a, b, c, count, m, n, k, *steps))
    return c
